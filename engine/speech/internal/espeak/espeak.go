// Package espeak turns text into IPA phonemes with espeak-ng. That is GPL, so it
// runs as a subprocess and is never linked.
package espeak

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"unicode"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/disk/cachedir"
	"github.com/sapwood/sapwood/internal/sentence"
)

// Find returns the path of espeak-ng: the system's, or else the set-up's.
func Find() (string, error) {
	if path, err := exec.LookPath("espeak-ng"); err == nil {
		return path, nil
	}
	if cached, err := cachedir.Path("espeak-ng", "espeak-ng"); err == nil {
		if path, err := exec.LookPath(cached); err == nil {
			return path, nil
		}
	}
	return "", errors.New("espeak-ng is not installed")
}

// A Phonemizer is one long-lived espeak-ng. It is safe for concurrent use.
type Phonemizer struct {
	program, voice string

	turn    chan struct{} // held while using the fields below
	process *process      // nil after it died
	closed  bool
}

// Start runs program with one of espeak-ng's voices, such as "en-us".
func Start(ctx context.Context, program, voice string) (*Phonemizer, error) {
	p := &Phonemizer{program: program, voice: voice, turn: make(chan struct{}, 1)}
	if _, err := p.ask(ctx, ""); err != nil {
		return nil, err
	}
	return p, nil
}

var (
	// clauseEnd finds the punctuation that espeak-ng drops and Piper's voices
	// need. A full stop counts only at the end; before that it abbreviates.
	clauseEnd      = regexp.MustCompile(`([,;:!?…،؛؟])[.!?…"'”’»)]*(?:\s+|$)|([，、；：。！？])|([.।])[."'”’»)]*$`)
	piperMarks     = strings.NewReplacer("…", ".", "।", ".", "。", ".", "，", ",", "、", ",", "،", ",", "；", ";", "؛", ";", "：", ":", "！", "!", "？", "?", "؟", "?")
	languageSwitch = regexp.MustCompile(`\([^)]*\)`)
)

// Phonemes returns the phonemes of text, with the punctuation of its clauses.
func (p *Phonemizer) Phonemes(ctx context.Context, text string) (string, error) {
	var clauses []string
	// Splitting also keeps lines under the 1,000 bytes that espeak-ng reads.
	for _, rest := range sentence.Split(strings.Map(inert, text)) {
		for rest != "" {
			end, mark := len(rest), ""
			if at := clauseEnd.FindStringIndex(rest); at != nil {
				end, mark = at[1], piperMarks.Replace(string([]rune(rest[at[0]:at[1]])[0]))
			}
			phonemes, err := p.ask(ctx, rest[:end])
			if err != nil {
				return "", err
			}
			if words := strings.Fields(languageSwitch.ReplaceAllString(phonemes, "")); len(words) > 0 {
				clauses = append(clauses, strings.Join(words, " ")+mark)
			}
			rest = rest[end:]
		}
	}
	return strings.Join(clauses, " "), nil
}

// inert replaces what espeak-ng would take as a command: [[ opens raw phonemes,
// even with a soft hyphen inside it, and control characters change settings.
// SSML is off unless asked for.
func inert(r rune) rune {
	switch {
	case r == '[':
		return '('
	case r == ']':
		return ')'
	case r == '\u200c': // part of Persian spelling
		return r
	case unicode.Is(unicode.Cf, r):
		return -1
	case !unicode.IsPrint(r), r == unicode.ReplacementChar:
		return ' '
	}
	return r
}

// ask gives a process that has died one successor.
func (p *Phonemizer) ask(ctx context.Context, line string) (string, error) {
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	if p.closed {
		return "", sapwood.ErrClosed
	}
	var err error
	for attempt := 0; attempt < 2 && ctx.Err() == nil; attempt++ {
		if p.process == nil {
			p.process, err = startProcess(ctx, p.program, p.voice)
			if err != nil {
				p.process = nil
				break
			}
		}
		var phonemes string
		if phonemes, err = p.process.ask(ctx, line); err == nil {
			return phonemes, nil
		}
		p.process = nil
	}
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	return "", fmt.Errorf("run espeak-ng with its voice %q: %w", p.voice, err)
}

// Close ends the process.
func (p *Phonemizer) Close() {
	p.turn <- struct{}{}
	defer func() { <-p.turn }()
	if p.process != nil {
		p.process.stop()
	}
	p.process, p.closed = nil, true
}
