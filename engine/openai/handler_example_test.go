package openai_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/sapwood/sapwood/engine"
	"github.com/sapwood/sapwood/engine/openai"
)

func ExampleNewHandler() {
	model, err := engine.Open(context.Background(), "HuggingFaceTB/SmolLM2-135M-Instruct", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer model.Close()
	server := httptest.NewServer(openai.NewHandler(model, nil)) // or your own http.Server
	defer server.Close()

	response, err := http.Post(server.URL+"/v1/score", "application/json",
		strings.NewReader(`{"prompt": "The capital of France is", "completions": [" Rome", " Paris"], "choose": true}`))
	if err != nil {
		log.Fatal(err)
	}
	defer response.Body.Close()
	var answer struct{ Choice struct{ Text string } }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%q\n", answer.Choice.Text)
	// Output: " Paris"
}
