package api

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// A manual is the words in the code of the docs and the examples.
type manual map[string]bool

// contributorsPage shows internal names. They promise nothing, even if a public name is spelt the same.
const contributorsPage = "docs/changing.md"

var (
	markdownCode = regexp.MustCompile("(?s)```.*?```|``.*?``|`[^`]*`")
	codeWord     = regexp.MustCompile(`\B--?\w[\w-]*|\w+`)
	pages        = regexp.MustCompile(`^(README|docs/\w+)\.md$`)
	examples     = regexp.MustCompile(`^examples/.*\.(go|xml)$|example_test\.go$`)
)

func readManual(t *testing.T) manual {
	t.Helper()
	words := manual{}
	module := os.DirFS("..")
	err := fs.WalkDir(module, ".", func(path string, _ fs.DirEntry, err error) error {
		isPage := pages.MatchString(path) && path != contributorsPage
		isTestOfExample := strings.HasPrefix(path, "examples/") && strings.HasSuffix(path, "_test.go")
		if err != nil || isTestOfExample || !isPage && !examples.MatchString(path) {
			return err
		}
		data, err := fs.ReadFile(module, path)
		code := string(data)
		if isPage {
			code = strings.Join(markdownCode.FindAllString(code, -1), " ")
		}
		for _, word := range codeWord.FindAllString(code, -1) {
			words[word] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return words
}

// shows reports whether the manual has every part of a name, such as a type and its field.
func (m manual) shows(parts ...string) bool {
	for _, part := range parts {
		if !m[part] {
			return false
		}
	}
	return true
}
