package agent

import (
	"context"
	"slices"
	"testing"

	"github.com/sapwood/sapwood"
)

// endings gives each completion its share as a whole reply.
type endings map[string]float64

func (e endings) Choose(_ context.Context, request sapwood.ChooseRequest) (choice sapwood.Choice, _ error) {
	for _, text := range request.Completions {
		choice.Probabilities = append(choice.Probabilities, e[text])
	}
	return choice, nil
}

func TestAReplyCountsWithAndWithoutItsFullStop(t *testing.T) {
	model := wholeReplies{endings{"1": 0.125, "1.": 0.5, "10": 0.25, "10.": 0.125}}
	prompt := sapwood.Chat(sapwood.Message{Role: sapwood.User, Content: "Count down: 3, 2,"})
	choice, err := model.Choose(t.Context(), sapwood.ChooseRequest{Prompt: prompt, Completions: []string{"10", "1"}})
	if err != nil || choice.Text != "1" || !slices.Equal(choice.Probabilities, []float64{0.375, 0.625}) {
		t.Errorf("got %+v, %v", choice, err)
	}
}
