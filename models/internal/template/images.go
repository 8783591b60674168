package template

import (
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/models/internal/template/jinja"
)

func hasImage(m sapwood.Message) bool { return !m.Image.IsZero() }

// turns groups messages as the template is to see them. A message has one image at most, so
// one with an image is joined by its neighbours of the same role:
//
//	user: [cat]    user: [dog]    user: "Which is larger?"
//
// is one turn of three parts.
func turns(messages []sapwood.Message) (turns [][]sapwood.Message) {
	shows := false // whether the last turn has an image
	for _, message := range messages {
		last := len(turns) - 1
		if last >= 0 && turns[last][0].Role == message.Role && (shows || hasImage(message)) {
			turns[last] = append(turns[last], message)
			shows = true
			continue
		}
		turns = append(turns, []sapwood.Message{message})
		shows = hasImage(message)
	}
	return turns
}

// content is a turn's text, or its list of parts.
func (t *Template) content(turn []sapwood.Message) any {
	text := func(text string) any { return jinja.NewDict("type", "text", "text", text) }
	if !slices.ContainsFunc(turn, hasImage) {
		if t.needsParts {
			return []any{text(turn[0].Content)}
		}
		return turn[0].Content
	}
	var parts []any
	separator := "" // templates put nothing between two texts
	for _, message := range turn {
		if hasImage(message) {
			parts = append(parts, jinja.NewDict("type", "image"))
			separator = ""
		}
		if message.Content != "" {
			parts = append(parts, text(separator+message.Content))
			separator = "\n"
		}
	}
	return parts
}
