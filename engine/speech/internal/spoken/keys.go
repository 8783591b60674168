package spoken

import "strings"

// Stars, hashes and underscores are mostly markup. They are named where they are keys
// to press, or a part of something to type.

var (
	aboutKeys = compile(`(?i)\b(?:press|dial|tap|hit|push|enter|type|key|button|symbol|sign|character)(?:e?s|e?d|ing)?\b`)
	// keys finds "#", "*67" and "1234#". In "#1" the mark means "number".
	keys           = compile("(^|[\\s\"“'‘(`])(\\*[\\d#]*|#|#?\\d+#)([\\s\"”'’)`.,;:!?]|$)")
	boldKey        = compile(`\*\*(#|\*\d+|\d+#)\*\*`)
	closesEmphasis = compile(`^[^*]*[^\s*]\*`)
	spelling       = compile(`((?i:password|passcode|username)(?: is|:) [*_]*)([^\s*_]\S*[^\s*_.,;!?])|()(\b[\w.+-]+@\pL)`)
	keyNames       = strings.NewReplacer("*", " star ", "#", " hash ", "_", " underscore ")
)

func nameKeys(text string) string {
	text = rewrite(spelling, text, func(m match) string {
		return m.groups[1] + keyNames.Replace(m.groups[2]+m.groups[4])
	})
	if !aboutKeys.MatchString(text) {
		return text
	}
	return rewrite(keys, boldKey.compiled().ReplaceAllString(text, "$1"), func(m match) string {
		key := m.groups[2]
		isProduct := key == "*" && endsNumber.MatchString(m.before) && isNumber.MatchString(m.after)
		isEmphasis := len(key) > 1 && key[0] == '*' && closesEmphasis.MatchString(m.after)
		if isProduct || isEmphasis {
			return m.groups[0]
		}
		return m.groups[1] + keyNames.Replace(key) + m.groups[3]
	})
}
