package spoken

const (
	host    = `([\pL\pN.-]*[\pL\pN])`
	urlTail = `(?:[:/?#][!-{}~]*[\w/=&%#~+-])?/?` // in ASCII, since some scripts go on with no space
)

var structure = []rule{
	replace(`\x1b\[[0-9;]*[A-Za-z]`, ""),                                             // terminal colours
	replace(`!?\[([^\]]*)\]\([^\s)]*(?:[/#:]|\.\pL)[^\s)]*(?:\s+"[^"]*")?\)+`, "$1"), // links and images
	replace(`(?i)\b(?:https?|ftp)://(?:[^\s/@]+@)?(?:www\.)?`+host+urlTail, "$1"),
	replace(`</?(?:s|del|strike)>`, "~~"),
	replace(`</?(?:[abiup]|(?i:br|hr|em|strong|code|pre|span|div|ul|ol|li|h[1-6]))(?:\s+\w+=[^<>]*)?\s*/?>`, " "),
	replace(`<!--|-->$|</\pL[\w-]*>`, " "),
	replace(`<\|?(\pL[\w.@+-]*[\pL\pN]|\pL)\|?/?>(\D|$)`, " $1 $2"), // <Enter> is a word, and no comparison
	replace(`(^|\s)<(\pL[^<>]*[\pL\pN"'/])>(\PN|$)`, "$1$2$3"),      // as is <your name>
	replace(`^>+\s+(\D|\d{1,3}[.)]\s)|^>+$`, "$1"),                  // quotes; "> 5" compares
	replace(`^(?:#{1,6}\s+|[-+*•]\s+)+`, ""),                        // headings and bullets
	replace(`^\[[xX]\]\s`, "✅ "),                                    // task boxes
	replace(`^\[ \]\s`, "☐ "),
	replace(`^[*_]*(\d{1,3})[.)][*_]*\s+`, "$1, "), // list numbers
	replace(`^[-=*_|:\s]+$`, ""),                   // rules, also a table's
	replace(`\[\^\d+\]`, ""),                       // footnotes
	replace(`(^|\s)[:;]-?[()DP](\s|$)`, " "),       // smileys
}

var latex = []rule{
	replace(`\\[()\[\]]|\$\$|\\(?:left|right)\b`, ""),
	replace(`\$([^$\d\s][^$]*[^$\s]|\d[^$]*[\\^=][^$]*[^$\s]|\pL)\$(\D|$)`, "$1$2"), // and not "$5 or 6$"
	replace(`\\(?:text|mathrm|mathbf|boxed)\{([^{}]*)\}`, "$1"),
	replace(`\\d?frac\{([^{}]*)\}\{([^{}]*)\}`, " $1/$2"),
	replace(`\^\{([^{}]*)\}`, "^$1"),
	replace(`\\(?:times|cdot)\b`, "×"),
	replace(`\\div\b`, "÷"),
	replace(`\\pm\b`, "±"),
	replace(`\\leq?\b`, "≤"),
	replace(`\\geq?\b`, "≥"),
	replace(`\\neq?\b`, "≠"),
	replace(`\\approx\b`, "≈"),
	replace(`\\sqrt\b`, "√"),
}

var product = replace(`([\d)])\*([\d(])`, "$1 × $2")

var stars = []rule{
	replace(`(\d)\*\*(-?\d)|(\d) \*\* (-?\d)`, "$1$3^$2$4"),
	replace(`([^:]) \* `, "$1 × "),
	product, product, // twice, for the middle of "2*3*4"
	replace("[*`]+|~~+", ""),
}

var struckOut = compile(`~~([^~]+)~~`)

// withoutMarkup leaves the words of Markdown, HTML and LaTeX.
func withoutMarkup(text string, words *vocabulary) string {
	text = nameKeys(apply(latex, apply(structure, text)))
	text = struckOut.compiled().ReplaceAllString(text, ", "+words.struckOut+": $1, ")
	return apply(stars, text)
}
