// Package transcript works on what was said. It tells words from the rest of what a
// recogniser writes, and summarises a conversation.
package transcript

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	// noiseLabel matches what subtitles, on which recognisers are trained, put for a sound.
	noiseLabel = regexp.MustCompile(`\[[^\]]*(\]|$)|\([^)]*(\)|$)|（[^）]*）|\*[^*]*\*|[♪♫][^♪♫]*[♪♫]`)
	assent     = regexp.MustCompile(`(?i)\bm+-h+m+\b`)
	hesitation = regexp.MustCompile(`(?i)\b(u+h+|u+m+|h+m+|m+m+|ahem|ugh)\b`)
)

// Words returns a transcript without its labels for sounds, or "" if it has no words.
func Words(transcript string) string {
	text := strings.Join(strings.Fields(noiseLabel.ReplaceAllString(transcript, " ")), " ")
	if !strings.ContainsFunc(hesitation.ReplaceAllString(assent.ReplaceAllString(text, "yes"), ""), func(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) }) {
		return ""
	}
	return text
}
