// Package goclient uses the server at $OPENAI_BASE_URL through OpenAI's Go client. It is
// a module of its own so that Sapwood does not depend on that.
package goclient

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

var client = openai.NewClient(option.WithMaxRetries(0))

func question(t *testing.T, text string) openai.ChatCompletionNewParams {
	models, err := client.Models.List(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return openai.ChatCompletionNewParams{
		Model: models.Data[0].ID, Messages: []openai.ChatCompletionMessageParamUnion{openai.UserMessage(text)},
		Temperature: openai.Float(0), MaxCompletionTokens: openai.Int(60),
	}
}

// ask has a question answered whole and as a stream, which must agree.
func ask(t *testing.T, params openai.ChatCompletionNewParams) openai.ChatCompletionChoice {
	whole, err := client.Chat.Completions.New(t.Context(), params)
	if err != nil {
		t.Fatal(err)
	}
	params.StreamOptions.IncludeUsage = openai.Bool(true)
	stream := client.Chat.Completions.NewStreaming(t.Context(), params)
	defer stream.Close()
	var streamed openai.ChatCompletionAccumulator
	for stream.Next() {
		streamed.AddChunk(stream.Current())
	}
	if stream.Err() != nil {
		t.Fatal(stream.Err())
	}
	a, b := whole.Choices[0], streamed.Choices[0]
	if a.Message.Content != b.Message.Content || a.FinishReason != b.FinishReason || len(a.Message.ToolCalls) != len(b.Message.ToolCalls) ||
		len(a.Logprobs.Content) != len(b.Logprobs.Content) || whole.Usage.TotalTokens != streamed.Usage.TotalTokens {
		t.Fatalf("the stream gave %+v, and the whole %s", b, whole.RawJSON())
	}
	return b
}

var citySchema = map[string]any{"type": "object", "required": []string{"city"}, "properties": map[string]any{"city": map[string]any{"enum": []string{"Rome", "Paris"}}}}

func TestChat(t *testing.T) {
	params := question(t, "What is the capital of France?")
	params.Logprobs, params.TopLogprobs = openai.Bool(true), openai.Int(2)
	got := ask(t, params)
	if first := got.Logprobs.Content[0]; !strings.Contains(got.Message.Content, "Paris") || len(first.TopLogprobs) != 2 || first.TopLogprobs[0].Logprob != first.Logprob {
		t.Errorf("got %+v", got)
	}
}

func TestSchema(t *testing.T) {
	params := question(t, "What is the capital of France?")
	params.ResponseFormat.OfJSONSchema = &openai.ResponseFormatJSONSchemaParam{
		JSONSchema: openai.ResponseFormatJSONSchemaJSONSchemaParam{Name: "city", Schema: citySchema, Strict: openai.Bool(true)},
	}
	var got struct{ City string }
	if err := json.Unmarshal([]byte(ask(t, params).Message.Content), &got); err != nil || got.City != "Paris" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestToolAndItsResult(t *testing.T) {
	params := question(t, "Who is the mayor of Paris?")
	onlyParis := map[string]any{"required": []string{"city"}, "properties": map[string]any{"city": map[string]any{"enum": []string{"Paris"}}}}
	params.Tools = append(params.Tools, openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "mayor", Parameters: onlyParis}))
	params.ToolChoice.OfAuto = openai.String("required")
	message := ask(t, params).Message
	call := message.ToolCalls[0]
	params.Messages = append(params.Messages, message.ToParam(), openai.ToolMessage(`{"mayor": "Zorblax"}`, call.ID))
	params.ToolChoice.OfAuto = openai.String("none")
	if got := ask(t, params); call.Function.Arguments != `{"city":"Paris"}` || !strings.Contains(got.Message.Content, "Zorblax") {
		t.Errorf("it called %+v, and said %q", call.Function, got.Message.Content)
	}
}

func TestEcho(t *testing.T) {
	got, err := client.Completions.New(t.Context(), openai.CompletionNewParams{
		Prompt: openai.CompletionNewParamsPromptUnion{OfString: openai.String("One, two, three")},
		Echo:   openai.Bool(true), Logprobs: openai.Int(1), MaxTokens: openai.Int(2), Temperature: openai.Float(0),
	})
	if err != nil || got.Choices[0].Text != "One, two, three, four" || !(got.Choices[0].Logprobs.TokenLogprobs[1] < 0) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestError(t *testing.T) {
	_, err := client.Chat.Completions.New(t.Context(), question(t, strings.Repeat("word ", 5000)))
	if refused, ok := errors.AsType[*openai.Error](err); !ok || refused.StatusCode != 400 || refused.Code != "context_length_exceeded" {
		t.Errorf("got %v", err)
	}
}
