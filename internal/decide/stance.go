package decide

import (
	"context"
	"regexp"
	"strings"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// An encoder puts "take the box", "I took the box", "Sam, take the box" and "don't take the box"
// close together. This file tells them apart, in English.

// A stance says how far a text is from a plain request. Each part is about 0 for a request, and
// about 1 for a typical text of its kind.
type stance struct {
	Past       float64 // it tells of what has happened
	ForAnother float64 // it is said to somebody else
}

// plainStance is as far as plain requests commonly go.
var plainStance = stance{Past: 0.3, ForAnother: 0.3}

// beyond returns how much further a stance goes than another.
func (s stance) beyond(usual stance) float64 {
	return max(s.Past-usual.Past, 0) + max(s.ForAnother-usual.ForAnother, 0)
}

// A stanceProbe reads a stance from a vector. The differences are small beside those of subject,
// but they have much the same direction whatever the subject.
type stanceProbe struct{ Request, Past, ForAnother []float64 }

func (p *stanceProbe) read(vector []float64) stance {
	offset := floats.SubTo(make([]float64, len(vector)), vector, p.Request)
	return stance{Past: floats.Dot(offset, p.Past), ForAnother: floats.Dot(offset, p.ForAnother)}
}

// furthest returns how far any of some vectors goes, so that an option whose own examples tell
// of the past may be chosen for an input that does.
func (p *stanceProbe) furthest(vectors [][]float64) stance {
	most := plainStance
	for _, vector := range vectors {
		s := p.read(vector)
		most.Past = max(most.Past, s.Past)
		most.ForAnother = max(most.ForAnother, s.ForAnother)
	}
	return most
}

func (d *Decider) stanceProbe(ctx context.Context, keep bool) (*stanceProbe, error) {
	fit := func() (*stanceProbe, error) {
		examples := stanceExamples()
		vectors, err := d.embed(ctx, examples, false)
		if err != nil {
			return nil, err
		}
		means, directions, err := discriminate(byAnswer(examples, vectors, len(stanceTemplates)))
		if err != nil {
			return nil, err
		}
		for i := 1; i < len(means); i++ {
			floats.Sub(means[i], means[0])
			floats.Sub(directions[i], directions[0])
			const leastGap = 1e-9
			floats.Scale(1/max(floats.Dot(means[i], directions[i]), leastGap), directions[i])
		}
		return &stanceProbe{Request: means[0], Past: directions[1], ForAnother: directions[2]}, nil
	}
	return d.stances.get(ctx, func() (*stanceProbe, error) { return stored(d, "stances", keep, fit) })
}

// stanceTemplates are those of a request, of the past, and of a request to somebody else.
var stanceTemplates = [][]string{
	{
		"DO", "please DO", "can you DO?", "I want you to DO", "how do I DO?", "I need to DO",
		"DO now", "robot, DO", "okay, DO", "could you DO for me", "DO tomorrow", "is it time to DO?",
	},
	{"I DID", "we DID last week", "she already DID", "I DID an hour ago", "they DID on Monday", "he DID earlier"},
	{"NAME, DO", "NAME, can you DO?", "DO, NAME", "NAME, please DO", "hey NAME, could you DO", "NAME, would you DO"},
}

// stanceExamples says the same things in each stance, so that only the stance differs.
func stanceExamples() (examples []example) {
	deeds := [][3]string{
		{"open", "opened", " the window"}, {"call", "called", " the office"}, {"paint", "painted", " the fence"},
		{"turn", "turned", " left"}, {"wash", "washed", " the cups"}, {"send", "sent", " the letter"},
		{"lock", "locked", " the gate"}, {"book", "booked", " a taxi"}, {"play", "played", " some music"},
		{"feed", "fed", " the fish"}, {"sit", "sat", " down"}, {"check", "checked", " the oil"},
		{"carry", "carried", " the ladder upstairs"}, {"print", "printed", " the form"}, {"buy", "bought", " more milk"},
		{"reverse", "reversed", ""}, {"set", "set", " a timer"}, {"read", "read", " the news"},
		{"switch", "switched", " off the oven"}, {"walk", "walked", " to the bridge"}, {"sing", "sang", ""},
		{"pay", "paid", " the rent"}, {"change", "changed", " my password"}, {"lift", "lifted", " the lid"},
	}
	names := strings.Fields("Paul Nina Omar Mum Grace Tom darling Wei guys Carlos Emma")
	for kind, templates := range stanceTemplates {
		each := len(templates) / 3
		for i, deed := range deeds {
			for n := i * each; n < (i+1)*each; n++ {
				filler := strings.NewReplacer("DO", deed[0]+deed[2], "DID", deed[1]+deed[2], "NAME", names[n%len(names)])
				template := templates[(n+i/len(templates))%len(templates)]
				examples = append(examples, example{filler.Replace(template), kind})
			}
		}
	}
	return examples
}

// Negation leaves too faint a trace in a vector, but it has only a few words.
var (
	negation = lazily(`(?i)n['’]t\b|\b(no|not|never|neither|nor|without|cannot|dont|cant|wont|(stop|quit|cease) \w+ing)\b`)
	// prohibition matches a clause that forbids something, and captures the thing.
	prohibition = lazily(`(?i)(?:^|[,.;!]|\b(?:please|but|and))\s*` +
		`(?:don['’]?t|do not|no need to|never|you (?:must|should) not|I (?:don['’]?t|do not) want you to)\s+([^,.;!]+)`)
	// Some clauses of that form forbid nothing: "don't forget to water them", "never mind".
	idiom = lazily(`(?i)^(forget|worry|mind|know|you|we|they|I)\b`)
)

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// splitProhibition makes "stop" and "keep going" of "don't stop, keep going". If a text forbids
// nothing or says nothing else, the rest is the whole text.
func splitProhibition(text string) (forbidden, rest string) {
	match := prohibition().FindStringSubmatchIndex(text)
	if match == nil || idiom().MatchString(text[match[2]:match[3]]) {
		return "", text
	}
	forbidden = text[match[2]:match[3]]
	rest = strings.Trim(text[:match[0]]+text[match[1]:], " ,.;!")
	if !strings.Contains(rest, " ") { // one word, such as "please", says too little
		return forbidden, text
	}
	return forbidden, rest
}
