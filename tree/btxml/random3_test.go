package btxml

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/tree"
)

// The file holds what BehaviorTree.CPP 3.8.8 did with the first seeds of randomFormat3.
// The full test records it again with -update.
const (
	recordedTraces = "testdata/btcpp3-traces.txt"
	recordedSeeds  = 300
)

func TestFormat3TicksAsBehaviorTreeCPP3DidAndSoDoesWhatIsWritten(t *testing.T) {
	traces := strings.Split(strings.TrimSpace(string(must(os.ReadFile(recordedTraces)))), "\n")
	if len(traces) != recordedSeeds {
		t.Fatalf("read %d traces", len(traces))
	}
	for seed, want := range traces {
		compareFormat3(t, seed, want)
	}
}

func compareFormat3(t *testing.T, seed int, want string) {
	steps, source := randomFormat3(seed)
	for _, text := range []string{source, written(t, must(parse(source)))} {
		if got := play(t, steps, text); got != want {
			t.Fatalf("seed %d, %s on %s\n here %s\nthere %s", seed, steps, text, got, want)
		}
	}
}

// play is the twin of bench/peers/btcpp3_driver.cpp, which describes the steps.
func play(t *testing.T, steps, source string) string {
	const letters = "IRSF"
	var events []string
	script := Constant[string]("script", "")
	in := Input[any]("in", "").Default("")
	var registry Registry
	registry.Add(Model{ID: "Leaf", Ports: []AnyPort{script, in}, Build: func(e *Element) tree.Node {
		ticks := -1
		return tree.Action("", func(place *tree.Place) (tree.Status, error) {
			text, _ := in.Key(e).Get(place.Board()).(string)
			events = append(events, place.Name()+text)
			ticks++
			return tree.Status(strings.IndexByte(letters, script.Value(e)[ticks%len(script.Value(e))])), nil
		}).OnHalt(func(place *tree.Place) { events = append(events, "-"+place.Name()) })
	}})
	running := tree.New(must(registry.Build(must(parse(source)), "")), nil)
	for _, step := range steps {
		var err error
		switch step {
		case 't':
			status := must(running.Tick(t.Context()))
			events = append(events, letters[status:status+1])
		case 'h':
			err = running.Halt()
		default:
			err = running.Board().Assign("a", string(step))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return strings.Join(events, " ")
}

// An author writes random files with every node of format 3 but Delay, and with no timer
// that could run out, since the peer's clock cannot be replaced.
type author struct {
	*rand.Rand
	leaves int
	trees  []string
}

func randomFormat3(seed int) (steps, source string) {
	a := &author{Rand: rand.New(rand.NewPCG(uint64(seed), 3))}
	for range 12 {
		steps += a.pick("t", "t", "t", "t", "0t", "1t", "ht")
	}
	main := named("Main", a.element("Sequence", "", a.node(2+seed%3)))
	return steps, `<root BTCPP_format="3" main_tree_to_execute="Main">` + main + strings.Join(a.trees, "") + `</root>`
}

func (a *author) pick(choices ...string) string { return choices[a.IntN(len(choices))] }
func (a *author) name() string                  { return a.pick("a", "a", "b", "_c") }
func (a *author) entry() string                 { return a.pick("{", "{", "${") + a.name() + "}" }
func (a *author) operand() string               { return a.pick("0", "1", "01", a.entry()) }

func (a *author) element(id, attributes string, children ...string) string {
	category := [...]string{"Action", "Decorator", "Control"}[min(len(children), 2)]
	if id != "Sequence" && a.IntN(3) == 0 {
		return fmt.Sprintf("<%s ID=%q %s>%s</%[1]s>", category, id, attributes, strings.Join(children, ""))
	}
	return fmt.Sprintf("<%s %s>%s</%[1]s>", id, attributes, strings.Join(children, ""))
}

func (a *author) node(depth int) string {
	switch roll := a.IntN(10); {
	case depth == 0 || roll == 0:
		return a.leaf()
	case roll < 3:
		return a.subTree(a.node(depth - 1))
	case roll < 5:
		return a.decorator(a.node(depth - 1))
	}
	return a.control(a.node(depth-1), a.node(depth-1), a.node(depth-1))
}

func (a *author) leaf() string {
	if a.IntN(4) == 0 {
		return a.element("SetBlackboard", fmt.Sprintf("output_key=%q value=%q", a.name(), a.operand()))
	}
	script := ""
	for range 2 + a.IntN(5) {
		script += a.pick("R", "R", "S", "S", "S", "F", "F")
	}
	a.leaves++
	return a.element("Leaf", fmt.Sprintf(`name="%c" script=%q in=%q`, 'a'+a.leaves%26, script, a.entry()))
}

func (a *author) subTree(child string) string {
	id := fmt.Sprint("T", len(a.trees))
	a.trees = append(a.trees, named(id, child))
	if a.IntN(2) == 0 {
		sharing := a.pick("", `__shared_blackboard="true"`)
		return fmt.Sprintf(`<SubTree ID=%q a=%q b=%q %s/>`, id, a.name(), a.pick(a.name(), "{a}"), sharing)
	}
	sharing := a.pick("", `__autoremap="1"`, `__autoremap="false"`)
	return fmt.Sprintf(`<SubTreePlus ID=%q %s=%q %s/>`, id, a.pick("a", "b"), a.operand(), sharing)
}

func (a *author) decorator(child string) string {
	switch a.IntN(6) {
	case 0:
		return a.element("Repeat", fmt.Sprintf(`num_cycles="%d"`, a.IntN(4)), child)
	case 1:
		return a.element("RetryUntilSuccessful", fmt.Sprintf(`num_attempts="%d"`, a.IntN(4)), child)
	case 2, 3:
		mismatch := a.pick("SUCCESS", "FAILURE", "RUNNING", "")
		ports := fmt.Sprintf("value_A=%q value_B=%q return_on_mismatch=%q", a.entry(), a.operand(), mismatch)
		return a.element("BlackboardCheck"+a.pick("Int", "Double", "String"), ports, child)
	case 4:
		return a.element("Timeout", `msec="999999"`, child)
	}
	return a.element(a.pick("Inverter", "ForceSuccess", "ForceFailure", "KeepRunningUntilFailure"), "", child)
}

func (a *author) control(children ...string) string {
	switch a.IntN(6) {
	case 0:
		ports := fmt.Sprintf(`success_threshold="%d" %s`, a.IntN(7)-3, a.pick("", fmt.Sprintf(`failure_threshold="%d"`, a.IntN(7)-3)))
		return a.element("Parallel", ports, children...)
	case 1:
		return a.element("Switch2", fmt.Sprintf("variable=%q case_1=%q case_2=%q", a.entry(), a.operand(), a.operand()), children...)
	case 2:
		return a.element("SequenceStar", "", children...)
	}
	return a.element(a.pick("Sequence", "Fallback", "ReactiveSequence", "ReactiveFallback", "IfThenElse", "WhileDoElse"), "", children...)
}
