package openai

import (
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/sapwood/sapwood"
)

func TestEventsSurviveAnyLineEndsAndPadding(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(among ...string) string { return among[random.IntN(len(among))] }
	for range 500 {
		var want, got []string
		end := pick("\n", "\r\n", "\r")
		stream := pick("", "\ufeff")
		for range random.IntN(5) {
			lines := []string{pick("{}", "é: x", "data:"), pick("1", "[DONE]")}[:1+random.IntN(2)]
			for _, line := range lines {
				stream += pick("data:", "data: ") + line + end + pick("", ": ping"+end, "id: 7"+end, "event: message"+end)
			}
			stream, want = stream+end+pick("", end, ":"+end+end), append(want, strings.Join(lines, "\n"))
		}
		var from io.Reader = strings.NewReader(stream + pick("", "data: unfinished", "data: unfinished"+end))
		if random.IntN(2) == 0 {
			from = iotest.OneByteReader(from)
		}
		err := readEvents(from, func(data []byte, _ bool) error { got = append(got, string(data)); return nil })
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("%q gave %q, %v", stream, got, err)
		}
	}
}

// FuzzReplyStream checks that no stream panics, reads otherwise when it trickles in,
// or succeeds without an end.
func FuzzReplyStream(f *testing.F) {
	for _, event := range []string{
		mockDelta("Hi"), `{"error":"x"}`, `{"error":{"code":503}}`, `{"choices":[null]}`, `{"choices":[{"delta":{"content":[{"type":"text","text":"a"}]}}]}`,
		`{"choices":[{"text":"a","logprobs":{"tokens":["a","b"],"token_logprobs":[null],"top_logprobs":[{"a":-1}],"token_ids":[1],"token_bytes":[[97]]}}]}`,
		`{"choices":[{"logprobs":{"content":[{"token":"a","bytes":[240],"logprob":-1,"top_logprobs":[{"token":"Y","logprob":-2}]}]}}]}`,
	} {
		f.Add("data: " + event + "\r\n\r\n: ping\ndata:" + mockFinish("stop") + "\r\rdata: [DONE]\n\n")
	}
	f.Add("event: error\ndata: x\n\nerror: {}\n\n")
	l, _ := newLink("", &Options{})
	f.Fuzz(func(t *testing.T, stream string) {
		read := func(from io.Reader) string {
			request := sapwood.GenerateRequest{Prompt: userPrompt("Hello"), LogProbs: true, Stop: []string{"STOP"}}
			c := new(remote).newCollector(request, replyRequest{})
			end, err := l.readReply(from, true, func(piece replyPiece) error {
				weighBeginnings([]string{"Yes", "No", " "}, piece.steps)
				return c.take(piece)
			})
			if err == nil && end.finish == "" {
				t.Error("a reply succeeded with no end")
			}
			return fmt.Sprint(c.text.String(), c.tokens, end, err)
		}
		if whole, trickled := read(strings.NewReader(stream)), read(iotest.OneByteReader(strings.NewReader(stream))); whole != trickled {
			t.Errorf("whole: %s\ntrickled: %s", whole, trickled)
		}
	})
}
