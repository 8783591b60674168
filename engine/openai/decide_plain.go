package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
)

// Another project's server knows nothing of examples, "none of these", calibrations or
// thresholds. It is asked plain questions, and the client does the rest.

// plainly returns a route that takes any question, over one that takes only plain ones.
func (m *Model) plainly(route decisionRoute) decisionRoute {
	return func(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
		escape := func(text string) string { return m.remote.markers.escape(sapwood.Prompt{}, text) }
		if t, ok := m.dialect.(*tokenizing); ok {
			if err := t.learnMarkers(ctx, sapwood.Text(wordsOf(request)), nil); err != nil {
				return sapwood.Decision{}, err
			}
		}
		sent := sapwood.DecideRequest{Input: rewriteInput(request.Input, escape)}
		var places [][]int
		for _, q := range request.Questions {
			question, place := plain(q, escape)
			sent.Questions = append(sent.Questions, question)
			places = append(places, place)
		}

		decision, err := route(ctx, sent)
		for i, answer := range decision.Answers {
			var probabilities []float64
			total := sumOf(answer.Probabilities) // some servers round
			for _, place := range places[i] {
				probabilities = append(probabilities, answer.Probabilities[place]/total)
			}
			decision.Answers[i] = decide.Conclude(request.Questions[i], probabilities)
		}
		return decision, err
	}
}

// plain puts a question in words that any server takes, and in an order that does not depend on
// the caller's. It also returns the place there of each of the question's answers.
func plain(q sapwood.Question, escape func(string) string) (sent sapwood.Question, places []int) {
	sent = sapwood.Question{Kind: q.KindOrDefault(), Text: cmp.Or(q.Text, "What does the person want?")}
	options := slices.Clone(q.Options)
	if q.None != nil {
		none := *q.None
		none.Name = "none of these"
		for slices.Contains(q.Answers(), none.Name) {
			none.Name += "."
		}
		options = append(options, none)
	}
	sorted := slices.Clone(options)
	if sent.Kind != sapwood.Rating {
		slices.SortFunc(sorted, func(a, b sapwood.Option) int { return cmp.Compare(a.Name, b.Name) })
	}

	for _, option := range sorted {
		described := describe(option)
		if sent.Kind != sapwood.Predicate {
			sent.Options = append(sent.Options, sapwood.Option{Name: escape(option.Name), Description: escape(described)})
		} else if described != "" {
			sent.Text += fmt.Sprintf("\nWhen the answer is %s: %s", option.Name, described)
		}
	}
	sent.Text = escape(sent.Text)
	if sent.Kind == sapwood.Predicate {
		return sent, []int{0, 1}
	}
	for _, option := range options {
		places = append(places, slices.IndexFunc(sorted, func(other sapwood.Option) bool { return other.Name == option.Name }))
	}
	return sent, places
}

func describe(option sapwood.Option) string {
	if len(option.Examples) == 0 {
		return option.Description
	}
	quoted := fmt.Sprintf("%q", slices.Sorted(slices.Values(option.Examples)))
	return strings.TrimSpace(option.Description + " Examples: " + strings.Trim(quoted, "[]"))
}

// wordsOf returns all the text of a request.
func wordsOf(request sapwood.DecideRequest) string {
	var words strings.Builder
	collect := func(text string) string {
		fmt.Fprintln(&words, text)
		return text
	}
	rewriteInput(request.Input, collect)
	for _, q := range request.Questions {
		plain(q, collect)
	}
	return words.String()
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// rewriteInput returns a copy of an input, with each of its texts rewritten.
func rewriteInput(input sapwood.Input, rewrite func(string) string) sapwood.Input {
	input.Text = rewrite(input.Text)
	input.Messages = slices.Clone(input.Messages)
	for i, message := range input.Messages {
		input.Messages[i].Content = rewrite(message.Content)
	}
	input.JSON = jsonString.ReplaceAllFunc(input.JSON, func(quoted []byte) []byte {
		var text string
		_ = json.Unmarshal(quoted, &text) // the input has been checked
		return jsonOf(rewrite(text))
	})
	return input
}
