package dialog

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree/internal/turn"
)

// A tallyingEncoder counts its texts, and refuses one that a real encoder's context might not hold.
type tallyingEncoder struct {
	texts atomic.Int64
	err   error
}

func (e *tallyingEncoder) Embed(ctx context.Context, request sapwood.EmbedRequest) (sapwood.Embeddings, error) {
	e.texts.Add(int64(len(request.Texts)))
	for _, text := range request.Texts {
		if len(text) > 250 || request.Keep {
			return sapwood.Embeddings{}, errors.New("it is too long, or marked for the disk")
		}
	}
	embedded, _ := stub.Encoder{}.Embed(ctx, request)
	return embedded, e.err
}

func fromUser(text string) sapwood.Message { return sapwood.Message{Role: sapwood.User, Content: text} }

func TestAReplyGetsBackOnlyWhatMattersAndHasLeft(t *testing.T) {
	model, encoder := &fake{replies: []string{"Ok."}}, &tallyingEncoder{}
	options := model.options()
	options.History = open(t, HistoryOptions{Window: 2, Embedder: encoder})
	play(t, options, always(Reply("", nil)), "> I like jazz. My ferret is Biscuit. / Ok. / > Feed my ferret. / Ok.")
	if encoder.texts.Load() > 0 {
		t.Error("nothing had left the prompt, and something was embedded")
	}
	play(t, options, always(Reply("", nil)), "> Rain? / Ok. / > Snow? / Ok. / > Who is my ferret? / Ok.")
	wantIn(t, model.prompts[4], "<user>(Earlier in this conversation:\nUser: \"My ferret is Biscuit.\"\nUser: \"Feed my ferret.\"\n)\n\nWho is my ferret?")
	if kept := fmt.Sprint(model.prompts[3], options.History.Load()); strings.Contains(kept, "Earlier") {
		t.Errorf("another prompt or the memory has the note: %s", kept)
	}

	must(t, options.History.Clear(t.Context()))
	if recalled := options.History.Recall(t.Context(), []sapwood.Message{fromUser("my ferret")}); recalled != nil {
		t.Errorf("after a clear it recalls %v", recalled)
	}
}

func TestRecallIsBounded(t *testing.T) {
	encoder := &tallyingEncoder{}
	history := open(t, HistoryOptions{Window: 1, Embedder: encoder})
	must(t, history.Add(t.Context(), fromUser("My ferret is Biscuit.")))
	for i := range turn.MaxPassages + 100 {
		must(t, history.Add(t.Context(), fromUser(fmt.Sprintf("A parrot, number %d.", i))))
	}
	must(t, history.Add(t.Context(), fromUser(strings.Repeat("語", 500)+strings.Repeat(" la", 500))))
	parrots := history.Recall(t.Context(), []sapwood.Message{fromUser("parrot")})
	ferrets := history.Recall(t.Context(), []sapwood.Message{fromUser("ferret")})
	if len(parrots) != 6 || ferrets != nil || encoder.texts.Load() != turn.MaxPassages+2 {
		t.Errorf("it recalled %v and %v, and embedded %d texts", parrots, ferrets, encoder.texts.Load())
	}
}

func TestAReplyDoesWithoutAnEncoderThatFails(t *testing.T) {
	for _, err := range []error{errors.ErrUnsupported, errors.New("it is down")} {
		options := (&fake{replies: []string{"Ok."}}).options()
		options.History = open(t, HistoryOptions{Window: 1, Embedder: &tallyingEncoder{err: err}})
		play(t, options, always(Reply("", nil)), "> One. / Ok. / > Two. / Ok. / > Three. / Ok. / > Four. / Ok.")
	}
}

func TestWhatIsSaidAgainIsRecalledAsTheLatest(t *testing.T) {
	history := open(t, HistoryOptions{Window: 1, Embedder: &tallyingEncoder{}})
	must(t, history.Add(t.Context(), fromUser("My ferret is upstairs."), fromUser("My ferret is outside."), fromUser("My ferret is upstairs.")))
	recalled := history.Recall(t.Context(), []sapwood.Message{fromUser("Find my ferret.")})
	if len(recalled) != 2 || recalled[1].Content != "My ferret is upstairs." {
		t.Errorf("it recalled %v", recalled)
	}
}
