package decide

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

// This file has odd inputs, odd questions, and models that misbehave.

func decideOne(t *testing.T, d *Decider, text string, q sapwood.Question) error {
	t.Helper()
	_, err := d.Decide(t.Context(), sapwood.DecideRequest{Input: sapwood.Input{Text: text}, Questions: []sapwood.Question{q}})
	return err
}

// An alteredEncoder is a wordEncoder with a fault.
type alteredEncoder func(texts []string, vectors [][]float32) ([][]float32, error)

func (alter alteredEncoder) Embed(ctx context.Context, request sapwood.EmbedRequest) (sapwood.Embeddings, error) {
	embedded, err := new(wordEncoder).Embed(ctx, request)
	if err != nil {
		return embedded, err
	}
	embedded.Vectors, err = alter(request.Texts, embedded.Vectors)
	return embedded, err
}

func TestTheEncoderHasNoSayOnAScriptThatItCannotRead(t *testing.T) {
	for text, isRead := range map[string]bool{
		"继续": false, "не останавливайся": false, "✋": false, "送到302": false, "หยุด": false,
		"take this to 王伟": true, "déjà vu": true, "stop ✋": true, "42": true,
	} {
		for _, q := range []sapwood.Question{choiceOf(3, 3), choiceOf(30, 3)} {
			with := ask(t, New(erratic(), Options{Embedder: &wordEncoder{}}), text, q)
			without := ask(t, New(erratic(), Options{}), text, q)
			if hadSay := !reflect.DeepEqual(with, without); hadSay != isRead {
				t.Errorf("on %q among %d options, the encoder had a say: %v", text, len(q.Options), hadSay)
			}
		}
	}
}

func TestAnExampleIsCutToTheEncodersContext(t *testing.T) {
	narrow := alteredEncoder(func(texts []string, vectors [][]float32) ([][]float32, error) {
		if slices.ContainsFunc(texts, func(text string) bool { return len(text) > 200 }) {
			return nil, &sapwood.ContextError{}
		}
		return vectors, nil
	})
	q := choiceOf(30, 3)
	q.Options[0].Examples[0] = strings.Repeat("안녕하세요 ", 50)
	if answer := ask(t, New(indifferent(), Options{Embedder: narrow}), "verb7 noun7", q)[0]; answer.Option != "job7" {
		t.Errorf("got %+v", answer)
	}
}

type fixedChooser []float64

func (c fixedChooser) Choose(context.Context, sapwood.ChooseRequest) (sapwood.Choice, error) {
	return sapwood.Choice{Probabilities: c}, nil
}

func TestWhatAreNoProbabilitiesIsAnError(t *testing.T) {
	for _, given := range []fixedChooser{nil, {1}, {math.NaN(), 0.5}, {math.Inf(1), 0}, {-0.1, -2.3}, {0, 0}} {
		err := decideOne(t, New(given, Options{}), "hello", sapwood.Question{Text: "Is it a greeting?"})
		if err == nil || !strings.Contains(err.Error(), "probabilities") {
			t.Errorf("%v gave %v", given, err)
		}
	}
}

// A pickyModel goes on from the start of a reply only if there are two completions.
type pickyModel struct{ *fakeModel }

func (m pickyModel) Choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	if request.Prompt.ReplyStart != "" && len(request.Completions) > 2 {
		return sapwood.Choice{}, errors.ErrUnsupported
	}
	return m.fakeModel.Choose(ctx, request)
}

func TestABiasInAListIsNotTakenFromAnAnswerInAChat(t *testing.T) {
	greeting := sapwood.Question{Text: "Is it a greeting?"}
	fresh, used := New(pickyModel{erratic()}, Options{}), New(pickyModel{erratic()}, Options{})
	ask(t, used, "hello", greeting)
	want := ask(t, fresh, "hello", greeting, choiceOf(3, 1))
	if got := ask(t, used, "hello", greeting, choiceOf(3, 1)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNamesThatAreNotUTF8AreToldApart(t *testing.T) {
	d := New(erratic(), Options{})
	for _, name := range []string{"caf\xe8", "caf\xe9"} {
		ask(t, d, "hello", sapwood.Question{Options: []sapwood.Option{{Name: name}, {Name: "tea"}}}) // checks their sum
	}
}

func TestWhatIsKeptOfFewLongOptionsHasNoOrderOfTheInputs(t *testing.T) {
	q := choiceOf(3, 3)
	q.Keep = true
	q.Options[0].Description = strings.Repeat("long ", wholeOptionBytes)
	keptFor := func(text string) sapwood.ChooseRequest {
		model := erratic()
		ask(t, New(model, Options{Embedder: &wordEncoder{}}), text, q)
		return model.requests[slices.IndexFunc(model.requests, func(r sapwood.ChooseRequest) bool { return r.Keep })]
	}
	if first, second := keptFor("not verb1 noun1"), keptFor("not verb2 noun2"); !reflect.DeepEqual(first, second) {
		t.Errorf("kept %q, and then %q", first.Completions, second.Completions)
	}
}

func TestACalibrationLeavesAnImpossibleAnswerImpossible(t *testing.T) {
	q := choiceOf(150, 1)
	q.Calibration = &sapwood.Calibration{Temperature: 6}
	if answer := ask(t, New(erratic(), Options{}), q.Options[7].Examples[0], q)[0]; answer.Probability != 1 {
		t.Errorf("an example has %v", answer.Probability)
	}
}

func TestRequestsPastTheLimitsAreRefused(t *testing.T) {
	short := sapwood.Question{Text: "Is it long?"}
	biased := sapwood.Question{Text: "?", Calibration: &sapwood.Calibration{Temperature: 1, Bias: map[string]float64{sapwood.Yes: 1e308}}}
	for want, request := range map[string]sapwood.DecideRequest{
		"ask fewer at once": {Input: sapwood.Input{Text: strings.Repeat("a", 1<<20)}, Questions: slices.Repeat([]sapwood.Question{short}, 100)},
		"200000 examples":   {Questions: slices.Repeat([]sapwood.Question{choiceOf(2, 5000)}, 20)},
		"bias":              {Questions: []sapwood.Question{biased}},
	} {
		if err := Check(request); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestDistinctStarts(t *testing.T) {
	labels := []string{"go home now", "go", "stop it", "go home", "gone away", "go left now", "é a", "è b"}
	want := []string{"go home now", "go\n", "stop", "go home\n", "gone", "go left", "é", "è"}
	if got := distinctStarts(labels); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAWrongQuestionUsesNoEncoder(t *testing.T) {
	if UsesEncoder(sapwood.Question{Kind: sapwood.Predicate, Text: "?", Options: []sapwood.Option{{Name: "maybe"}}}) {
		t.Error("it does")
	}
}
