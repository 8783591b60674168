package agent

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
)

func TestImageLeavesShowTheNewestImage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		camera := tree.NewKey[sapwood.Image]("camera", "")
		text, reply := tree.NewKey[string]("text", ""), tree.NewKey[string]("reply", "")
		judge, parrot := &judge{}, &parrot{}
		bt := tree.New(tree.Sequence("",
			AskImage(judge, camera, "FIRST: is there a puppy?"),
			DescribeImage("", parrot, Description{Image: camera, Input: text, Output: reply}),
		), nil)

		mustRun(t, bt, tree.Failure)
		camera.Set(bt.Board(), sapwood.Image{})
		if mustRun(t, bt, tree.Failure); judge.all() != nil {
			t.Errorf("with no image, the model was asked %v", judge.all())
		}
		for i, file := range []string{"GIF89a puppy", "GIF89a kitten"} {
			image, _ := sapwood.ReadImage(strings.NewReader(file))
			if camera.Set(bt.Board(), image); i == 0 {
				mustRun(t, bt, tree.Failure) // for want of the text
				text.Set(bt.Board(), "Which breed?")
			}
			mustRun(t, bt, tree.Success)
			if asked, told := judge.all()[i].Prompt.Messages[0], parrot.all()[i].Prompt.Messages[0]; asked.Image != image || told.Image != image {
				t.Errorf("for %s, the models got %v and %v", file, asked, told)
			}
		}
		if got := reply.Get(bt.Board()); got != "Re: Which breed?" {
			t.Errorf("the reply is %q", got)
		}
	})
}

// A squinter is unsure of every frame, and counts those that it was not let finish.
type squinter struct {
	judge
	abandoned atomic.Int32
}

func (s *squinter) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	decision, err := s.judge.Decide(ctx, request)
	if err != nil {
		s.abandoned.Add(1)
		return decision, err
	}
	decision.Answers[0].Sure = false
	return decision, nil
}

func TestAnUnsureGuardKeepsUpWithAFastCamera(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		camera := tree.NewKey[sapwood.Image]("camera", "")
		model := &squinter{}
		guard := AskWith("", model, Inquiry{Image: camera, Question: "Is the way clear?", MaxAge: 3 * scoreTime})
		bt := tree.New(IfUnsure("", guard, tree.AlwaysFailure("")), nil)
		const scores = 10
		for i := range scores * scoreTime / period {
			frame, _ := sapwood.Frame{Format: sapwood.Gray, Width: 1, Height: 1, Pix: []byte{byte(i)}}.Image()
			camera.Set(bt.Board(), frame)
			if status := tick(t, bt); i*period > 2*scoreTime && status != tree.Failure {
				t.Fatalf("after %v the guard has no answer", i*period)
			}
		}
		if asked, abandoned := len(model.all()), model.abandoned.Load(); asked > scores || abandoned > 0 {
			t.Errorf("in the time of %d scores, it asked %d times and gave up %d", scores, asked, abandoned)
		}
		time.Sleep(scoreTime) // for the last to end
	})
}

func TestALostInputIsNeverANo(t *testing.T) {
	camera := tree.NewKey[sapwood.Image]("input", "")
	text := tree.NewKey[string]("input", "")
	frame, _ := sapwood.Frame{Format: sapwood.Gray, Width: 1, Height: 1, Pix: []byte{1}}.Image()
	branches := []Branch{{Description: "FIRST", Node: tree.AlwaysSuccess("")}, {Description: "other", Node: tree.AlwaysFailure("")}}
	unplugged := errors.New("unplugged")
	for _, test := range []struct {
		node  tree.Node
		value any
	}{
		{AskImage(&judge{}, camera, "FIRST: a person?"), frame},
		{Ask(&judge{}, text, "FIRST: a person?"), "FIRST"},
		{Select("", &judge{}, Selection{Input: text, Branches: branches, Reactive: true}), "FIRST"},
	} {
		synctest.Test(t, func(t *testing.T) {
			bare := tree.New(test.node, nil)
			bare.Board().Lose("input", unplugged)
			if _, err := bare.Tick(t.Context()); !errors.Is(err, unplugged) {
				t.Errorf("%s gave the error %v", test.node.Kind(), err)
			}

			handled := tree.New(IfUnsure("", tree.Inverter("", test.node), tree.AlwaysFailure("hold")), nil)
			handled.Board().Lose("input", unplugged)
			mustRun(t, handled, tree.Failure)
			_ = handled.Board().Store("input", test.value)
			mustRun(t, handled, tree.Failure) // the answer is yes
			handled.Board().Lose("input", unplugged)
			mustRun(t, handled, tree.Failure)
			handled.Board().Unset("input")
			mustRun(t, handled, tree.Success)
		})
	}
}
