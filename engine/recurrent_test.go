package engine

import (
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/tinymodel"
)

func TestRecurrentFamiliesGoOnFromAnyTokenOfAKeptPrompt(t *testing.T) {
	for _, name := range []string{"lfm2", "qwen3.5"} {
		t.Run(name, func(t *testing.T) {
			p := newProgram(t)
			p.model = tinymodel.Dir(t, name)
			requests := []sapwood.ChooseRequest{keeping(fixedPrompt), yesOrNo(fixedPrompt[:50] + "kkkk")}
			want, cold := p.start(Options{}, requests[1])
			p.wantStart(requests, want, cold+len(fixedPrompt)-50)
			p.wantStart(requests, want, 4)
		})
	}
}
