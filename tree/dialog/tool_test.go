package dialog

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/agent"
)

// bank returns a reply with one tool, and the calls that it has made.
func bank() (*ReplyOptions, *[]string) {
	var calls []string
	type transfer struct {
		Amount int    `json:"amount"`
		To     string `json:"to"`
	}
	send := NewTool("send_money", "Sends money.", func(_ context.Context, in transfer) (string, error) {
		calls = append(calls, fmt.Sprint(in))
		if in.Amount > 100 {
			return "", errors.New("too much")
		}
		return "sent", nil
	})
	return &ReplyOptions{Tools: []Tool{send}}, &calls
}

// A teller writes the same arguments whatever was said, as a small model may.
type teller struct {
	*fake
	arguments string
}

func (m teller) Generate(ctx context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	if request.Schema != nil {
		return sapwood.Reply{Text: m.arguments}, nil
	}
	return m.fake.Generate(ctx, request)
}

func newTeller(arguments string) (teller, *Options) {
	picks := map[string]string{"pay": "send_money", "pounds": "send_money", "owe": "send_money?", "go ahead": "yes"}
	m := teller{&fake{picks: picks, replies: []string{"Right."}}, arguments}
	return m, &Options{Chooser: m, Generator: m}
}

func TestAToolIsCalledOnlyWhenAskedForWithWhatWasGiven(t *testing.T) {
	const didYouMean = "> I owe Bo 20 / Did you mean: send money, with amount 20, to Bo? / "
	for script, want := range map[string]string{
		"> pay Bo 20 / Right.":                              "[{20 Bo}]",
		"> Bo has 20 cats / Right.":                         "[]",
		"> pay Bo / * the amount *":                         "[]",
		"> pay Bo / * the amount * / > 20 pounds / Right.":  "[{20 Bo}]",
		didYouMean + "> yes / Right.":                       "[{20 Bo}]",
		didYouMean + "> go ahead / Right. / > yes / Right.": "[{20 Bo}]",
		didYouMean + "> no / Right. / > yes / Right.":       "[]",
		didYouMean + "> nice day / Right.":                  "[]",
		didYouMean + "> go ahead, but with 30 / Right.":     "[]",
		didYouMean + "> go ahead with thirty / Right.":      "[]",
		didYouMean + "> go ahead tomorrow / Right.":         "[]",
		didYouMean + "> go ahead, to Al / Right.":           "[]",
	} {
		reply, calls := bank()
		_, options := newTeller(`{"amount": 20, "to": "Bo"}`)
		play(t, options, always(Reply("", reply)), script)
		if fmt.Sprint(*calls) != want {
			t.Errorf("%s made the calls %v", script, *calls)
		}
	}
}

func TestAToolsErrorGoesBackToTheModel(t *testing.T) {
	reply, calls := bank()
	model, options := newTeller(`{"amount": 500, "to": "Bo"}`)
	play(t, options, always(Reply("", reply)), "> pay Bo 500 / Right.")
	if wantIn(t, model.prompts, `failed with the error "too much"`); len(*calls) != 1 {
		t.Errorf("the calls were %v", *calls)
	}
}

func TestNoMoreToolsAreCalledThanMaxSteps(t *testing.T) {
	var calls []string
	tool := func(name string) Tool {
		return NewTool(name, "", func(context.Context, struct{}) (bool, error) {
			calls = append(calls, name)
			return true, nil
		})
	}
	model := &fake{picks: map[string]string{"wash": "wash", "dry": "dry", "fold": "fold"}, replies: []string{"Right."}}
	reply := Reply("", &ReplyOptions{Tools: []Tool{tool("wash"), tool("dry"), tool("fold")}, MaxSteps: 2})
	if play(t, model.options(), always(reply), "> wash, dry and fold / Right."); len(calls) != 2 {
		t.Errorf("the calls were %v", calls)
	}
}

func TestAnUnsureCallGoesToTheUnsureBranch(t *testing.T) {
	reply, calls := bank()
	_, options := newTeller(`{"amount": 20, "to": "Bo"}`)
	play(t, options, always(agent.IfUnsure("", Reply("", reply), Tell("Not: {{ context.guess }}."))), "> I owe Bo 20 / Not: send money, with *")
	if len(*calls) > 0 {
		t.Errorf("the calls were %v", *calls)
	}
}

func TestAConfirmedRouteCallsTheToolOfTheFirstMessage(t *testing.T) {
	for _, question := range []string{"Did you mean: banking?", "Banking?"} {
		reply, calls := bank()
		model, options := newTeller(`{"amount": 20, "to": "Bo"}`)
		model.picks["mate"] = "banking?"
		root := Question("", nil, intent("banking", Reply("", reply)), OnUnsure(Tell(question)))
		if play(t, options, root, "> pay Bo 20, mate / "+question+" / > yes / Right. / (end)"); fmt.Sprint(*calls) != "[{20 Bo}]" {
			t.Errorf("after %q, the calls were %v", question, *calls)
		}
	}
}
