package spoken

import (
	"regexp"
	"strings"
)

// A unit is its name for one, and for any other number.
type unit struct{ one, many string }

func regular(name string) unit { return unit{name, name + "s"} }

var prefixes = map[rune]string{'n': "nano", 'µ': "micro", 'μ': "micro", 'm': "milli", 'c': "centi", 'd': "deci", 'h': "hecto", 'k': "kilo", 'K': "kilo", 'M': "mega", 'G': "giga", 'T': "tera"}

// units has each unit by its symbol. Only the prefixes in use are allowed, or "2 TV"
// would be teravolts.
var units = func() map[string]unit {
	all := map[string]unit{}
	for _, base := range []struct {
		symbols, prefixes string
		unit
	}{
		{"m", "nµμmck", regular("metre")}, {"g", "µμmk", regular("gram")}, {"s", "nµμm", regular("second")}, {"L l", "µμmcd", regular("litre")},
		{"V", "mk", regular("volt")}, {"A", "µμm", regular("amp")}, {"W", "mkMG", regular("watt")}, {"Ω", "mkM", regular("ohm")},
		{"Wh", "kKMGT", regular("watt hour")}, {"Ah", "m", regular("amp hour")}, {"J", "kM", regular("joule")}, {"cal", "k", regular("calorie")},
		{"N", "k", regular("newton")}, {"Nm N·m", "", regular("newton metre")}, {"Pa", "hkM", regular("pascal")}, {"bar", "m", unit{"bar", "bar"}},
		{"Hz", "kMG", unit{"hertz", "hertz"}}, {"B", "kKMGT", regular("byte")}, {"bit", "kMG", regular("bit")},
		{"bps", "kKMG", unit{"bit per second", "bits per second"}}, {"mol", "m", regular("mole")}, {"dB", "", regular("decibel")},
		{"KiB", "", regular("kibibyte")}, {"MiB", "", regular("mebibyte")}, {"GiB", "", regular("gibibyte")},
		{"µF μF uF", "", regular("microfarad")}, {"mcg", "", regular("microgram")}, {"t", "", regular("tonne")}, {"ha", "", regular("hectare")},
		{"VAC", "", unit{"volt AC", "volts AC"}}, {"VDC", "", unit{"volt DC", "volts DC"}}, {"kwh", "", regular("kilowatt hour")},
		{"sec secs", "", regular("second")}, {"min mins", "", regular("minute")}, {"h hr hrs", "", regular("hour")},
		{"wk wks", "", regular("week")}, {"mo", "", regular("month")}, {"yr yrs", "", regular("year")},
		{"in", "", unit{"inch", "inches"}}, {"ft", "", unit{"foot", "feet"}}, {"yd yds", "", regular("yard")}, {"mi", "", regular("mile")},
		{"oz", "", regular("ounce")}, {"lb lbs", "", regular("pound")}, {"gal", "", regular("gallon")}, {"qt", "", regular("quart")},
		{"tsp", "", regular("teaspoon")}, {"tbsp Tbsp", "", regular("tablespoon")}, {"kgs Kg", "", regular("kilogram")},
		{"mph", "", unit{"mile per hour", "miles per hour"}}, {"kph kmh", "", unit{"kilometre per hour", "kilometres per hour"}},
		{"rpm RPM", "", unit{"revolution per minute", "revolutions per minute"}}, {"bpm", "", unit{"beat per minute", "beats per minute"}},
		{"fps", "", unit{"frame per second", "frames per second"}}, {"ppm", "", unit{"part per million", "parts per million"}},
		{"psi", "", unit{"pound per square inch", "pounds per square inch"}}, {"mmHg", "", unit{"millimetre of mercury", "millimetres of mercury"}},
		{"hp", "", unit{"horsepower", "horsepower"}}, {"kn", "", regular("knot")}, {"rad", "", regular("radian")}, {"deg °", "", regular("degree")},
		{"lm", "", regular("lumen")}, {"lx", "", unit{"lux", "lux"}}, {"px", "", regular("pixel")},
		{"°C", "", unit{"degree Celsius", "degrees Celsius"}}, {"°F", "", unit{"degree Fahrenheit", "degrees Fahrenheit"}},
	} {
		for symbol := range strings.FieldsSeq(base.symbols) {
			all[symbol] = base.unit
			for _, letter := range base.prefixes {
				all[string(letter)+symbol] = unit{prefixes[letter] + base.one, prefixes[letter] + base.many}
			}
		}
	}
	return all
}()

const symbol = `(°?\pL+(?:·m)?|°)(\^?[23²³])?`

var (
	measure = regexp.MustCompile(`(` + number + `(?:/\d+)?)([ -]?)(sq\.? |fl\.? )?` + symbol + `(?:/` + symbol + `)?(\. \p{Ll})?`)
	// bareUnit finds the symbols that are nothing else, even with no digits before them.
	bareUnit = regexp.MustCompile(`\b(?:km/h|m/s|km|cm|kg|kWh|kW|mAh|mph|[kMG]?Hz)\b|°[CF]\b`)
	// perUnit finds the rest of "5 dollars/kg" and "3 times/day".
	perUnit = regexp.MustCompile(`(\d(?: ?[\pL%]+){0,2}) ?/ ?(h|hr|s|sec|min|wk|mo|yr|kg|lb|km|L|kWh|second|minute|hour|day|night|week|month|year|person)\b`)
	height  = []rule{
		replace(`\b(\d)['′’] ?(\d\d?)["″”]`, "$1 ft ${2}in"),
		replace(`(\d)′`, "$1 ft"),
		replace(`(\d)″`, "${1}in"),
		replace(`[°º] ?([CF])\b`, "°$1"),
	}

	inCode       = regexp.MustCompile(`[\pL\d_]$`)
	wordGoesOn   = regexp.MustCompile(`^(?:[\d_]|[-'’.&]\pL)`) // "3 T-shirts", "5 A.M."
	decadeBefore = after(`the|his|her|their|my|your|early|late|mid-?`)
	inchesAfter  = before(`long|wide|tall|high|deep|thick|by`)
	wholePart    = regexp.MustCompile(`\d[ -]$`)
	article      = after(`a|an`)
)

func sayUnits(text string) string {
	text = rewrite(measure, apply(height, text), sayMeasure)
	text = rewrite(perUnit, text, func(m match) string { return m.groups[1] + per(m.groups[2], "") })
	return rewrite(bareUnit, text, func(m match) string {
		top, bottom, _ := strings.Cut(m.groups[0], "/")
		return " " + units[top].many + per(bottom, "")
	})
}

func sayMeasure(m match) string {
	amount, gap, kind, symbol, power := m.groups[1], m.groups[2], m.groups[3], m.groups[4], m.groups[5]
	perSymbol, perPower, abbreviated := m.groups[6], m.groups[7], m.groups[8]
	unit, known := units[symbol]
	if !known || !isMeasure(m) {
		return m.groups[0]
	}
	name := unit.many
	underOne := strings.Contains(amount, "/") && !wholePart.MatchString(m.before)
	if amount == "1" || underOne || gap == "-" || article.MatchString(m.before) {
		name = unit.one
	}
	switch {
	case strings.HasPrefix(kind, "fl"):
		name = "fluid " + name
	case kind != "", strings.ContainsAny(power, "2²"):
		name = "square " + name
	case power != "":
		name = "cubic " + name
	}
	return amount + " " + name + per(perSymbol, perPower) + strings.TrimPrefix(abbreviated, ".")
}

// isMeasure reports whether a number and a unit's symbol are not something else.
func isMeasure(m match) bool {
	amount, gap, symbol := m.groups[1], m.groups[2], m.groups[4]
	abbreviated := m.groups[8] != ""
	switch {
	case inCode.MatchString(m.before), !abbreviated && wordGoesOn.MatchString(m.after) && gap != "-":
		return false
	case symbol == "in": // mostly a preposition
		return gap == "" || abbreviated || m.groups[3]+m.groups[5] != "" || inchesAfter.MatchString(m.after)
	case symbol == "s" && gap == "" && strings.HasSuffix(amount, "0"): // "the 90s"
		return len(amount) != 4 && !decadeBefore.MatchString(m.before) && !strings.HasSuffix(m.before, "'")
	case symbol == "B": // mostly billions, or a flat
		return false
	}
	return len(symbol) > 1 || !label.MatchString(m.before) // "seat 12A"
}

// per returns the words for what a unit is divided by, if anything.
func per(symbol, power string) string {
	if symbol == "" {
		return ""
	}
	name := symbol
	if unit, known := units[symbol]; known {
		name = unit.one
	}
	switch {
	case power == "":
	case symbol == "s":
		name += " squared"
	case strings.ContainsAny(power, "2²"):
		name = "square " + name
	default:
		name = "cubic " + name
	}
	return " per " + name
}
