package dialog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/service"
)

// A Match is what a message needs for a route to be taken: the intent, if there is
// one, and all of the entities.
type Match struct {
	Intent   Intent
	Entities []Entity
	// Again asks the question again once the route has succeeded, as after "who are you?".
	Again bool
	// Preempt lets the route be taken while another of its question is running, which is halted
	// at once. It is for "stop".
	Preempt bool
}

type routeKind int

const (
	byMatch routeKind = iota
	byDefault
	byHelper
	bySilence
	byChange
	byDoubt
)

type route struct {
	Match
	kind    routeKind
	silence time.Duration
}

type routeKey struct{}

func routeOf(node tree.Node) *route {
	r, _ := node.Value(routeKey{}).(*route)
	return r
}

func (r route) node(e *tree.Element) tree.Node {
	return instant(e, func(c *conversation, place *tree.Place) (tree.Status, error) {
		if c.questions[place.Parent()] == nil {
			return tree.Idle, fmt.Errorf("%s must be directly below a question", e.ID)
		}
		return place.Children()[0].Tick()
	}).With(routeKey{}, &r)
}

var (
	onIntent   = needing("Chooser", textPort("intent", "Its name, which the model reads.")).Default("")
	onExamples = service.Examples(listPort("examples", "Of the intent, with | between them.")).Default("")
	onNumber   = listPort("number", "The field for a number, perhaps with bounds, as in age=0..120. Several have | between them.").Default("")
	onOneOf    = listPort("one_of", "A field and its values, as in city=Paris, New York/NYC.").Default("")
	onPattern  = textPort("pattern", "A field and a regular expression, as in code=[A-Z]\\d+.").Default("")
	onAgain    = switchPort("again", "Whether to ask again afterwards.")
	onPreempt  = needing("Channel.Preempt", switchPort("preempt", "Whether to halt a running route, and not wait for its end."))
	onEntities = service.Code[[]Entity]("Entities") // if the ports cannot spell them
)

var onModel = inner.Declare(tree.DecoratorNode, "On", "The route for a message with an intent, with entities, or with both.", func(e *tree.Element) tree.Node {
	entities := append(parseEntities(onNumber.Value(e), onOneOf.Value(e), onPattern.Value(e)), onEntities.Value(e)...)
	match := Match{Intent{onIntent.Value(e), onExamples.Value(e)}, entities, onAgain.Value(e), onPreempt.Value(e)}
	if match.Intent.Name == "" && (len(match.Intent.Examples) > 0 || len(entities) == 0) {
		e.Check(errors.New("a route needs a named intent, an entity or both"))
	}
	for _, entity := range entities {
		e.Check(entity.check())
	}
	return route{Match: match}.node(e)
}, onIntent, onExamples, onNumber, onOneOf, onPattern, onAgain, onPreempt)

// On returns a route of [Question] for the messages that match. Each route has a context
// of its own, which starts with the entities, and the intent's name as context.intent.
func On(match Match, child tree.Node) tree.Node {
	names := entityNames(match.Entities)
	if match.Intent.Name != "" {
		names = slices.Insert(names, 0, match.Intent.Name)
	}
	arguments := append(spell(match.Entities), onIntent.Is(match.Intent.Name), onExamples.Is(match.Intent.Examples), onAgain.Is(match.Again),
		unlessZero(onPreempt, match.Preempt))
	return onModel.New(strings.Join(names, ", "), []tree.Node{child}, arguments...)
}

// spell gives entities to the ports of On, if those can have them as they are.
func spell(entities []Entity) []tree.Argument {
	var numbers, oneOfs []string
	var pattern string
	for _, e := range entities {
		// Entities that find the same words take them in order, and the ports have one pattern, which is last.
		isOutOfOrder := pattern != "" && e.form != asOneOf
		if isOutOfOrder || e.check() != nil || strings.ContainsAny(strings.Join(e.values, ""), ",/") {
			return []tree.Argument{onEntities.Is(entities)}
		}
		switch e.form {
		case asPattern:
			pattern = e.name + "=" + strings.TrimPrefix(e.kind, "pattern ")
		case asOneOf:
			oneOfs = append(oneOfs, e.name+"="+strings.ReplaceAll(strings.Join(e.values, ", "), "|", "/"))
		default:
			numbers = append(numbers, strings.TrimSuffix(fmt.Sprintf("%s=%v..%v", e.name, e.least, e.most), "=-Inf..+Inf"))
		}
	}
	return []tree.Argument{onNumber.Is(numbers), onOneOf.Is(oneOfs), onPattern.Is(pattern)}
}

func parseEntities(numbers, oneOfs []string, pattern string) (all []Entity) {
	for _, text := range numbers {
		all = append(all, parseNumber(text))
	}
	for _, text := range oneOfs {
		name, list, _ := strings.Cut(text, "=")
		values := strings.Split(strings.ReplaceAll(list, "/", "|"), ",")
		for i, value := range values {
			values[i] = strings.TrimSpace(value)
		}
		all = append(all, OneOf(strings.TrimSpace(name), values...))
	}
	if name, expression, found := strings.Cut(pattern, "="); found {
		all = append(all, Pattern(strings.TrimSpace(name), expression))
	} else if pattern != "" {
		all = append(all, Entity{name: "pattern", mistake: fmt.Errorf("it is %.40q; write it as field=expression", pattern)})
	}
	return all
}

// parseNumber reads "age", "age=0..120" or "count=1..".
func parseNumber(text string) Entity {
	name, bounds, isBounded := strings.Cut(text, "=")
	entity := Number(strings.TrimSpace(name))
	if !isBounded {
		return entity
	}
	lower, upper, isRange := strings.Cut(bounds, "..")
	least, lowerErr := strconv.ParseFloat(cmp.Or(strings.TrimSpace(lower), "-Inf"), 64)
	most, upperErr := strconv.ParseFloat(cmp.Or(strings.TrimSpace(upper), "+Inf"), 64)
	if !isRange || lowerErr != nil || upperErr != nil || strings.HasPrefix(upper, ".") {
		entity.mistake = fmt.Errorf("it is %.40q; write its bounds as in count=1.. or age=0..120", text)
		return entity
	}
	return entity.Between(least, most)
}

var (
	otherwiseModel = inner.Declare(tree.DecoratorNode, "Otherwise", "The route for a message that no other takes.", route{kind: byDefault}.node)
	onChangeModel  = inner.Declare(tree.DecoratorNode, "OnChange", "The route that confirms a change of mind.", route{kind: byChange}.node)
	onUnsureModel  = inner.Declare(tree.DecoratorNode, "OnUnsure", "The route that asks whether context.guess was meant, here or below.",
		route{kind: byDoubt, Match: Match{Again: true}}.node)
	helperModel = inner.Declare(tree.DecoratorNode, "Helper", "The route for a message that is not understood, here or below. It asks again.",
		route{kind: byHelper, Match: Match{Again: true}}.node)
)

// Otherwise returns the route for a message that no other takes, here or above.
func Otherwise(child tree.Node) tree.Node { return otherwiseModel.New("", []tree.Node{child}) }

// OnChange returns the route that runs before a change of mind, with the new values in
// its context and the old ones in context.before. If it fails, the old answer stands.
func OnChange(child tree.Node) tree.Node { return onChangeModel.New("", []tree.Node{child}) }

// OnUnsure returns the route for a message whose intent the model is unsure of. It serves the
// questions below its own too. It is to ask "Did you mean: {{ context.guess }}?". After a yes, the
// guessed route takes the first message. After a no, or if this route fails, the question is
// asked again. Any other reply is a new message.
func OnUnsure(child tree.Node) tree.Node { return onUnsureModel.New("", []tree.Node{child}) }

// Helper returns the route for a message that not even an [Otherwise] takes. It
// serves the questions below its own too. The question is then asked again.
func Helper(child tree.Node) tree.Node { return helperModel.New("", []tree.Node{child}) }

var onSilenceModel = inner.Declare(tree.DecoratorNode, "OnSilence", "The route for a person who says nothing. It asks again.", func(e *tree.Element) tree.Node {
	e.Check(checkSilence(silenceFor.Value(e)))
	return route{kind: bySilence, silence: silenceFor.Value(e), Match: Match{Again: true}}.node(e)
}, silenceFor)

// OnSilence returns the route for when the person has said nothing for a time. The
// agent's own speech does not count. The question is then asked again.
func OnSilence(duration time.Duration, child tree.Node) tree.Node {
	return onSilenceModel.New("", []tree.Node{child}, silenceFor.Is(duration))
}
