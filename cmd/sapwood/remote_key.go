package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
)

// remoteKeyVariable holds the keys of servers that have no variable of their own. It is
// not serve's SAPWOOD_API_KEY, which is sent nowhere.
const remoteKeyVariable = "SAPWOOD_REMOTE_KEY"

// serviceKeyVariables keep each service's usual key from going to any other.
var serviceKeyVariables = map[string]string{
	"https://api.openai.com":        "OPENAI_API_KEY",
	"https://router.huggingface.co": "HF_TOKEN",
}

// keyFor returns the key that is meant for a server, if any is. The variable lists
// ADDRESS=KEY for each server, and a key alone is for the server of --model.
func keyFor(origin, modelOrigin string) (string, error) {
	if variable, ok := serviceKeyVariables[origin]; ok {
		return os.Getenv(variable), nil
	}
	keys := map[string]string{}
	for entry := range strings.FieldsSeq(os.Getenv(remoteKeyVariable)) {
		owner, key := "", entry
		if strings.Contains(entry, "://") {
			var address string
			address, key, _ = strings.Cut(entry, "=")
			owner, _ = serverOf(address)
			if owner == "" || key == "" {
				return "", errRemoteKeys
			}
		}
		if keys[owner] != "" {
			return "", errRemoteKeys
		}
		keys[owner] = key
	}
	if keys[origin] == "" && origin == modelOrigin {
		return keys[""], nil
	}
	return keys[origin], nil
}

// errRemoteKeys quotes nothing of the variable.
var errRemoteKeys = errors.New(remoteKeyVariable + " must be one key, or an ADDRESS=KEY for each server with spaces between, such as http://gpu-box:8000=KEY")

// keyAdvice says where a server's key goes.
func keyAdvice(origin string) string {
	if variable, ok := serviceKeyVariables[origin]; ok {
		return "it is read from " + variable
	}
	return fmt.Sprintf("set %s to %s=KEY", remoteKeyVariable, origin)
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
