package template

import (
	"regexp"
	"time"
)

var (
	directive = regexp.MustCompile(`%-?.`)
	layouts   = map[string]string{
		"%Y": "2006", "%y": "06", "%m": "01", "%-m": "1", "%B": "January", "%b": "Jan", "%d": "02", "%-d": "2",
		"%e": "_2", "%j": "002", "%A": "Monday", "%a": "Mon", "%H": "15", "%I": "03", "%-I": "3", "%M": "04",
		"%S": "05", "%p": "PM", "%F": time.DateOnly, "%T": time.TimeOnly, "%%": "%",
		"%Z": "", "%z": "", // transformers' clock has no zone
	}
)

func strftime(format string, now time.Time) string {
	return directive.ReplaceAllStringFunc(format, func(found string) string {
		if layout, known := layouts[found]; known {
			return now.Format(layout)
		}
		return found
	})
}
