package grammar

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"
)

// A State is every way in which a text so far can go on to a value. None of them
// is a dead end. A state and those that follow it belong to one goroutine.
type State struct {
	threads []thread
	whole   bool            // the text is a value already
	joined  []*continuation // those whose threads it has, so that none is doubled
}

// A thread is inside some words, a string or a number.
type thread struct {
	then *continuation

	words []string // sorted, and alike in their first count bytes
	count int      // or the string's characters so far

	text    *span
	pending [utf8.UTFMax]byte // an unfinished character or escape
	held    int               // its bytes

	number *number
	digits string
}

// A continuation is what follows a part of a value. It is worked out when first
// reached, since an array has no last item.
type continuation struct {
	fill  func(*State)
	state State
}

func (s *State) join(c *continuation) {
	if slices.Contains(s.joined, c) {
		return
	}
	if c.fill != nil {
		c.fill(&c.state)
		c.fill = nil
	}
	s.threads = append(s.threads, c.state.threads...)
	s.whole = s.whole || c.state.whole
	s.joined = append(s.joined, c)
}

func (s *State) expect(word string, then *continuation) {
	s.threads = append(s.threads, thread{words: []string{word}, then: then})
}

func next(fill func(*State)) *continuation { return &continuation{fill: fill} }

// begin adds the threads that start a value.
func (s *State) begin(value *shape, then *continuation) {
	if value.words != nil {
		s.threads = append(s.threads, thread{words: value.words, then: then})
	}
	if value.text != nil {
		s.expect(`"`, next(func(s *State) { s.threads = append(s.threads, thread{text: value.text, then: then}) }))
	}
	if value.number != nil {
		s.threads = append(s.threads, thread{number: value.number, then: then})
	}
	if l := value.list; l != nil {
		s.expect(l.brackets()[:1], next(func(s *State) { s.afterItems(l, 0, then) }))
	}
	if o := value.object; o != nil {
		// All ways to a property share what follows it.
		values := make([]*continuation, len(o.properties))
		for i, p := range o.properties {
			values[i] = next(func(s *State) {
				s.begin(p.value, next(func(s *State) { s.expectOneOf(o.properties[i+1:], values[i+1:], ", ", then) }))
			})
		}
		s.expect("{", next(func(s *State) { s.expectOneOf(o.properties, values, "", then) }))
	}
	for _, option := range value.options {
		s.begin(option, then)
	}
}

func (l *list) brackets() string {
	if l.keyed {
		return "{}"
	}
	return "[]"
}

func (s *State) afterItems(l *list, count int, then *continuation) {
	if count >= l.least {
		s.expect(l.brackets()[1:], then)
	}
	if count == l.most {
		return
	}
	item := next(func(s *State) { s.begin(l.item, next(func(s *State) { s.afterItems(l, count+1, then) })) })
	if value := item; l.keyed {
		item = next(func(s *State) { s.begin(anyText, next(func(s *State) { s.expect(": ", value) })) })
	}
	if count == 0 {
		s.join(item)
	} else {
		s.expect(", ", item)
	}
}

// expectOneOf expects any property up to the first that is required, or else the end.
func (s *State) expectOneOf(properties []property, values []*continuation, comma string, then *continuation) {
	for i, p := range properties {
		s.expect(comma+p.key, values[i])
		if p.required {
			return
		}
	}
	s.expect("}", then)
}

// step makes s the state that follows from after a byte, and reports whether there is one.
func (s *State) step(from *State, b byte) bool {
	s.threads = s.threads[:0]
	s.whole = false
	s.joined = s.joined[:0]
	for i := range from.threads {
		switch t := &from.threads[i]; {
		case t.words != nil:
			s.stepWords(t, b)
		case t.text != nil:
			s.stepText(*t, b)
		case strings.IndexByte("0123456789.-+eE", b) >= 0:
			s.stepNumber(*t, b)
		}
	}
	return s.whole || len(s.threads) > 0
}

func (s *State) stepWords(t *thread, b byte) {
	from := func(b int) int {
		return sort.Search(len(t.words), func(i int) bool { return int(t.words[i][t.count]) >= b })
	}
	words := t.words[from(int(b)):from(int(b)+1)]
	if len(words) > 0 && len(words[0]) == t.count+1 {
		s.join(t.then)
		words = words[1:]
	}
	if len(words) > 0 {
		s.threads = append(s.threads, thread{words: words, count: t.count + 1, then: t.then})
	}
}

// stepText allows no \u escapes, since a model can write every character itself.
func (s *State) stepText(t thread, b byte) {
	t.pending[t.held] = b
	t.held++
	switch character := t.pending[:t.held]; {
	case character[0] == '"':
		if t.count >= t.text.least {
			s.join(t.then)
		}
		return
	case character[0] < ' ', t.count == t.text.most:
		return
	case character[0] == '\\' && t.held == 1, !utf8.FullRune(character): // more is to come
	case character[0] == '\\' && strings.IndexByte(`"\/bfnrt`, b) < 0, !utf8.Valid(character):
		return
	default:
		t.count++
		t.held = 0
	}
	s.threads = append(s.threads, t)
}

func (s *State) stepNumber(t thread, b byte) {
	t.digits += string(rune(b))
	starts, is := t.number.judge(t.digits)
	if starts {
		s.threads = append(s.threads, t)
	}
	if is {
		s.join(t.then)
	}
}
