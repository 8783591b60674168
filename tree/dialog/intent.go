package dialog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/tree/dialog/internal/meaning"
)

// An Intent is something that a person may mean. The model reads its name, so that
// should say what it is, as "book a table" and "freeze_account" do.
type Intent struct {
	Name     string
	Examples []string
}

// A Classification is the intent of a text.
type Classification struct {
	Intent string // empty if the text is unhandled
	// Probability is that of the intent, or for an unhandled text, that of its not
	// having the likeliest one.
	Probability float64
}

const (
	maxIntents = 1000
	// leastIntent is the threshold where nothing takes a doubt.
	leastIntent = 0.3
	// leastGuess is the probability that an intent needs to be worth asking about.
	leastGuess = 0.2
	// likelyGuess is the probability from which a guess outweighs what the rules make of a message.
	likelyGuess = 0.5
)

// A Classifier tells which of some intents a text has. It is safe for concurrent use.
type Classifier struct {
	decider  sapwood.Decider // or nil
	question sapwood.Question
	known    map[string]string // an intent's name by each of its examples, folded
}

// NewClassifier returns a classifier for which an intent needs a probability of
// threshold, or if that is zero, of 0.3. With a nil model it knows only the examples.
func NewClassifier(model sapwood.Chooser, intents []Intent, threshold float64) (*Classifier, error) {
	return newClassifier(deciderOf(model), intents, cmp.Or(threshold, leastIntent))
}

func deciderOf(model sapwood.Chooser) sapwood.Decider {
	if model == nil {
		return nil
	}
	return decide.With(model)
}

// newClassifier takes a threshold of zero for the model's own.
func newClassifier(decider sapwood.Decider, intents []Intent, threshold float64) (*Classifier, error) {
	if err := checkProbability("the threshold", threshold); err != nil {
		return nil, err
	}
	if len(intents) == 0 || len(intents) > maxIntents {
		return nil, fmt.Errorf("there are %d intents, and there must be 1 to %d", len(intents), maxIntents)
	}
	c := &Classifier{decider: decider, known: map[string]string{}}
	c.question = sapwood.Question{Kind: sapwood.OneOf, None: &sapwood.Option{}, Threshold: threshold, Keep: true}
	labels := map[string]bool{}
	for _, intent := range intents {
		label := inWords(intent.Name)
		if label == "" {
			return nil, errors.New("an intent has no name")
		}
		if labels[label] {
			return nil, fmt.Errorf("two intents are named %q", label)
		}
		labels[label] = true
		if err := c.add(intent); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *Classifier) add(intent Intent) error {
	option := sapwood.Option{Name: intent.Name}
	for _, example := range intent.Examples {
		key := fold(example)
		other, taken := c.known[key]
		if taken && other != intent.Name {
			return fmt.Errorf("%q is an example of both %s and %s", example, other, intent.Name)
		}
		if !taken && key != "" {
			c.known[key] = intent.Name
			option.Examples = append(option.Examples, example)
		}
	}
	c.question.Options = append(c.question.Options, option)
	return nil
}

// inWords makes "freeze account" of freeze_account.
func inWords(name string) string {
	return strings.Join(strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == ',' || unicode.IsSpace(r) }), " ")
}

// fold leaves out case, spacing and the punctuation at either end.
func fold(text string) string {
	text = strings.ReplaceAll(cases.Fold().String(norm.NFKC.String(text)), "’", "'")
	if trimmed := strings.Trim(text, " \t\r\n.,!?¡¿。\"'"); trimmed != "" {
		text = trimmed
	}
	return strings.Join(strings.Fields(text), " ")
}

// exact needs no model. A nil classifier has no intents.
func (c *Classifier) exact(text string) Classification {
	if c == nil {
		return Classification{}
	}
	return Classification{c.known[fold(text)], 1}
}

// Classify returns a text's intent. One of the examples, whatever its case and
// punctuation, needs no model. Otherwise the model decides among all the intents at once.
func (c *Classifier) Classify(ctx context.Context, text string) (Classification, error) {
	found, _, err := c.classify(ctx, text)
	return found, err
}

// classify also returns the likeliest intent as a guess, if the model is unsure.
func (c *Classifier) classify(ctx context.Context, text string) (found, guess Classification, _ error) {
	found = c.exact(text)
	if c == nil || c.decider == nil || found.Intent != "" || fold(text) == "" {
		return found, guess, nil
	}
	answer, err := decision.One(ctx, c.decider, sapwood.Input{Text: text}, c.question)
	if err != nil {
		return Classification{}, guess, err
	}
	intents := answer.Probabilities[:len(c.question.Options)]
	best := slices.Max(intents)
	if answer.Sure && answer.Option != sapwood.None {
		return Classification{answer.Option, best}, guess, nil
	}
	likeliest := c.question.Options[slices.Index(intents, best)]
	if !answer.Sure && best >= leastGuess && !forbids(text, likeliest) {
		guess = Classification{likeliest.Name, best}
	}
	return Classification{Probability: 1 - best}, guess, nil
}

var prohibition = regexp.MustCompile(`^(?:please |no,? |there is |there's |you )*(?:don't|do not|never|no need to|need not|must not) ` +
	`(.*?)(?:,? (?:now|yet|here|there|please))*$`)

// forbids reports whether a text is no more than the prohibition of an intent, as "don't stop" is.
func forbids(text string, intent sapwood.Option) bool {
	match := prohibition.FindStringSubmatch(fold(text))
	if match == nil {
		return false
	}
	isForbidden := func(example string) bool { return fold(example) == match[1] }
	return isForbidden(inWords(intent.Name)) || slices.ContainsFunc(intent.Examples, isForbidden)
}

// classifyAnswer is classify for a reply to a question. The model looks for what the person wants
// done, and finds nothing in "yes I am 20". Such a reply has the intent that "yes" alone has.
func (c *Classifier) classifyAnswer(ctx context.Context, text string) (found, guess Classification, err error) {
	found, guess, err = c.classify(ctx, text)
	if c == nil || c.decider == nil || err != nil || found.Intent != "" || decision.FirstReleaseOf(c.decider) != nil {
		return found, guess, err
	}
	opening := c.exact(meaning.OpeningYesOrNo(text))
	meansMore := guess.Probability >= likelyGuess && guess.Intent != opening.Intent // "no, stop that"
	if opening.Intent == "" || meansMore {
		return found, guess, nil
	}
	return opening, Classification{}, nil
}
