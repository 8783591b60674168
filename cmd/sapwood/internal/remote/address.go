// Package remote tells a server's address from a model's name, and finds the key that is
// meant for that server in the environment.
package remote

import (
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

// hostAndPort matches what the hub would take for a repository and its quantisation.
var hostAndPort = regexp.MustCompile(`^[\w.-]+:\d+($|[/#])`)

// LacksScheme reports whether a name looks like a server's address with no http:// before it.
func LacksScheme(name string) bool {
	_, err := os.Stat(name)
	return err != nil && hostAndPort.MatchString(name)
}

// Origin tells a server's address from a model's name or its page on the hub. The
// origin is empty for an address that cannot be read.
func Origin(name string) (origin string, isServer bool) {
	name, _, _ = strings.Cut(strings.TrimSpace(name), "#")
	if lower := strings.ToLower(name); !strings.HasPrefix(lower, "http://") && !strings.HasPrefix(lower, "https://") {
		return "", false
	}
	address, err := url.Parse(name)
	if err != nil {
		return "", true
	}
	return originOf(address), !slices.Contains([]string{"huggingface.co", "www.huggingface.co", "hf.co"}, strings.ToLower(address.Host))
}

// originOf returns an address's scheme, host and port, spelled in one way. Only ASCII is
// folded: the small letter of İ is i, and a name with it is another host.
func originOf(address *url.URL) string {
	host := strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, address.Host)
	usualPort := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
	return address.Scheme + "://" + strings.TrimSuffix(host, usualPort)
}
