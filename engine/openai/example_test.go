package openai_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai"
)

func ExampleOpen() {
	// This stands for a hosted service.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/v1/models" {
			fmt.Fprint(w, `{"data": [{"id": "small"}, {"id": "large"}]}`)
		} else {
			fmt.Fprint(w, `{"choices": [{"message": {"content": "Paris."}, "finish_reason": "stop"}]}`)
		}
	}))
	defer server.Close()

	ctx := context.Background()
	model, err := openai.Open(ctx, server.URL+"#large", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()

	question := sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: "What is the capital of France?"})
	reply, err := model.Generate(ctx, sapwood.GenerateRequest{Prompt: question})
	fmt.Println(reply.Text, err)
	// Output: Paris. <nil>
}
