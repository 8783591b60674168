// Package intents reads the file of "sapwood classify --intents", for [dialog.NewClassifier].
// It is YAML or JSON, and maps each intent's name to its examples:
//
//	weather: [how hot is it?, will it rain?]
//	play music:
//	  - put on some jazz
//	  - "play track #12"
//
// [questions.Read] reads the same file as a question.
package intents

import (
	"fmt"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/labelled/questions"
	"github.com/sapwood/sapwood/tree/dialog"
)

// Unhandled is the label of a text that has no intent. No intent may have it as its name.
const Unhandled = "unhandled"

// Read returns a file's intents, in order. Of a questions file with one choice, it returns the
// options' names and examples.
func Read(path string) (intents []dialog.Intent, _ error) {
	read, err := questions.Read(path)
	if err != nil {
		return nil, err
	}
	if len(read) != 1 || read[0].Kind != sapwood.OneOf {
		return nil, fmt.Errorf("read %s: it must have intents, or one question with options", path)
	}
	for _, option := range read[0].Options {
		intents = append(intents, dialog.Intent{Name: option.Name, Examples: option.Examples})
	}
	return intents, nil
}
