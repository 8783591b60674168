package spoken

import (
	"regexp"
	"strings"
)

// currencies holds each sign's unit and hundredth, singular then plural.
var currencies = map[string][4]string{
	"$": {"dollar", "dollars", "cent", "cents"},
	"€": {"euro", "euros", "cent", "cents"},
	"£": {"pound", "pounds", "penny", "pence"},
	"₹": {"rupee", "rupees", "paisa", "paise"},
	"¥": {"yen", "yen", "sen", "sen"},
}

var (
	moneyRange = []rule{replace(`([$€£₹¥])(`+number+`) to (`+number+`)( ?(?:thousand|million|billion|trillion)\b|[kKmMB]\b)?`, "$1$2$4 to $1$3$4")}
	money      = regexp.MustCompile(`([$€£₹¥])(\d+(?:,\d{3})*|\B)(?:\.(\d+))?(?:\s?(thousand|million|billion|trillion)\b|(k|K|m|M|bn|B)\b)?`)
	magnitudes = map[string]string{"k": "thousand", "m": "million", "b": "billion", "bn": "billion"}
)

func sayMoney(m match) string {
	groups := m.groups
	names, whole, fraction := currencies[groups[1]], groups[2], groups[3]
	magnitude := groups[4] + magnitudes[strings.ToLower(groups[5])]
	if whole == "" && fraction == "" {
		return groups[0]
	}
	if magnitude != "" || len(fraction) > 2 {
		number := strings.TrimSuffix(whole+"."+fraction, ".")
		return " " + number + " " + magnitude + " " + names[1]
	}
	cents := strings.TrimLeft((fraction + "00")[:2], "0")
	var words string
	if cents == "" || strings.Trim(whole, "0") != "" {
		words = count(whole, names[0], names[1])
	}
	if cents != "" {
		words += count(cents, names[2], names[3])
	}
	return words
}

func count(number, singular, plural string) string {
	if number == "1" {
		return " 1 " + singular
	}
	return " " + number + " " + plural
}
