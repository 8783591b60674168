// Package stub has models for the tests of trees, whose answers the test gives. No such test
// then depends on the prompts behind a decision.
package stub

import (
	"cmp"
	"context"
	"errors"
	"hash/fnv"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
)

// A Decider returns a question's answer about the text of an input's last message, and its
// probability. For an answer that the question lacks, its last one is given. The rest of the
// probability is shared evenly, and the threshold is by default 0.8. A warm-up does not reach it.
type Decider func(text string, question sapwood.Question) (option string, probability float64)

// Decide implements [sapwood.Decider].
func (d Decider) Decide(ctx context.Context, request sapwood.DecideRequest) (decided sapwood.Decision, _ error) {
	if decision.IsWarming(ctx) {
		return decided, nil
	}
	for _, question := range request.Questions {
		options := question.Answers()
		option, probability := d(Text(request.Input), question)
		if !slices.Contains(options, option) {
			option = options[len(options)-1]
		}
		answer := sapwood.Answer{Name: question.Name, Option: option, Probability: probability, Threshold: cmp.Or(question.Threshold, 0.8)}
		answer.Sure = probability >= answer.Threshold
		answer.Probabilities = slices.Repeat([]float64{(1 - probability) / float64(len(options)-1)}, len(options))
		answer.Probabilities[slices.Index(options, option)] = probability
		decided.Answers = append(decided.Answers, answer)
	}
	return decided, nil
}

// Choose makes a Decider fit where a Chooser is wanted.
func (Decider) Choose(context.Context, sapwood.ChooseRequest) (sapwood.Choice, error) {
	return sapwood.Choice{}, errors.New("this model only decides")
}

// Text returns an input's text, or that of its last message.
func Text(input sapwood.Input) string {
	if len(input.Messages) > 0 {
		return input.Messages[len(input.Messages)-1].Content
	}
	return input.Text
}

// YesTo is sure of a yes, or a choice's first option, about a text that holds some words.
// Otherwise it is sure of a no, or the last option.
func YesTo(words string) Decider {
	return func(text string, question sapwood.Question) (string, float64) {
		if strings.Contains(text, words) {
			return question.Answers()[0], 1
		}
		return sapwood.No, 1
	}
}

// An Encoder puts texts near each other if they share words of four letters or more.
type Encoder struct{}

// Embed implements [sapwood.Embedder].
func (Encoder) Embed(_ context.Context, request sapwood.EmbedRequest) (embedded sapwood.Embeddings, _ error) {
	for _, text := range request.Texts {
		words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
		words = slices.DeleteFunc(words, func(word string) bool { return len(word) < 4 })
		vector := make([]float32, 256)
		for _, word := range words {
			hash := fnv.New32()
			hash.Write([]byte(word))
			vector[hash.Sum32()%256] = float32(1 / math.Sqrt(float64(len(words))))
		}
		embedded.Vectors = append(embedded.Vectors, vector)
	}
	return embedded, nil
}
