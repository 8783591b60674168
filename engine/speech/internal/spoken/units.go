package spoken

import "strings"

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
		{"mph MPH", "", unit{"mile per hour", "miles per hour"}}, {"kph kmh kmph KPH", "", unit{"kilometre per hour", "kilometres per hour"}},
		{"rpm RPM", "", unit{"revolution per minute", "revolutions per minute"}}, {"bpm", "", unit{"beat per minute", "beats per minute"}},
		{"fps", "", unit{"frame per second", "frames per second"}}, {"ppm", "", unit{"part per million", "parts per million"}},
		{"psi", "", unit{"pound per square inch", "pounds per square inch"}}, {"mmHg", "", unit{"millimetre of mercury", "millimetres of mercury"}},
		{"hp", "", unit{"horsepower", "horsepower"}}, {"kn", "", regular("knot")}, {"rad", "", regular("radian")}, {"deg °", "", regular("degree")},
		{"lm", "", regular("lumen")}, {"lx", "", unit{"lux", "lux"}}, {"px", "", regular("pixel")},
		{"KM Km", "", regular("kilometre")}, {"KG", "", regular("kilogram")}, {"KW", "", regular("kilowatt")}, {"cc", "", regular("cubic centimetre")},
		{"kb Kb", "", regular("kilobit")}, {"Mb", "", regular("megabit")}, {"Gb", "", regular("gigabit")}, {"IU", "", regular("international unit")},
		{"mpg", "", unit{"mile per gallon", "miles per gallon"}}, {"kVA", "", regular("kilovolt amp")},
		{"°N", "", unit{"degree north", "degrees north"}}, {"°S", "", unit{"degree south", "degrees south"}},
		{"°E", "", unit{"degree east", "degrees east"}}, {"°W", "", unit{"degree west", "degrees west"}},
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
	measure = compile(`(` + number + `(?:/\d+)?)([ -]?)(sq\.? |fl\.? )?` + symbol + `(?:/` + symbol + `)?(\. \p{Ll})?`)
	// bareUnit finds the symbols that are nothing else, even with no digits before them.
	bareUnit = compile(`\b[ck]?m[²³]|\b(?:km/h|m/s|km|cm|kg|mg|ml|mL|kWh|kW|mAh|mph|[kMG]?Hz)\b|°[CF]\b`)
	// perUnit finds the rest of "5 dollars/kg" and "3 times/day".
	perUnit = compile(`(\d(?: ?[\pL%]+){0,4}) ?/ ?(100 kilometres|h|hr|s|sec|min|wk|mo|yr|kg|lb|km|L|kWh|second|minute|hour|day|night|week|month|year|person)\b`)
	// usualForms writes measures with the symbols that units has.
	usualForms = []rule{
		replace(`\b(\d)['′’] ?(\d\d?)["″”]`, "$1 ft ${2}in"),
		replace(`(\d)′`, "$1 ft"),
		replace(`(\d)″`, "${1}in"),
		replace(`(\b(?i:an?) [\d./]+)["”]( \p{Ll})|(\d)["”]( (?:long|wide|tall|high|deep|thick)\b)`, "$1${3}in$2$4"), // and not the end of a quotation
		replace(`[°º] ?([CF])\b`, "°$1"),
		replace(`\b(\d+) ?h ?(\d+) ?m ?(\d+) ?s\b`, "$1 h $2 min $3 s"),
		replace(`\b(\d+) ?h ?(\d+) ?m\b`, "$1 h $2 min"),
		replace(`\b(\d+)m ?(\d+)s\b`, "$1 min $2 s"),
		replace(`(\b(?i:wait(?:ed)?|last(?:s|ed))(?: for)? \d+)m\b|(\b\d+)m( (?:ago|late|later))\b`, "$1$2 min$3"),
		replace(`(\d)[mM]( (?:people|users|views|visitors|customers|residents|copies|dollars|euros|pounds))\b`, "$1 million$2"),
	}

	wholePart = compile(`\d[ -]$`)
	article   = after(`a|an`)
)

func sayUnits(text string) string {
	text = rewrite(measure, apply(usualForms, text), sayMeasure)
	text = rewrite(perUnit, text, func(m match) string { return m.groups[1] + per(m.groups[2], "") })
	return rewrite(bareUnit, text, func(m match) string {
		top, bottom, _ := strings.Cut(m.groups[0], "/")
		symbol := strings.TrimRight(top, "²³")
		return " " + raised(units[symbol].many, top[len(symbol):]) + per(bottom, "")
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
	underOne := strings.Contains(amount, "/") && value(amount) < 1 && !wholePart.MatchString(m.before)
	if amount == "1" || underOne || gap == "-" || article.MatchString(m.before) {
		name = unit.one
	}
	switch {
	case strings.HasPrefix(kind, "fl"):
		name = "fluid " + name
	case kind != "":
		name = "square " + name
	default:
		name = raised(name, power)
	}
	return amount + " " + name + per(perSymbol, perPower) + strings.TrimPrefix(abbreviated, ".")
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
	if symbol == "s" && power != "" {
		return " per second squared"
	}
	return " per " + raised(name, power)
}

// raised names a unit with its power, which is 2, 3 or empty.
func raised(name, power string) string {
	switch {
	case power == "":
		return name
	case strings.ContainsAny(power, "2²"):
		return "square " + name
	}
	return "cubic " + name
}
