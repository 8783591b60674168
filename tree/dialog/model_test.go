package dialog

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A fake is a scripted model. It gives the answer that its picks have for a part of the input, or
// else the last one, and is unsure of one with a question mark. It writes its replies in turn.
type fake struct {
	sapwood.Chooser
	picks   map[string]string
	replies []string
	err     error

	mutex   sync.Mutex
	choices int
	prompts []string // of the generations
}

func flatten(prompt sapwood.Prompt) (text string) {
	for _, m := range prompt.Messages {
		text += fmt.Sprintf("<%s>%s\n", m.Role, m.Content)
	}
	return text + prompt.ReplyStart
}

func (f *fake) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	if decision.IsWarming(ctx) {
		return sapwood.Decision{}, nil
	}
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.choices++
	decided, _ := stub.Decider(f.pick).Decide(ctx, request)
	return decided, f.err
}

func (f *fake) pick(text string, question sapwood.Question) (option string, probability float64) {
	matched := -1
	probability = 1
	for part, label := range f.picks {
		label, isUnsure := strings.CutSuffix(label, "?")
		at := strings.LastIndex(text, part)
		if at > matched && slices.Contains(question.Answers(), label) {
			matched = at
			option = label
			probability = map[bool]float64{true: 0.6, false: 1}[isUnsure]
		}
	}
	return option, probability
}

func (f *fake) Generate(_ context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	f.mutex.Lock()
	reply := sapwood.Reply{Text: f.replies[len(f.prompts)%len(f.replies)]}
	f.prompts = append(f.prompts, flatten(request.Prompt))
	f.mutex.Unlock()
	for piece := range slices.Chunk([]byte(reply.Text), 3) {
		if request.Stream != nil {
			if err := request.Stream(sapwood.Chunk{Text: string(piece)}); err != nil {
				return reply, err
			}
		}
	}
	return reply, nil
}

func (f *fake) options() *Options { return &Options{Chooser: f, Generator: f} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantIn(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("%q lacks %q", fmt.Sprint(got), part)
		}
	}
}

// tryPlay takes a script with " / " between its lines.
func tryPlay(t *testing.T, options *Options, node tree.Node, text string) error {
	t.Helper()
	script, err := ParseScript(strings.ReplaceAll(text, " / ", "\n"))
	must(t, err)
	return script.Play(t.Context(), func(channel Channel, clock tree.Clock) (*tree.Tree, error) {
		return tree.New(Conversation("", channel, cmp.Or(options, &Options{}), node), &tree.Options{Clock: clock}), nil
	})
}

func play(t *testing.T, options *Options, node tree.Node, scripts ...string) {
	t.Helper()
	for _, text := range scripts {
		if err := tryPlay(t, options, node, text); err != nil {
			t.Errorf("%s\n%v", text, err)
		}
	}
}

func ask(prompt string, routes ...tree.Node) tree.Node {
	return Question(prompt, &QuestionOptions{Prompts: []string{prompt}}, routes...)
}

func on(entity Entity, steps ...tree.Node) tree.Node {
	return On(Match{Entities: []Entity{entity}}, tree.Sequence("", steps...))
}

func intent(name string, steps ...tree.Node) tree.Node {
	return On(Match{Intent: Intent{name, []string{name}}}, tree.Sequence("", steps...))
}

func always(steps ...tree.Node) tree.Node {
	return Question("", &QuestionOptions{Loop: true}, Otherwise(tree.Sequence("", steps...)))
}
