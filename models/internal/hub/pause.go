package hub

import (
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// usedUp finds, in a RateLimit header such as `"api";r=0;t=55`, a quota with no
// requests remaining, and the seconds until it is renewed.
var usedUp = regexp.MustCompile(`;\s*r\s*=\s*0\s*;\s*t\s*=\s*(\d{1,9})\b`)

// askedPause returns how long a refusal asks to be left alone, or zero.
func askedPause(response *http.Response) time.Duration {
	quota := usedUp.FindStringSubmatch(response.Header.Get("RateLimit"))
	if quota != nil && response.StatusCode == http.StatusTooManyRequests {
		seconds, _ := strconv.Atoi(quota[1])
		return time.Duration(seconds+1) * time.Second // the hub's count is rounded
	}
	after := response.Header.Get("Retry-After")
	if date, err := http.ParseTime(after); err == nil {
		return max(time.Until(date).Round(time.Second), 0)
	}
	seconds, _ := strconv.ParseInt(after, 10, 32)
	return time.Duration(seconds) * time.Second
}
