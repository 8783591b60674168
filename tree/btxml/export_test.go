package btxml

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
	"github.com/sapwood/sapwood/tree/dialog"
	"github.com/sapwood/sapwood/tree/nav2"
)

// readBack writes a tree, and builds it again. Writing that must give the same file.
func readBack(t *testing.T, root tree.Node, models ...Model) tree.Node {
	t.Helper()
	var first, second strings.Builder
	if err := Write(&first, root); err != nil {
		t.Fatal(err)
	}
	var registry Registry
	registry.Add(models...)
	again, err := registry.Build(must(parse(first.String())), "")
	if err == nil {
		err = Write(&second, again)
	}
	if err != nil || first.String() != second.String() {
		t.Fatalf("%v\n%s\n%s", err, &first, &second)
	}
	return again
}

// trace returns each change of a status, by path, and the error that ends it.
func trace(t *testing.T, root tree.Node) (events []string) {
	synctest.Test(t, func(t *testing.T) {
		running := tree.New(root, nil)
		running.Observe(tree.Observer{Leave: func(place *tree.Place, _, to tree.Status) { events = append(events, fmt.Sprint(place.Path(), " ", to)) }})
		for range 12 {
			if _, err := running.Tick(t.Context()); err != nil {
				events = append(events, err.Error())
				return
			}
			time.Sleep(time.Millisecond)
		}
	})
	return events
}

var (
	dieSides = tree.Input[int]("sides", "").Default("6")
	dieShows = tree.Output[int]("shows", "")
	// A die's status and output depend on its port, and on how often it has started.
	die = Model{ID: "Die", Ports: []AnyPort{dieSides, dieShows}, Build: func(e *Element) tree.Node {
		return tree.Action("", func(place *tree.Place) (tree.Status, error) {
			number := (dieSides.Key(e).Get(place.Board()) + int(place.Runs()) + place.Now().Nanosecond()/1e6) % 4
			dieShows.Key(e).Set(place.Board(), number)
			return []tree.Status{tree.Success, tree.Success, tree.Failure, tree.Running}[number], nil
		})
	}}
)

func randomTree(random *rand.Rand, depth int) tree.Node {
	number, flag, queue := tree.NewKey[int]("number", ""), tree.NewKey[bool]("flag", ""), tree.NewKey[[]int]("queue", "")
	name := []string{"", "", "a", `<&"'>`}[random.IntN(4)]
	n := random.IntN(3)
	span := time.Duration(n) * time.Millisecond
	if depth == 0 {
		leaves := []tree.Node{
			die.New(name, nil), die.New(name, nil, dieSides.Is(n), dieShows.Is(number)), die.New(name, nil, dieSides.Is(number)),
			tree.AlwaysSuccess(name), tree.AlwaysFailure(name), tree.Sleep(name, span), tree.WasEntryUpdated(name, number),
			tree.SetBlackboard(name, number, n), tree.SetBlackboard(name, flag, n > 0), tree.UnsetBlackboard(name, queue),
		}
		return leaves[random.IntN(len(leaves))]
	}
	a, b, c := randomTree(random, depth-1), randomTree(random, random.IntN(depth)), randomTree(random, 0)
	nodes := []tree.Node{
		tree.Parallel(name, n+1, 1, a, b, c), tree.ParallelAll(name, tree.All, a, b), tree.TryCatch(name, n > 0, a, b),
		tree.Switch(name, number, a, b, c), tree.Switch(name, tree.Cases(number, 2, 0), a, b, c),
		tree.Repeat(name, n, a), tree.Retry(name, number, a), tree.RunOnce(name, n > 0, a), tree.Until(name, flag, a),
		tree.Timeout(name, span, a), tree.Delay(name, span, a), tree.Precondition(name, flag, tree.Skipped, a), tree.Precondition(name, n > 0, tree.Success, a),
		tree.Loop(name, []int{3, 1}[:n], number, tree.Failure, a), tree.Consume(name, queue, number, tree.Success, a),
		tree.SkipUnlessUpdated(name, number, a), tree.WaitValueUpdate(name, number, a), tree.History(name, number, tree.NewKey[[]int]("past", ""), 2, a),
		tree.SubTree(name, tree.Scope{Values: map[string]any{"number": n}, Inherit: true}, a),
		tree.SubTree(name, tree.Scope{Aliases: map[string]string{"number": "number", "flag": "flag"}}, a),
		nav2.RecoveryNode(name, n, a, b), nav2.RoundRobin(name, n > 0, a, b), nav2.PipelineSequence(name, nav2.RateController("", 400, a), b),
	}
	for _, control := range []func(string, ...tree.Node) tree.Node{
		tree.Sequence, tree.Fallback, tree.ReactiveSequence, tree.ReactiveFallback, tree.AsyncSequence, tree.AsyncFallback,
		tree.SequenceWithMemory, tree.IfThenElse, tree.WhileDoElse,
	} {
		nodes = append(nodes, control(name, a, b, c))
	}
	for _, decorator := range []func(string, tree.Node) tree.Node{tree.Inverter, tree.ForceSuccess, tree.ForceFailure, tree.KeepRunningUntilFailure, tree.Preempt} {
		nodes = append(nodes, decorator(name, a))
	}
	return nodes[random.IntN(len(nodes))]
}

func TestAWrittenTreeReadsBackToTheSameTicks(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 300 {
		root := tree.Sequence("", tree.SetBlackboard("", tree.NewKey[int]("number", ""), 1), tree.SetBlackboard("", tree.NewKey[bool]("flag", ""), false),
			tree.SetBlackboard("", tree.NewKey[[]int]("queue", ""), []int{2, 0}), randomTree(random, 3))
		want, got := trace(t, root), trace(t, readBack(t, root, die))
		if !slices.Equal(got, want) {
			_ = Write(t.Output(), root)
			t.Fatalf("got  %q\nwant %q", got, want)
		}
	}
}

func TestWrittenModelNodesAndChatsAskAndSayTheSame(t *testing.T) {
	line, reply, sound := tree.NewKey[string]("line", ""), tree.NewKey[string]("reply", ""), tree.NewKey[sapwood.Audio]("sound", "")
	texts := tree.NewKey[[]string]("texts", "")
	for want, build := range map[string]func(Agent) tree.Node{
		"Ciao": func(a Agent) tree.Node {
			options := a.Chat.ChatOptions
			options.System, options.Goodbye = "Be brief.", "Ciao."
			return agent.Chat(a.Generator, a.Chooser, a.Lines, &options)
		},
		"say Goodbye!": func(a Agent) tree.Node {
			return agent.VoiceChat(a.Generator, a.Chooser, a.Listener, a.Transcriber, &a.Chat)
		},
		"say a\nb|success": func(a Agent) tree.Node {
			return tree.Sequence("", agent.ReadLine("", a.Lines, line),
				agent.Generate("", a.Generator, agent.Generation[string, string]{Input: line, Output: reply}),
				agent.Select("", a.Chooser, agent.Selection{Input: line, Threshold: 0.5, Branches: []agent.Branch{
					{Description: "one; or so", Node: tree.AlwaysFailure("")}, {Description: "two", Examples: []string{"x", "y"}, Node: agent.Say(a.Speaker, "Two.")},
				}}),
				agent.Listen("", a.Listener, sound), agent.Transcribe("", a.Transcriber, "de", sound, line), agent.Ask(a.Chooser, line, "Is it?"),
				tree.SetBlackboard("", texts, []string{"a", "b"}),
				agent.CompletionCondition("", a.Chooser, agent.Question[string]{Input: line, Completions: texts, MaxAge: time.Second}),
				agent.SplitSentences("", texts), agent.Speak("", a.Speaker, texts))
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			inGo, inXML := &puppet{}, &puppet{}
			original := inGo.play(t, build(inGo.agent("hi", "FIRST")))
			again := inXML.play(t, readBack(t, build(inGo.agent()), inXML.agent("hi", "FIRST").Models()...))
			if again != original || !strings.Contains(original, want) {
				t.Errorf("got  %s\nwant %s", again, original)
			}
		})
	}
}

func TestAWrittenDialogueHoldsTheSameConversation(t *testing.T) {
	entities := []dialog.Entity{dialog.OneOf("city", "New York|NYC", "Oslo"), dialog.Number("seats").Between(1, math.Inf(1)), dialog.Pattern("code", `[a-z]\d|x`)}
	form := dialog.InputRail(dialog.Rail{Question: "Is it bad?", Refusal: "No."}, tree.Sequence("",
		dialog.Question("", &dialog.QuestionOptions{Prompts: []string{"{{ false || true }}?", "a|b?"}, StayOnLast: true},
			dialog.On(dialog.Match{Entities: entities}, dialog.Tell("{{ context.seats }} to {{ context.city }}, {{ tree.n + 1 }} {{ tree.code + '!' }}")),
			dialog.OnSilence(time.Minute, dialog.Tell("Hello?")), dialog.Helper(dialog.Tell("Eh?"))),
		dialog.Value("A word.", tree.NewKey[string]("context.word", "")), dialog.Value("A count.", tree.NewKey[int]("count", "")),
		dialog.SetField("global.all", "context.word + string(volatile.count)"), dialog.Compare("global.all == 'jam3'"),
		dialog.Improvise("", dialog.Improvisation{Description: "Go on."}, dialog.Allow(dialog.Skill{Name: "talk", Description: "Talks."}, dialog.Reply("", nil))),
		dialog.End("")))
	script := must(dialog.ParseScript("true?\n> rude\nNo.\na|b?\n(silence 1m)\nHello?\na|b?\n> NYC, b2, 3 seats\n3 to New York, 8 12!\nDone.\n(end)"))
	for _, isWritten := range []bool{false, true} {
		err := script.Play(t.Context(), func(channel dialog.Channel, clock tree.Clock) (*tree.Tree, error) {
			model := &parrot{replies: []string{`{"answer": "jam"}`, `{"answer": 3}`, `{"answer": [{"action": "talk"}]}`, "Done."}}
			root := dialog.Conversation("", channel, &dialog.Options{Chooser: model, Generator: model, Properties: map[string]any{"n": 7, "code": "12"}}, form)
			if isWritten {
				root = readBack(t, root, Agent{Chooser: model, Generator: model, Channel: channel}.Models()...)
			}
			return tree.New(root, &tree.Options{Clock: clock}), nil
		})
		if err != nil {
			t.Errorf("written: %v: %v", isWritten, err)
		}
	}
}

func TestANodeThatCannotBeWrittenIsNamedAndCanBeDrawn(t *testing.T) {
	leaf, text := tree.AlwaysSuccess(""), tree.NewKey[string]("text", "")
	conversation := func(child tree.Node) tree.Node { return dialog.Conversation("it", dialog.Channel{}, nil, child) }
	route := func(entities ...dialog.Entity) tree.Node {
		return conversation(dialog.Question("", nil, dialog.On(dialog.Match{Entities: entities}, leaf)))
	}
	for _, test := range []struct {
		node tree.Node
		want string
	}{
		{tree.Condition("it", nil), "Go code"},
		{tree.Define("Sequence", "it", nil, leaf), "Go code"},
		{tree.Inverter("it", leaf).OnHalt(func(*tree.Place) {}), "hook in Go"},
		{tree.Repeat("it", func(*tree.Place) (int, error) { return 1, nil }, leaf), "its num_cycles"},
		{tree.Sleep("it", time.Microsecond), "its msec"},
		{tree.Sleep("it", tree.NewKey[time.Duration]("span", "")), "its msec"},
		{tree.Loop("it", tree.NewKey[[]int]("list", ""), tree.Key[int]{}, tree.Success, leaf), "its queue"},
		{tree.SetBlackboard("it", text, "{text}"), "its value"},
		{tree.SetBlackboard("it", tree.NewKey[[]string]("texts", ""), []string{"a;b"}), "its value"},
		{tree.SetBlackboard("it", text, "\x1b"), "XML cannot hold"},
		{tree.SubTree("it", tree.Scope{Values: map[string]any{"_own": 1}}, leaf), `no port named "_own"`},
		{tree.Sequence("it"), "needs at least one child"},
		{agent.Generate("it", nil, agent.Generation[string, string]{Input: text, Request: func(string) (_ sapwood.GenerateRequest) { return }}), "its Request"},
		{conversation(dialog.Tell("two\nlines")), "its text"},
		{route(dialog.OneOf("band", "AC/DC")), "its Entities"},
		{route(dialog.OneOf("city", "Paris, Texas")), "its Entities"},
		{route(dialog.Pattern("a", "a"), dialog.Pattern("b", "b")), "its Entities"},
	} {
		var file, drawing strings.Builder
		root := tree.Fallback("top", leaf, test.node)
		err := Write(&file, root)
		if located, _ := errors.AsType[*Error](err); located == nil || !strings.HasPrefix(located.File, "top/it") || !strings.Contains(located.Cause, test.want) || file.Len() > 0 {
			t.Errorf("got %v, want %q", err, test.want)
		}
		for _, format := range []string{"text", "mermaid", "svg"} {
			drawing.Reset()
			if err := Draw(&drawing, root, format); err != nil || !strings.Contains(drawing.String(), test.node.Kind()) {
				t.Errorf("%v\n%s", err, &drawing)
			}
		}
	}
}
