package decide

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

func captioned(caption string) sapwood.Input {
	image, _ := sapwood.ReadImage(strings.NewReader("GIF89a"))
	return sapwood.Input{Messages: []sapwood.Message{{Role: sapwood.User, Image: image, Content: caption}}}
}

func TestEveryQuestionAboutAnImageIsOneRequestThatStartsWithIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	input := captioned("verb1 noun1 filler0") // an example, which says nothing of the image
	for range 50 {
		q := randomQuestion(random)
		model := erratic()
		decider := New(model, Options{Embedder: struct{ sapwood.Embedder }{}}) // to call it is to panic
		other := q
		other.Options = shuffled(random, q.Options)
		decision, err := decider.Decide(t.Context(), sapwood.DecideRequest{Input: input, Questions: []sapwood.Question{q, other}})
		if err != nil {
			t.Fatal(err)
		}
		if first, second := byName(q, decision.Answers[0]), byName(other, decision.Answers[1]); !reflect.DeepEqual(first, second) {
			t.Errorf("in one order it is %v, and in another %v", first, second)
		}
		requests := slices.DeleteFunc(model.requests, func(r sapwood.ChooseRequest) bool {
			return q.None != nil && r.Prompt.Messages[0].Image == blank().images[0]
		})
		if len(q.Answers()) > 1 && len(requests) != 2 {
			t.Errorf("two questions took %d requests", len(requests))
		}
		for _, request := range requests {
			first := request.Prompt.Messages[0]
			if first.Image.IsZero() || !strings.Contains(first.Content, "verb1 noun1") || request.Keep || request.Pin != "" {
				t.Errorf("the request is %+v", request)
			}
		}
	}
}

func TestALetterStandsForItsOption(t *testing.T) {
	options := []sapwood.Option{{Name: "shut"}, {Name: "ajar", Description: "a gap shows"}, {Name: "wide_open"}}
	for _, test := range []struct {
		question   sapwood.Question
		line, want string
	}{
		{sapwood.Question{Text: "The door?", Options: options}, "wide open\n", "wide_open"},
		{sapwood.Question{Kind: sapwood.Rating, Text: "The door?", Options: options}, "ajar (a gap shows)\n", "ajar"},
		{sapwood.Question{Options: options, None: &sapwood.Option{}}, noneOfThese + "\n", sapwood.None},
		{sapwood.Question{Options: options, None: &sapwood.Option{}}, "shut\n", "shut"},
	} {
		model := &fakeModel{logit: func(prompt, letter string) float64 {
			line := test.line
			if !strings.Contains(prompt, "the hall") { // the blank image has no caption
				line = noneOfThese
			}
			return 5 * float64(strings.Count(prompt, "\n"+letter+". "+line))
		}}
		request := sapwood.DecideRequest{Input: captioned("the hall"), Questions: []sapwood.Question{test.question}}
		decision, err := New(model, Options{}).Decide(t.Context(), request)
		if err != nil || decision.Answers[0].Option != test.want || !decision.Answers[0].Sure {
			t.Errorf("for %q, got %+v, %v", test.line, decision, err)
		}
	}
}

func TestNoneWinsIfAnImageFitsNoBetterThanABlankOne(t *testing.T) {
	model := &fakeModel{logit: func(prompt, letter string) float64 {
		if letter == "A" && strings.Contains(prompt, "matches") {
			return 12
		}
		return map[string]float64{"A": 5}[letter] // it would rather guess
	}}
	decider := New(model, Options{})
	for caption, want := range map[string]string{"matches": "job0", "is of something else": sapwood.None} {
		decision, err := decider.Decide(t.Context(), sapwood.DecideRequest{Input: captioned(caption), Questions: []sapwood.Question{choiceOf(2, 0)}})
		if err != nil || decision.Answers[0].Option != want {
			t.Errorf("for an image that %s, got %+v, %v", caption, decision, err)
		}
	}
	if len(model.requests) != 3 {
		t.Errorf("it took %d requests, and the blank image needs only one", len(model.requests))
	}
}

func TestAServerThatCannotStartAReplyAfterAnImageStillDoesForText(t *testing.T) {
	model := indifferent()
	decider := New(model, Options{})
	for _, input := range []sapwood.Input{captioned(""), {Text: "go"}} {
		model.chatOnly = input.Text == ""
		_, err := decider.Decide(t.Context(), sapwood.DecideRequest{Input: input, Questions: []sapwood.Question{choiceOf(2, 0)}})
		if err != nil {
			t.Fatal(err)
		}
	}
	if !slices.ContainsFunc(model.requests, func(r sapwood.ChooseRequest) bool { return r.Prompt.ReplyStart != "" }) {
		t.Error("the text was asked as a chat")
	}
}
