package btxml

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog"
)

func switchPort(name, description string) Port[bool] {
	return Constant[bool](name, description).Default("false")
}

func (a Agent) questionModels() []Model {
	prompts := verbatim("prompts", "Templates, with | between them. With none it only waits.").Default("")
	retries := Constant[int]("retries", "How often to ask again; 0 is the default, and -1 is never.").Default("0")
	stay, loop := switchPort("stay_on_last", "Whether to repeat the last prompt, and not cycle."), switchPort("loop", "Whether to ask again after every route.")
	always, forget := switchPort("always_ask", "Whether to ask even if an earlier message held the answer."), switchPort("forget", "Whether a route's fields end with it.")
	duration := Constant[time.Duration]("for", "Such as 12s.")
	simple := func(id, description string, route func(tree.Node) tree.Node) Model {
		return spoken(Decorator, id, description, func(e *Element) tree.Node { return route(e.Children[0]) })
	}
	return []Model{
		spoken(Control, "Question", "Asks, waits for a message, and runs the route that takes it.", func(e *Element) tree.Node {
			return dialog.Question("", &dialog.QuestionOptions{
				Prompts: items(prompts.Value(e)), StayOnLast: stay.Value(e), Retries: retries.Value(e),
				Loop: loop.Value(e), AlwaysAsk: always.Value(e), Forget: forget.Value(e),
			}, e.Children...)
		}, prompts, stay, retries, loop, always, forget),
		a.onModel(),
		simple("Otherwise", "The route for a message that no other takes.", dialog.Otherwise),
		simple("Helper", "The route for a message that is not understood, here or below. It asks again.", dialog.Helper),
		simple("OnChange", "The route that confirms a change of mind.", dialog.OnChange),
		spoken(Decorator, "OnSilence", "The route for a person who says nothing. It asks again.", func(e *Element) tree.Node {
			return dialog.OnSilence(duration.Value(e), e.Children[0])
		}, duration),
	}
}

func (a Agent) onModel() Model {
	intent, examples := verbatim("intent", "Its name, which the model reads.").Default(""), verbatim("examples", "Of the intent, with | between them.").Default("")
	number := verbatim("number", "The field for a number, perhaps with bounds, as in age=0..120. Several have | between them.").Default("")
	oneOf := verbatim("one_of", "A field and its values, as in city=Paris, New York/NYC.").Default("")
	pattern := verbatim("pattern", "A field and a regular expression, as in code=[A-Z]\\d+.").Default("")
	again := switchPort("again", "Whether to ask again afterwards.")
	return spoken(Decorator, "On", "The route for a message with an intent, with entities, or with both.", func(e *Element) tree.Node {
		match := dialog.Match{Intent: dialog.Intent{Name: intent.Value(e), Examples: items(examples.Value(e))}, Again: again.Value(e)}
		if match.Intent.Name != "" {
			need(a, e, "Chooser", a.Chooser)
		}
		for _, name := range items(number.Value(e)) {
			match.Entities = append(match.Entities, numberEntity(e, name))
		}
		for _, pair := range pairs(e, oneOf) {
			match.Entities = append(match.Entities, dialog.OneOf(pair[0], strings.Split(strings.ReplaceAll(pair[1], "/", "|"), ",")...))
		}
		if name, expression, found := strings.Cut(pattern.Value(e), "="); found {
			match.Entities = append(match.Entities, dialog.Pattern(strings.TrimSpace(name), expression))
		} else if name != "" {
			e.Errorf("pattern is %.40q; write it as field=expression", name)
		}
		return dialog.On(match, e.Children[0])
	}, intent, examples, number, oneOf, pattern, again)
}

// numberEntity reads "age", "age=0..120" or "count=1..".
func numberEntity(e *Element, text string) dialog.Entity {
	name, bounds, bounded := strings.Cut(text, "=")
	entity := dialog.Number(strings.TrimSpace(name))
	if !bounded {
		return entity
	}
	lower, upper, isRange := strings.Cut(bounds, "..")
	least, lowerErr := parseBound(lower, math.Inf(-1))
	most, upperErr := parseBound(upper, math.Inf(1))
	if !isRange || lowerErr != nil || upperErr != nil || strings.HasPrefix(upper, ".") {
		e.Errorf("number is %.40q; write its bounds as in age=0..120 or count=1..", text)
		return entity
	}
	return entity.Between(least, most)
}

func parseBound(text string, open float64) (float64, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return open, nil
	}
	return strconv.ParseFloat(text, 64)
}
