package dialog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree/dialog/internal/similar"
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

// The limits on a classifier.
const (
	maxIntents = 1000
	// The prompt holds every example up to this many bytes, and stays cached. Past
	// it, each text is shown only the examples that are most like it.
	maxExampleBytes = 8000
	nearestExamples = 16
)

// A Classifier tells which of some intents a text has. It is safe for concurrent use.
type Classifier struct {
	model     sapwood.Chooser
	threshold float64
	names     []string
	known     map[string]string // an intent's name by each of its examples, folded

	task        string
	completions []string // for each intent, and then for none
	examples    []string // as lines of the prompt
	index       *similar.Index
}

// NewClassifier returns a classifier for which an intent needs a probability of
// threshold, or if that is zero, of 0.3. With a nil model it knows only the examples.
func NewClassifier(model sapwood.Chooser, intents []Intent, threshold float64) (*Classifier, error) {
	if !(threshold >= 0 && threshold <= 1) {
		return nil, fmt.Errorf("the threshold is %v; give a probability, from 0 to 1", threshold)
	}
	if len(intents) == 0 || len(intents) > maxIntents {
		return nil, fmt.Errorf("there are %d intents, and there must be 1 to %d", len(intents), maxIntents)
	}
	c := &Classifier{model: model, threshold: cmp.Or(threshold, 0.3), known: map[string]string{}}
	var labels, folded []string
	for _, intent := range intents {
		label := strings.Join(strings.FieldsFunc(intent.Name, func(r rune) bool { return r == '_' || r == ',' || unicode.IsSpace(r) }), " ")
		if label == "" {
			return nil, errors.New("an intent has no name")
		}
		if slices.Contains(labels, label) {
			return nil, fmt.Errorf("two intents are named %q", label)
		}
		c.names = append(c.names, intent.Name)
		labels = append(labels, label)
		for _, example := range intent.Examples {
			key := fold(example)
			other, taken := c.known[key]
			if taken && other != intent.Name {
				return nil, fmt.Errorf("%q is an example of both %s and %s", example, other, intent.Name)
			}
			if !taken && key != "" {
				c.known[key] = intent.Name
				folded = append(folded, key)
				c.examples = append(c.examples, exampleLine(example)+" "+label+"\n")
			}
		}
	}
	c.layOut(labels, folded)
	return c, nil
}

// fold leaves out case, spacing and the punctuation at either end.
func fold(text string) string {
	text = strings.ReplaceAll(cases.Fold().String(norm.NFKC.String(text)), "’", "'")
	if trimmed := strings.Trim(text, " \t\r\n.,!?¡¿。\"'"); trimmed != "" {
		text = trimmed
	}
	return strings.Join(strings.Fields(text), " ")
}

// exampleLine quotes a text on one line, so that it cannot pass for more examples.
func exampleLine(text string) string {
	return fmt.Sprintf("%q is:", strings.Join(strings.Fields(text), " "))
}

// strays are examples of no intent. They are model-labelled, and far from any likely one.
var strays = []string{
	"the hedge by the old mill is mostly hawthorn", "how deep do moles dig?", "my aunt once met a juggler", "paint the moon green",
	"I like marbles", "how are your elbows?", "that's odd", "are you fond of fog?",
}

func (c *Classifier) layOut(labels, folded []string) {
	none := "other"
	for slices.Contains(labels, none) {
		none = "no " + none
	}
	labels = append(labels, none)
	c.task = "Label each thing that a person says as one of these: " + strings.Join(labels, ", ") + ". Use " + none + " when no label fits."
	c.completions = distinctStarts(labels)
	if len(strings.Join(c.examples, "")) > maxExampleBytes {
		c.index = similar.NewIndex(folded)
		return
	}
	for _, stray := range strays {
		c.examples = append(c.examples, exampleLine(stray)+" "+none+"\n")
	}
	// A run of one label pulls a small model towards it.
	random := rand.New(rand.NewPCG(1, 0))
	random.Shuffle(len(c.examples), func(i, j int) { c.examples[i], c.examples[j] = c.examples[j], c.examples[i] })
}

// distinctStarts returns the fewest words of each label that no other starts with.
// The rest would only cost tokens.
func distinctStarts(labels []string) (starts []string) {
	for _, label := range labels {
		start := " " + label + "\n"
		for end := range label + " " {
			shared := func(other string) bool { return other != label && strings.HasPrefix(other, label[:end]) }
			endsWord := end > 0 && (end == len(label) || label[end] == ' ')
			if endsWord && !slices.ContainsFunc(labels, shared) {
				start = " " + label[:end]
				break
			}
		}
		starts = append(starts, start)
	}
	return starts
}

func (c *Classifier) exact(text string) Classification {
	return Classification{c.known[fold(text)], 1}
}

// Classify returns a text's intent. One of the examples, whatever its case and
// punctuation, needs no model. Otherwise all the intents are scored in one pass.
func (c *Classifier) Classify(ctx context.Context, text string) (Classification, error) {
	if found := c.exact(text); found.Intent != "" || c.model == nil || fold(text) == "" {
		return found, nil
	}
	examples := c.examples
	if c.index != nil {
		examples = nil
		for _, i := range slices.Backward(c.index.Nearest(fold(text), nearestExamples)) {
			examples = append(examples, c.examples[i])
		}
	}
	choice, err := c.model.Choose(ctx, sapwood.ChooseRequest{
		Prompt: sapwood.Prompt{
			Messages:   []sapwood.Message{{Role: sapwood.User, Content: c.task}},
			ReplyStart: strings.Join(examples, "") + exampleLine(text),
		},
		Completions: c.completions,
	})
	if err != nil {
		return Classification{}, err
	}
	best := slices.Max(choice.Probabilities[:len(c.names)])
	if choice.Index == len(c.names) || best < c.threshold {
		return Classification{Probability: 1 - best}, nil
	}
	return Classification{c.names[choice.Index], best}, nil
}
