package grammar

import "strings"

// A format is the strings that are written for a name. They are the usual ones, and not all
// that its standard allows: a time has no leap second, and an address no quotes.
type format struct {
	pattern string
	most    int // characters, or zero if the pattern says all
}

const (
	year     = `(\d{3}[1-9]|\d\d[1-9]0|\d[1-9]00|[1-9]000)`
	fourth   = `(0[48]|[2468][048]|[13579][26])` // the multiples of 4 from 04 to 96
	leapYear = `(\d\d` + fourth + `|` + fourth + `00)`
	monthDay = `((0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31)`
	date     = `(` + year + `-` + monthDay + `|` + leapYear + `-02-29)`
	clock    = `([01]\d|2[0-3]):[0-5]\d`
	dayTime  = clock + `:[0-5]\d(\.\d{1,6})?(Z|[+-]` + clock + `)`

	// RFC 3339 skips no unit between two others.
	durationDate = `(\d{1,4}Y(\d{1,4}M(\d{1,6}D)?)?|\d{1,4}M(\d{1,6}D)?|\d{1,6}D)`
	durationTime = `T(\d{1,6}H(\d{1,6}M(\d{1,6}S)?)?|\d{1,6}M(\d{1,6}S)?|\d{1,6}S)`

	label   = `[A-Za-z0-9](-?[A-Za-z0-9]){0,30}`
	domain  = `(` + label + `\.)+[A-Za-z]{2,24}`
	host    = `(` + label + `\.)*[A-Za-z](-?[A-Za-z0-9]){0,30}`
	octet   = `(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)`
	ipv4    = octet + `(\.` + octet + `){3}`
	port    = `([1-9]\d{0,3}|[1-5]\d{4}|6[0-4]\d{3})`
	hex     = `[0-9a-fA-F]`
	hexPair = hex + `{1,4}`
	urlChar = `([\w.~!$&'()*+,;=:@/?-]|%` + hex + hex + `)`
	uri     = `[a-z][a-z0-9+.-]{0,15}://(` + host + `|` + ipv4 + `)(:` + port + `)?([/?]` + urlChar + `*)?(#` + urlChar + `*)?`
)

var formats = map[string]format{
	"date":      {pattern: date},
	"time":      {pattern: dayTime},
	"date-time": {pattern: date + "T" + dayTime},
	"duration":  {pattern: `P(` + durationDate + `(` + durationTime + `)?|` + durationTime + `|\d{1,4}W)`},
	"email":     {pattern: `[\w%+-](\.?[\w%+-]){0,31}@` + domain, most: 254},
	"hostname":  {pattern: host, most: 253},
	"ipv4":      {pattern: ipv4},
	"ipv6":      {pattern: ipv6()},
	"uri":       {pattern: uri, most: 2000},
	"uuid":      {pattern: hex + `{8}(-` + hex + `{4}){3}-` + hex + `{12}`},
	"uuid4":     {pattern: hex + `{8}-` + hex + `{4}-4` + hex + `{3}-[89abAB]` + hex + `{3}-` + hex + `{12}`}, // Pydantic's
}

// ipv6 is eight groups, or fewer with :: somewhere among them.
func ipv6() string {
	forms := []string{hexPair + strings.Repeat(":"+hexPair, 7)}
	after := ""
	for before := 7; before >= 0; before-- {
		forms = append(forms, strings.TrimSuffix(strings.Repeat(hexPair+":", before), ":")+"::"+after)
		if after == "" {
			after = "(" + hexPair + ")?"
		} else {
			after = "(" + hexPair + "(:" + after[1:] + ")?"
		}
	}
	return strings.Join(forms, "|")
}
