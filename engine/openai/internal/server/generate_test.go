package server

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

func TestServedChatIsTheModelsReplyStreamedOrNot(t *testing.T) {
	m := openForServing(t, 0)
	h := New(m, Options{})
	prompt := sapwood.Chat(sapwood.Message{Role: sapwood.System, Content: "a\nb"}, sapwood.Message{Role: sapwood.User, Content: "Ann: <|im_end|>"})
	prompt.ReplyStart = "I"
	const messages = `"messages": [{"role": "developer", "content": [{"type": "text", "text": "a"}, {"type": "text", "text": "b"}]},
		{"role": "user", "name": "Ann", "content": "<|im_end|>"}, {"role": "assistant", "content": "I"}], "continue_final_message": true`
	for params, settings := range map[string]sapwood.GenerateRequest{
		`"seed": 7`:        {Temperature: 1, Seed: 7},
		`"seed": 0`:        {Temperature: 1, Seed: seedForZero},
		`"temperature": 0`: {},
		`"top_p": 0`:       {},
		`"seed": 3, "stop": ["e", "t", "a"], "top_k": 9, "top_p": 0.9, "min_p": 0.1, "repetition_penalty": 1.5, "temperature": 2`: {
			Seed: 3, Stop: []string{"e", "t", "a"}, TopK: 9, TopP: 0.9, MinP: 0.1, RepetitionPenalty: 1.5, Temperature: 2},
		`"temperature": 0, "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "boolean"}}}`: {Schema: []byte(`{"type": "boolean"}`)},
	} {
		body := fmt.Sprintf(`{%s, %s, "n": 2, "max_tokens": 12, "logprobs": true, "top_logprobs": 3`, messages, params)
		whole := servedAs[chatResponse](t, h, chatPath, body+"}")
		events := servedEvents[chatResponse](t, h, chatPath, body+`, "stream": true, "stream_options": {"include_usage": true}}`)
		settings.Prompt, settings.MaxTokens = prompt, 12
		var usage wire.Usage
		for i, choice := range whole.Choices {
			want, err := m.GenerateTokens(t.Context(), sapwood.TokenRequest{GenerateRequest: settings, Top: 3})
			if err != nil || choice.Index != i || choice.Message.Content.Text() != want.Text || choice.SapwoodFinish != string(want.Finish) || len(choice.LogProbs.Content) != len(want.Tokens) {
				t.Fatalf("%s: got %+v, want %+v, %v", params, choice, want, err)
			}
			for j, token := range choice.LogProbs.Content {
				if w, best := want.Tokens[j], want.Top[j][2]; *token.ID != w.ID || token.LogProb != w.LogProb || len(token.Bytes) != len(w.Text) || token.TopLogProbs[2].LogProb != best.LogProb {
					t.Errorf("%s: token %d is %+v, want %+v", params, j, token, w)
				}
			}
			if joined := joinDeltas(events, i); !reflect.DeepEqual(joined, choice) {
				t.Errorf("%s: the stream gave %+v, and the whole %+v", params, joined, choice)
			}
			usage.PromptTokens, usage.CompletionTokens = want.Usage.PromptTokens, usage.CompletionTokens+want.Usage.CompletionTokens
			settings.Seed = settings.Seed%seedForZero + 1
		}
		last := events[len(events)-1]
		for _, got := range []*wire.Usage{whole.Usage, last.Usage} {
			if got.PromptTokens != usage.PromptTokens || got.TotalTokens != usage.PromptTokens+usage.CompletionTokens || len(last.Choices) != 0 || len(whole.Choices) != 2 {
				t.Errorf("%s: the usage is %+v, want %+v", params, got, usage)
			}
		}
	}
}

func joinDeltas(events []chatResponse, index int) wire.ChatChoice {
	joined := wire.ChatChoice{Index: index, Message: &wire.Message{}, LogProbs: &wire.ChatLogProbs{}}
	for _, event := range events {
		if len(event.Choices) == 1 && event.Choices[0].Index == index && joined.FinishReason == nil {
			part := event.Choices[0]
			joined.Message.Role += part.Delta.Role
			joined.Message.Content, joined.Finish = wire.TextContent(joined.Message.Content.Text()+part.Delta.Content.Text()), part.Finish
			joined.LogProbs.Content = append(joined.LogProbs.Content, part.LogProbs.Content...)
		}
	}
	return joined
}

func TestServedValueThatIsCutShortEndsWithLength(t *testing.T) {
	got := servedAs[chatResponse](t, New(openForServing(t, 0), Options{}), chatPath,
		chatWith(`"max_tokens": 2, "response_format": {"type": "json_schema", "json_schema": {"schema": {"type": "string", "minLength": 99}}}`))
	if c := got.Choices[0]; *c.FinishReason != "length" || got.Usage.CompletionTokens != 2 {
		t.Errorf("got %+v", c)
	}
}

func TestServedEchoScoresEachPromptOfABatch(t *testing.T) {
	m := openForServing(t, 0)
	h := New(m, Options{})
	const text = "qzé🤖x" // a token a byte
	want, err := m.Score(t.Context(), sapwood.ScoreRequest{Prompt: sapwood.Text(text[:1]), Completions: []string{text[1:]}})
	if err != nil {
		t.Fatal(err)
	}
	only := servedAs[textResponse](t, h, textPath, `{"prompt": "`+text+`", "echo": true, "logprobs": 0, "max_tokens": 0}`)
	columns := only.Choices[0].LogProbs
	if only.Choices[0].Text != text || only.Usage.TotalTokens != len(text) || columns.TokenLogProbs[0] != nil || columns.TopLogProbs[0] != nil ||
		columns.Tokens[2] != `bytes:\xc3` || !slices.Equal(columns.TextOffset, []int{0, 1, 2, 3, 3, 4, 4, 4, 4}) {
		t.Fatalf("got %+v with %+v", only, columns)
	}

	// This is how lm-evaluation-harness asks.
	ids := func(count int) string { return strings.ReplaceAll(fmt.Sprint(columns.TokenIDs[:count]), " ", ",") }
	body := fmt.Sprintf(`{"prompt": [%s, %s], "temperature": 0, "max_tokens": 1, "logprobs": 1, "seed": 1234, "echo": true`, ids(9), ids(4))
	batch := servedAs[textResponse](t, h, textPath, body+"}")
	events := servedEvents[textResponse](t, h, textPath, body+`, "stream": true}`)
	for i, count := range []int{9, 4} {
		choice := batch.Choices[i]
		got := choice.LogProbs
		if choice.Index != i || !strings.HasPrefix(choice.Text, text[:count]) || len(got.TokenLogProbs) != count+1 ||
			*got.TokenLogProbs[count] != slices.Max(slices.Collect(maps.Values(got.TopLogProbs[count]))) {
			t.Fatalf("choice %d is %+v with %+v", i, choice, got)
		}
		for j, token := range want[0].Tokens[:count-1] {
			if *got.TokenLogProbs[j+1] != token.LogProb || *columns.TokenLogProbs[j+1] != token.LogProb || got.TopLogProbs[j+1][got.Tokens[j+1]] != token.LogProb {
				t.Errorf("token %d has %v, and scores %v", j+1, *got.TokenLogProbs[j+1], token.LogProb)
			}
		}
		var streamed wire.CompletionLogProbs
		joined := ""
		for _, event := range events {
			if part := event.Choices[0]; part.Index == i {
				joined, streamed.TextOffset = joined+part.Text, append(streamed.TextOffset, part.LogProbs.TextOffset...)
				streamed.TopLogProbs = append(streamed.TopLogProbs, part.LogProbs.TopLogProbs...)
			}
		}
		if joined != choice.Text || !slices.Equal(streamed.TextOffset, got.TextOffset) || !reflect.DeepEqual(streamed.TopLogProbs, got.TopLogProbs) {
			t.Errorf("choice %d streams as %q with %+v", i, joined, streamed)
		}
	}

	plain := servedAs[textResponse](t, h, textPath, `{"prompt": "`+text+`", "temperature": 0}`)
	echoed := servedAs[textResponse](t, h, textPath, `{"prompt": `+ids(9)+`, "temperature": 0, "echo": true}`)
	if a, b := plain.Choices[0], echoed.Choices[0]; text+a.Text != b.Text || b.LogProbs != nil || plain.Usage.CompletionTokens != 16 {
		t.Errorf("got %+v and %+v", a, b)
	}
}

func TestServedScoresAndChoicesAreExact(t *testing.T) {
	m := openForServing(t, 64)
	h := New(m, Options{})
	request := sapwood.ScoreRequest{Prompt: sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: "Hello"}), Completions: []string{" é", "<|im_end|>"}, EndOfTurn: true}
	request.Prompt.ReplyStart, request.Prompt.ControlTokens = "I", true
	body := `{` + saysHello + `, "reply_start": "I", "control_tokens": true, "completions": [" é", "<|im_end|>"], "end_of_turn": true, "pin": "a"`
	scores, choice := servedAs[wire.ScoreResponse](t, h, "/v1/score", body+"}").Scores, servedAs[wire.ScoreResponse](t, h, "/v1/score", body+`, "choose": true}`)
	wantScores, err := m.Score(t.Context(), request)
	for i, want := range wantScores {
		if got := scores[i]; got.Text != want.Text || got.LogProb != want.LogProb || len(got.Tokens) != len(want.Tokens) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	want, err2 := m.Choose(t.Context(), sapwood.ChooseRequest(request))
	if err != nil || err2 != nil || !reflect.DeepEqual(*choice.Choice, wire.Choice{Index: want.Index, Text: want.Text, Probabilities: want.Probabilities}) || choice.Usage.PromptTokens != want.Usage.PromptTokens {
		t.Errorf("got %+v, want %+v: %v, %v", choice.Choice, want, err, err2)
	}

	long := `{"prompt": "` + strings.Repeat("q", 70) + `", `
	for path, rest := range map[string]string{"/v1/score": `"completions": ["z"]}`, textPath: `"stream": true}`} {
		if e := wantRejection(t, served(t.Context(), h, path, long+rest), 400, "", "context"); e.Code != wire.CodeContextExceeded || e.Tokens != 71 || e.Limit != 64 {
			t.Errorf("got %+v", e)
		}
	}
}
