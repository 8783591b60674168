package decide

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/sapwood/sapwood"
)

// A form is all of a question that the probabilities may depend on, in a canonical order.
type form struct {
	Kind sapwood.QuestionKind
	Text string
	// Answers are a predicate's Yes and No, a rating's levels, or a choice's options by name. If
	// HasNone, the last is None.
	Answers []sapwood.Option
	HasNone bool
	// ByDescription says that the names are mere ids. The model then reads the descriptions in their place.
	ByDescription bool
}

func formOf(asked sapwood.Question) form {
	f := form{Kind: asked.KindOrDefault(), Text: oneLine(asked.Text), Answers: slices.Clone(asked.Options)}
	f.ByDescription = areDescribedIDs(asked.Options)
	switch f.Kind {
	case sapwood.Predicate:
		f.Answers = []sapwood.Option{{Name: sapwood.Yes}, {Name: sapwood.No}}
		for _, option := range asked.Options {
			f.Answers[f.indexOf(option.Name)] = option
		}
	case sapwood.OneOf:
		slices.SortFunc(f.Answers, func(a, b sapwood.Option) int { return cmp.Compare(f.nameOf(a), f.nameOf(b)) })
	}
	if asked.None != nil {
		f.HasNone = true
		f.Answers = append(f.Answers, sapwood.Option{Description: asked.None.Description, Examples: asked.None.Examples})
	}
	for i := range f.Answers {
		answer := &f.Answers[i]
		answer.Description = oneLine(answer.Description)
		answer.Examples = slices.Compact(slices.Sorted(slices.Values(answer.Examples)))
	}
	return f
}

var identifier = lazily(`(?i)^(\pL|(\pL{0,2}|opt|option|choice|label|level|class|key)[ _-]?\d+|(opt|option|choice)[ _-]\pL)$`)

// areDescribedIDs is true of options such as "a" and "opt_2" that each have a description of their own.
func areDescribedIDs(options []sapwood.Option) bool {
	taken := map[string]bool{"": true}
	for _, option := range options {
		description := oneLine(option.Description)
		if taken[description] || !identifier().MatchString(option.Name) {
			return false
		}
		taken[description] = true
	}
	return true
}

// nameOf returns what the model knows an option by.
func (f form) nameOf(option sapwood.Option) string {
	if f.ByDescription {
		return oneLine(option.Description)
	}
	return option.Name
}

func (f form) indexOf(name string) int {
	return slices.IndexFunc(f.Answers, func(answer sapwood.Option) bool { return answer.Name == name })
}

func (f form) key() string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%#v", f)
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// options is how many answers there are before None.
func (f form) options() int {
	if f.HasNone {
		return len(f.Answers) - 1
	}
	return len(f.Answers)
}

// isRequest reports whether the question is what the person who said the input wants done.
func (f form) isRequest() bool { return f.Kind == sapwood.OneOf && f.Text == "" }
