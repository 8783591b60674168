package dialog

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// A Match is what a message needs for a route to be taken: the intent, if there is
// one, and all of the entities.
type Match struct {
	Intent   Intent
	Entities []Entity
	// Again asks the question again once the route has succeeded, as after "who are you?".
	Again bool
}

type routeKind int

const (
	byMatch routeKind = iota
	byDefault
	byHelper
	bySilence
	byChange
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

func (r *route) node(kind, name string, child tree.Node) tree.Node {
	return instant(kind, name, func(c *conversation, place *tree.Place) (tree.Status, error) {
		if c.questions[place.Parent()] == nil {
			return tree.Idle, fmt.Errorf("%s must be directly below a question", kind)
		}
		return place.Children()[0].Tick()
	}, child).With(routeKey{}, r)
}

// On returns a route of [Question] for the messages that match. Each route has a context
// of its own, which starts with the entities, and the intent's name as context.intent.
func On(match Match, child tree.Node) tree.Node {
	var names []string
	var mistakes []error
	if match.Intent.Name != "" {
		names = append(names, match.Intent.Name)
	} else if len(match.Intent.Examples) > 0 || len(match.Entities) == 0 {
		mistakes = append(mistakes, errors.New("a route needs a named intent, an entity or both"))
	}
	for _, e := range match.Entities {
		names, mistakes = append(names, e.name), append(mistakes, e.check())
	}
	return marked((&route{Match: match}).node("On", strings.Join(names, ", "), child), mistakes...)
}

// Otherwise returns the route for a message that no other takes, here or above.
func Otherwise(child tree.Node) tree.Node {
	return (&route{kind: byDefault}).node("Otherwise", "", child)
}

// Helper returns the route for a message that not even an [Otherwise] takes. It
// serves the questions below its own too. The question is then asked again.
func Helper(child tree.Node) tree.Node {
	return (&route{kind: byHelper, Match: Match{Again: true}}).node("Helper", "", child)
}

// OnSilence returns the route for when the person has said nothing for a time. The
// agent's own speech does not count. The question is then asked again.
func OnSilence(duration time.Duration, child tree.Node) tree.Node {
	node := (&route{kind: bySilence, silence: duration, Match: Match{Again: true}}).node("OnSilence", "", child).With("for", duration)
	return marked(node, checkSilence(duration))
}

// OnChange returns the route that runs before a change of mind, with the new values in
// its context and the old ones in context.before. If it fails, the old answer stands.
func OnChange(child tree.Node) tree.Node {
	return (&route{kind: byChange}).node("OnChange", "", child)
}
