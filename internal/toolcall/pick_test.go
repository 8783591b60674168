package toolcall

import (
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
)

func TestFewToolsAreOfferedAmongDecoysThatAreNeverCalled(t *testing.T) {
	for _, tools := range [][]Tool{bank[:1], bank[:2], bank, {decoys[0]}} {
		q := new(finder).question(tools)
		if err := decide.Check(sapwood.DecideRequest{Questions: []sapwood.Question{q}}); err != nil || len(q.Options) != leastOptions {
			t.Errorf("%d tools are offered as %v: %v", len(tools), q.Answers(), err)
		}
	}
	model := script{picks: []string{decoys[0].Name}}
	if call, err := Find(t.Context(), model, model, Request{Messages: conversation("Do it"), Tools: bank[:1]}); err != nil || call.Tool != "" {
		t.Errorf("got %+v, %v", call, err)
	}
}
