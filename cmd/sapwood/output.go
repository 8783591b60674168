package main

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"unicode"

	"github.com/sapwood/sapwood"
)

// stdout takes every result. A write that fails, as on a full disk, stops the command and fails it.
var stdout = &checkedWriter{to: os.Stdout, stop: func() {}}

// A checkedWriter remembers the first write that failed.
type checkedWriter struct {
	to      io.Writer
	stop    func()
	failure atomic.Pointer[error]
}

func (w *checkedWriter) Write(data []byte) (int, error) {
	written, err := w.to.Write(data)
	if err != nil && w.failure.CompareAndSwap(nil, &err) {
		w.stop()
	}
	return written, err
}

func (w *checkedWriter) err() error {
	if failure := w.failure.Load(); failure != nil {
		return *failure
	}
	return nil
}

func printJSON(value any) error {
	encoder := json.NewEncoder(stdout)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printJSONLine(value any) error {
	encoder := json.NewEncoder(stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

type jsonToken struct {
	ID      int     `json:"id"`
	Text    string  `json:"text"`
	LogProb float64 `json:"logprob"`
}

func jsonTokens(tokens []sapwood.Token) (out []jsonToken) {
	for _, t := range tokens {
		out = append(out, jsonToken(t))
	}
	return out
}

// printable keeps a model's text from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return -1
		}
		return r
	}, text)
}
