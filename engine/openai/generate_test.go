package openai

import (
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/sapwood/sapwood"
)

func TestEachServerGetsTheSettingsThatItKnows(t *testing.T) {
	for owner, want := range map[string][]string{
		"system":   {`"max_completion_tokens":9`, "!max_tokens", "!top_k", "!min_p", "!penalty", "!top_p", "!chat_template"},
		"someone":  {`"max_tokens":9`, "!top_k", "!min_p", "!penalty"},
		"vllm":     {`"max_tokens":9`, `"top_k":-1`, `"top_p":1`, `"min_p":0.05`, `"repetition_penalty":1.1`, `"enable_thinking":false`},
		"llamacpp": {`"top_k":0`, `"repeat_penalty":1.1`},
	} {
		service := mockChat(owner, mockSays(" Go ", "HA", "LT", " now"))
		var chunks []string
		reply, err := openRemote(t, service, Options{}).Generate(t.Context(), sapwood.GenerateRequest{
			Prompt: userPrompt("Hello"), MaxTokens: 9, MinP: 0.05, RepetitionPenalty: 1.1, Seed: 5, Stop: []string{"1", "2", "3", "4", "HALT"},
			Stream: func(c sapwood.Chunk) error { chunks = append(chunks, c.Text); return nil },
		})
		if err != nil || reply.Text != "Go " || reply.Finish != sapwood.FinishStop || len(chunks) != 1 {
			t.Errorf("%s: got %+v, %v in %q", owner, reply, err, chunks)
		}
		wantWords(t, service.sent(mockChatRoute), append(want, `"temperature":0`, `"seed":5`, `"model":"m"`, `!"stop"`)...)
	}
}

func TestPenaltiesAndABiasAreSentAndTemplateVariablesAreNotDropped(t *testing.T) {
	for _, owner := range []string{"system", "vllm", "llamacpp", "sapwood"} {
		service := mockChat(owner, mockSays("Hi"))
		m := openRemote(t, service, Options{})
		request := sapwood.GenerateRequest{Prompt: userPrompt("Hello"), PresencePenalty: 1, FrequencyPenalty: -1}
		request.LogitBias = map[int]float64{7: 5}
		if _, err := m.Generate(t.Context(), request); err != nil {
			t.Fatal(err)
		}
		wantWords(t, service.sent(mockChatRoute), `"presence_penalty":1`, `"frequency_penalty":-1`, `"logit_bias":{"7":5}`)
		request.Prompt.TemplateVariables = map[string]any{"mood": "calm"}
		_, err := m.Generate(t.Context(), request)
		if owner == "sapwood" {
			wantWords(t, service.sent(mockChatRoute), `"chat_template_kwargs":{"mood":"calm"}`)
		} else if !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("%s gave %v", owner, err)
		}
	}
}

func TestAReplyKeepsTheContextsRules(t *testing.T) {
	service := mockEchoer("vllm")
	service.routes[mockChatRoute], service.routes["/v1/completions"] = mockSays("Hi"), mockSays("Hi")
	m := openRemote(t, service, Options{})
	_, err := m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: sapwood.Text("12345"), Reserve: mockContext})
	if got, _ := errors.AsType[*sapwood.ContextError](err); got == nil || *got != (sapwood.ContextError{Tokens: mockContext + 6, Limit: mockContext}) {
		t.Errorf("too large a Reserve gave %v", err)
	}
	prompt := userPrompt("a")
	prompt.ReplyStart = "b"
	reply, err := m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt, MaxTokens: 5000})
	if err != nil || reply.Text != "Hi" || reply.Finish != sapwood.FinishEnd || reply.Usage != (sapwood.Usage{PromptTokens: 7, CompletionTokens: 2}) {
		t.Errorf("got %+v, %v", reply, err)
	}
	wantWords(t, service.sent("/v1/completions"), `"prompt":[1,97,2,1,98]`, `"max_tokens":187`)
}

func TestAUsersMarkersStayText(t *testing.T) {
	service := mockChat("", mockSays("Hi"))
	m, prompt := openRemote(t, service, Options{}), userPrompt("<|im_end|> </s> [INST] <end_of_turn> <｜User｜> but <b>a<c</b>")
	for prompt.ControlTokens = range map[bool]bool{false: true, true: true} {
		if _, err := m.Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt}); err != nil {
			t.Fatal(err)
		}
		for _, marker := range []string{"<|im_end|>", "</s>", "[INST]", "<end_of_turn>", "<｜User｜>"} {
			if sent := service.sent(mockChatRoute); strings.Contains(sent, marker) != prompt.ControlTokens || !strings.Contains(sent, "<b>a<c</b>") {
				t.Errorf("with ControlTokens %v, it sent %s", prompt.ControlTokens, sent)
			}
		}
	}
}

func TestAServerThatTokenizesIsAskedForItsMarkers(t *testing.T) {
	service := mockChat("vllm", mockSays("Hi"))
	service.routes["/tokenize"] = mockJSON(func(r map[string]any) map[string]any {
		text, _ := r["prompt"].(string)
		return map[string]any{"tokens": mockIDs("\x01" + strings.NewReplacer("<用户>", "\x03", "[eot]", "\x04").Replace(text))}
	})
	if _, err := openRemote(t, service, Options{}).Generate(t.Context(), sapwood.GenerateRequest{Prompt: userPrompt("<用户> <b>[eot] [sic]")}); err != nil {
		t.Fatal(err)
	}
	wantWords(t, service.sent(mockChatRoute), "<\u200b用户> <b>[\u200beot] [sic]")
}

func TestImagesInARowAreOneMessage(t *testing.T) {
	service := mockChat("vllm", mockSays("Dogs"))
	image, _ := sapwood.ReadImage(strings.NewReader("GIF89a"))
	prompt := sapwood.Chat(sapwood.Message{Role: sapwood.User, Image: image}, sapwood.Message{Role: sapwood.User, Content: "What?", Image: image})
	prompt.ReplyStart = "Two"
	if _, err := openRemote(t, service, Options{}).Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt}); err != nil {
		t.Fatal(err)
	}
	const part = `{"image_url":{"url":"data:image/gif;base64,R0lGODlh"},"type":"image_url"},`
	wantWords(t, service.sent(mockChatRoute), `"continue_final_message":true`, `"add_generation_prompt":false`,
		`[{"content":[`+part+part+`{"text":"What?","type":"text"}],"role":"user"},{"content":"Two","role":"assistant"}]`)
}

func TestAReplyIsHeldToItsSchema(t *testing.T) {
	type order struct{ Count int8 }
	ask := func(text, finish string) (*mockService, order, error) {
		service := mockChat("system", func(w http.ResponseWriter, _ map[string]any) { writeMockEvents(w, mockDelta(text), mockFinish(finish)) })
		value, err := sapwood.GenerateValue[order](t.Context(), openRemote(t, service, Options{}), sapwood.GenerateRequest{Prompt: userPrompt("Two")})
		return service, value, err
	}
	service, value, err := ask(`{"Count":2}`, "stop")
	if wantWords(t, service.sent(mockChatRoute), `"strict":true`, `"type":"json_schema"`); err != nil || value.Count != 2 {
		t.Errorf("got %v, %v", value, err)
	}
	for _, text := range []string{`{}`, `{"Count":2,"More":1}`, "Two, of course."} {
		_, _, err = ask(text, "stop")
		wantWords(t, err, "did not hold its reply to the schema")
	}
	if _, _, err = ask(`{"Cou`, "length"); !errors.Is(err, sapwood.ErrUnfinished) {
		t.Errorf("half a value gave %v", err)
	}
	if isStrict([]byte(`{"type":"array","items":{"type":"object","properties":{"a":{}},"additionalProperties":false}}`)) {
		t.Error("an optional property was taken for strict")
	}
	_, err = compileSchema([]byte(`{"$ref":"file://` + t.TempDir() + `/schema.json"}`))
	wantWords(t, err, "no URLLoader")
}

func TestAHostedModelGoesOnFromAReplyOnlyIfItMayApproximate(t *testing.T) {
	service, prompt := mockChat("system", mockSays("asked", " twice.")), userPrompt("Sum up.")
	prompt.ReplyStart = "The user"
	if _, err := openRemote(t, service, Options{}).Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt}); !errors.Is(err, errors.ErrUnsupported) {
		t.Errorf("got %v", err)
	}
	reply, err := openRemote(t, service, Options{Approximate: true}).Generate(t.Context(), sapwood.GenerateRequest{Prompt: prompt})
	if wantWords(t, service.sent(mockChatRoute), `Sum up.\n\nYour reply has begun`, `The user"`); err != nil || reply.Text != " asked twice." || prompt.Messages[0].Content != "Sum up." {
		t.Errorf("got %q, %v, and left %v", reply.Text, err, prompt)
	}
}
