package spoken

import (
	"slices"
	"strings"
)

// A block is the lines since a mark that may open one. They are dropped only when the
// closing mark comes, so a stray mark delays the text after it and loses none.
type block struct {
	open bool
	held []Line
}

// pass returns the line, unless it is held.
func (b *block) pass(line Line) []Line {
	if !b.open {
		return []Line{line}
	}
	b.held = append(b.held, line)
	return nil
}

// release gives up on the closing mark, and returns the lines to be said after all.
func (b *block) release() []Line {
	held := b.held
	*b = block{}
	return held
}

func (b *block) drop() { *b = block{} }

// A reasoningFilter drops a model's thinking.
type reasoningFilter struct{ block }

var (
	reasoningTag = compile(`<(/?)(?i:think|thinking|thought|reasoning)>|\[(/?)THINK\]`)
	endsInWord   = compile(`\pL $`)
	endsMention  = compile(`^(?:[.,;:!?)]| (?:tags?|blocks?|tokens?|and|or)\b)`)
)

// add returns a line's parts, of which only the last has its End.
func (f *reasoningFilter) add(line Line) (ready []Line) {
	start := 0
	for _, at := range reasoningTag.compiled().FindAllStringIndex(line.Text, -1) {
		closes := line.Text[at[0]+1] == '/'
		endsBlock := closes && f.open
		if !endsBlock && isMention(line.Text[:at[0]], line.Text[at[1]:]) {
			continue
		}
		if part := line.Text[start:at[0]]; strings.TrimSpace(part) != "" {
			ready = append(ready, f.pass(Line{Text: part})...)
		}
		start = at[1]
		if closes {
			f.drop()
			continue
		}
		ready = append(ready, f.release()...) // blocks do not nest, so an earlier tag was stray
		f.open = true
	}
	return append(ready, f.pass(Line{line.Text[start:], line.End})...)
}

// isMention reports whether a tag between these texts is being talked about, as in
// "the <think> tag".
func isMention(before, after string) bool {
	quoted := strings.HasSuffix(before, "`") && strings.HasPrefix(after, "`")
	return quoted || endsInWord.MatchString(before) && endsMention.MatchString(after)
}

// A codeFilter drops fenced code, which is of no use to a listener. Models also fence
// answers and warnings, and two stray fences look like a block, so plain words are kept.
type codeFilter struct {
	block
	fence, language string // that opened the block
}

var (
	// A fence opens a block only at the end of a line, or before the code's language.
	openingFence  = compile("^(.*?)(```+|~~~+)( ?[a-zA-Z][\\w+#-]*)?$")
	closingFence  = compile("^(```+|~~~+)( .*)?$")
	plainLanguage = compile(`^(?i:|text|txt|plain|plaintext|markdown|md)$`)
	codeSigns     = compile(`[{}=_\\]|\w[(\[]|;$|^[$#] |\s--?\pL|</|&&`)
)

func (f *codeFilter) add(lines []Line) (ready []Line) {
	for _, line := range lines {
		line.Text = strings.TrimSpace(line.Text)
		closing := closingFence.compiled().FindStringSubmatch(line.Text)
		prose, fence, language := findOpening(line.Text)
		switch {
		case f.open && closing != nil && strings.HasPrefix(closing[1], f.fence):
			ready = append(ready, f.close()...)
			ready = append(ready, Line{closing[2], line.End})
		case fence != "" && (!f.open || fence == f.fence && language != ""):
			ready = append(ready, f.release()...) // blocks do not nest, so an earlier fence was stray
			ready = append(ready, Line{Text: prose})
			f.open, f.fence, f.language = true, fence, strings.TrimSpace(language)
			f.pass(Line{language, line.End})
		default:
			ready = append(ready, f.pass(line)...)
		}
	}
	return ready
}

// close ends the block, and returns its lines unless they are code.
func (f *codeFilter) close() []Line {
	lines := f.release()[1:] // after the language's name
	hasSigns := slices.ContainsFunc(lines, func(line Line) bool { return codeSigns.MatchString(line.Text) })
	if hasSigns || !plainLanguage.MatchString(f.language) {
		return nil
	}
	return lines
}

// findOpening returns no fence for one that is a part of a sentence, or that closes
// code within the line.
func findOpening(text string) (prose, fence, language string) {
	parts := openingFence.compiled().FindStringSubmatch(text)
	if parts == nil || strings.Contains(parts[1], parts[2][:3]) {
		return "", "", ""
	}
	prose, fence, language = strings.TrimSpace(parts[1]), parts[2], parts[3]
	introduced := prose == "" || strings.HasSuffix(prose, ":")
	if !introduced && (language == "" || language[0] == ' ') {
		return "", "", ""
	}
	return prose, fence, language
}
