package spoken

import "strings"

// currencies holds each sign's unit and hundredth, singular then plural.
var currencies = map[string][4]string{
	"$": {"dollar", "dollars", "cent", "cents"},
	"€": {"euro", "euros", "cent", "cents"},
	"£": {"pound", "pounds", "penny", "pence"},
	"₹": {"rupee", "rupees", "paisa", "paise"},
	"¥": {"yen", "yen", "sen", "sen"},
}

var (
	moneyRange = compile(`([$€£₹¥])(` + number + `) to (` + number + `)( ?(?:thousand|million|billion|trillion)\b|[kKmMB]\b)?`)
	// decimalComma finds "€3,50" and "€1.234,56". A comma between thousands has three digits after it.
	decimalComma = compile(`([$€£₹¥]\d+(?:\.\d{3})*),(\d\d)([^\d,]|$)`)
	money        = compile(`([$€£₹¥])(\d+(?:,\d{3})*|\B)(?:\.(\d+))?(?:\s?(thousand|million|billion|trillion)\b|(k|K|m|M|mn|bn|B|T|tn)\b)?`)
	magnitudes   = map[string]string{"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion", "t": "trillion", "tn": "trillion"}
)

func sayPrices(text string) string {
	text = rewrite(decimalComma, text, func(m match) string {
		return strings.ReplaceAll(m.groups[1], ".", ",") + "." + m.groups[2] + m.groups[3]
	})
	return rewrite(money, rewrite(moneyRange, text, completeRange), sayMoney)
}

// completeRange gives both ends of "$5 to 10 million" the sign and the magnitude.
// "Give $5 to 10 people" and "$500 to 2 million" are no such range.
func completeRange(m match) string {
	sign, low, high, magnitude := m.groups[1], m.groups[2], m.groups[3], m.groups[4]
	countsOtherThings := strings.HasPrefix(m.after, "%") || !phraseEnds.MatchString(m.after)
	if value(low) >= value(high) || magnitude == "" && countsOtherThings {
		return m.groups[0]
	}
	return sign + low + magnitude + " to " + sign + high + magnitude
}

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
