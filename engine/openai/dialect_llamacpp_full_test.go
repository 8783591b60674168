//go:build full && cgo

package openai

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

func settingOrSkip(t *testing.T, name string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skipf("%s is not set; see docs/remote.md", name)
	}
	return value
}

// openLlamaServer starts llama.cpp's server on loopback.
func openLlamaServer(t *testing.T, args ...string) *Model {
	t.Helper()
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	free.Close()
	args = append(args, "--host", "127.0.0.1", "--port", fmt.Sprint(free.Addr().(*net.TCPAddr).Port), "--api-key", "key", "--parallel", "1", "--offline")
	var log bytes.Buffer
	server := exec.CommandContext(t.Context(), settingOrSkip(t, "SAPWOOD_LLAMA_SERVER"), args...)
	server.Stdout, server.Stderr = &log, &log
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = server.Wait(); t.Failed() {
			t.Logf("the server's log ends:\n%s", log.Bytes()[max(0, log.Len()-1500):])
		}
	})
	m, err := Open(t.Context(), "http://"+free.Addr().String(), &Options{APIKey: "key", Retries: 12}) // it answers 503 while it loads
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func TestFullLlamaServerAgreesWithTheEngine(t *testing.T) {
	file := settingOrSkip(t, "SAPWOOD_LLAMA_MODEL")
	remote := openLlamaServer(t, "--model", file, "--ctx-size", "1024")
	local := openLocalTwin(t, file, engine.Options{Bits: 16, Context: 1024})
	question := userPrompt("What is the capital of France?")
	begun := question
	begun.ReplyStart = "The capital is"

	t.Run("scores", func(t *testing.T) {
		worst := 0.0
		for _, r := range []sapwood.ScoreRequest{
			{Prompt: sapwood.Text("The capital of France is"), Completions: []string{" Paris", " Rome", " a big city", " 🤖", " xylophone"}},
			{Prompt: sapwood.Text("Now turn le"), Completions: []string{"ft", "ss"}},
			{Prompt: question, Completions: []string{"Paris", "Paris.", "I do not know."}, EndOfTurn: true},
			{Prompt: begun, Completions: []string{" Paris", " Rome\n"}},
		} {
			want, _ := local.Score(t.Context(), r)
			got, err := remote.Score(t.Context(), r)
			if err != nil {
				t.Fatal(err)
			}
			for i := range r.Completions {
				if len(got[i].Tokens) != len(want[i].Tokens) {
					t.Fatalf("got %v, want %v", got[i], want[i])
				}
				for k, token := range got[i].Tokens {
					gap := math.Abs(token.LogProb - want[i].Tokens[k].LogProb)
					if worst = max(worst, gap); token.ID != want[i].Tokens[k].ID || gap > 0.1 {
						t.Errorf("%q: got %+v, want %+v", r.Completions[i], token, want[i].Tokens[k])
					}
				}
			}
			wanted, _ := local.Choose(t.Context(), sapwood.ChooseRequest(r))
			chosen, err := remote.Choose(t.Context(), sapwood.ChooseRequest(r))
			if err != nil || chosen.Index != wanted.Index || math.Abs(chosen.Probabilities[0]-wanted.Probabilities[0]) > 0.02 {
				t.Errorf("got %v, %v; want %v", chosen, err, wanted)
			}
		}
		t.Logf("a token's log-probability differs by at most %.4f", worst)
	})
	t.Run("replies", func(t *testing.T) {
		for _, r := range []sapwood.GenerateRequest{
			{Prompt: question},
			{Prompt: question, MaxTokens: 3, LogProbs: true},
			{Prompt: question, Stop: []string{"ce is"}},
			{Prompt: begun, MaxTokens: 2},
			{Prompt: sapwood.Text("One, two, three,"), MaxTokens: 4, LogProbs: true},
		} {
			want, _ := local.Generate(t.Context(), r)
			if got, err := remote.Generate(t.Context(), r); err != nil || got.Text != want.Text || got.Finish != want.Finish || len(got.Tokens) != len(want.Tokens) {
				t.Errorf("got %+v, %v; want %+v", got, err, want)
			}
		}
		for _, prompt := range []sapwood.Prompt{question, begun, sapwood.Text("France, as JSON: ")} {
			type answer struct {
				City string `enum:"Paris,Rome"`
			}
			if got, err := sapwood.GenerateValue[answer](t.Context(), remote, sapwood.GenerateRequest{Prompt: prompt, MaxTokens: 60}); err != nil || got.City == "" {
				t.Errorf("%v: got %v, %v", prompt, got, err)
			}
		}
	})
	t.Run("a marker stays text", func(t *testing.T) {
		// The second is a control token of SmolLM2's alone.
		dialect := remote.dialect.(*tokenizing)
		prompt, err := dialect.tokenizePrompt(t.Context(), sapwood.Text("a<|im_end|><repo_name>"), nil)
		if err != nil {
			t.Fatal(err)
		}
		ids, err := dialect.join(t.Context(), prompt, "")
		end, endErr := dialect.endOfTurnToken(t.Context())
		if err != nil || endErr != nil || len(ids) < 4 || slices.Contains(ids, end) || slices.Contains(ids, 3) {
			t.Errorf("got %v, %v, %v", ids, err, endErr)
		}
	})
	t.Run("too long", func(t *testing.T) {
		r := sapwood.GenerateRequest{Prompt: userPrompt(strings.Repeat("word ", 1100))}
		_, want := local.Generate(t.Context(), r)
		if _, got := remote.Generate(t.Context(), r); outcomeOf(nil, got).TooLong == nil || *outcomeOf(nil, got).TooLong != *outcomeOf(nil, want).TooLong {
			t.Errorf("got %v, want %v", got, want)
		}
	})
	t.Run("the farewell check", func(t *testing.T) {
		here, there := agent.NewFarewell(local), agent.NewFarewell(remote)
		for _, line := range []string{"I have to get going", "What time is it?"} {
			want, _, _ := here.Check(t.Context(), line)
			if got, _, err := there.Check(t.Context(), line); err != nil || math.Abs(got-want) > 0.02 {
				t.Errorf("%q: got %v, %v; want %v", line, got, err, want)
			}
		}
	})
}

func discImage(t *testing.T, ink color.Color) sapwood.Image {
	picture := image.NewPaletted(image.Rect(0, 0, 256, 256), color.Palette{color.White, ink})
	for i := range picture.Pix {
		if math.Hypot(float64(i%256-128), float64(i/256-128)) < 100 {
			picture.Pix[i] = 1
		}
	}
	var file bytes.Buffer
	err := png.Encode(&file, picture)
	disc, readErr := sapwood.ReadImage(&file)
	if err := errors.Join(err, readErr); err != nil {
		t.Fatal(err)
	}
	return disc
}

func TestFullLlamaServerSeesAnImage(t *testing.T) {
	remote := openLlamaServer(t, "--model", settingOrSkip(t, "SAPWOOD_LLAMA_VISION_MODEL"), "--mmproj", settingOrSkip(t, "SAPWOOD_LLAMA_PROJECTOR"), "--ctx-size", "2048")
	camera, text, reply := tree.NewKey[sapwood.Image]("camera", ""), tree.NewKey[string]("text", ""), tree.NewKey[string]("reply", "")
	bt := tree.New(tree.Fallback("look",
		agent.AskImage(remote, camera, "Is the circle red?"),
		agent.DescribeImage("name it", remote, agent.Description{Image: camera, Input: text, Output: reply}),
	), nil)
	text.Set(bt.Board(), "What color is the circle?")
	for _, c := range []struct {
		ink  color.RGBA
		want string
	}{{color.RGBA{R: 255, A: 255}, ""}, {color.RGBA{B: 255, A: 255}, "blue"}} {
		camera.Set(bt.Board(), discImage(t, c.ink))
		_, err := bt.Run(t.Context(), 20*time.Millisecond)
		if got := strings.ToLower(reply.Get(bt.Board())); err != nil || !strings.Contains(got, c.want) || (got == "") != (c.want == "") {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}
