package checkpoint

import (
	"maps"
	"time"

	"github.com/sapwood/sapwood"
)

// Clock is the function by which a chat template asks for the time. As a template variable, a time.Time stops it.
const Clock = "strftime_now"

// fixedDay is later than the training of the models whose templates write the date.
var fixedDay = time.Date(2026, time.January, 1, 12, 0, 0, 0, time.UTC)

// OnFixedDay returns a prompt that has the same tokens on any day.
func OnFixedDay(prompt sapwood.Prompt) sapwood.Prompt {
	variables := map[string]any{Clock: fixedDay}
	maps.Copy(variables, prompt.TemplateVariables)
	prompt.TemplateVariables = variables
	return prompt
}
