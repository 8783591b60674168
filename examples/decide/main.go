// Command decide asks a model two questions about an order.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
)

func main() {
	name := flag.String("model", "HuggingFaceTB/SmolLM2-1.7B-Instruct", "a Hugging Face id, or a folder")
	order := flag.String("order", "These samples must get to the lab right away", "what the robot was told")
	flag.Parse()
	if err := run(context.Background(), *name, *order); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, name, order string) error {
	model, err := engine.Open(ctx, name, &engine.Options{Encoder: engine.DefaultEncoder})
	if err != nil {
		return err
	}
	defer model.Close()

	decision, err := model.Decide(ctx, sapwood.DecideRequest{
		Input: sapwood.Input{Text: order},
		Questions: []sapwood.Question{
			{Text: "Is the delivery urgent?"},
			{Text: "Where should it go?", Options: []sapwood.Option{{Name: "lab"}, {Name: "pharmacy"}}, None: &sapwood.Option{}},
		},
	})
	if err != nil {
		return err
	}
	for _, answer := range decision.Answers {
		fmt.Printf("%-10q %.2f sure: %v\n", answer.Option, answer.Probability, answer.Sure)
	}
	return nil
}
