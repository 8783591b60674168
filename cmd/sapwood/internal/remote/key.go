package remote

import (
	"errors"
	"os"
	"strings"
)

// keyVariable holds the keys of any servers. It is not serve's SAPWOOD_API_KEY, which is sent nowhere.
const keyVariable = "SAPWOOD_REMOTE_KEY"

// serviceKeyVariables keep each service's usual key from going to any other.
var serviceKeyVariables = map[string]string{
	"https://api.openai.com":        "OPENAI_API_KEY",
	"https://router.huggingface.co": "HF_TOKEN",
}

// errKeys quotes nothing of the variable.
var errKeys = errors.New(keyVariable + " must be one key, or an ADDRESS=KEY for each server with spaces between, such as http://gpu-box:8000=KEY")

// Key returns the key that is meant for the server at an address, if any is. model is the
// value of --model, whose server gets a key that has no address.
func Key(address, model string) (string, error) {
	keys, err := parseKeys(os.Getenv(keyVariable))
	if err != nil {
		return "", err
	}
	origin, _ := Origin(address)
	modelOrigin, _ := Origin(model)
	switch {
	case keys[origin] != "":
		return keys[origin], nil
	case serviceKeyVariables[origin] != "":
		return os.Getenv(serviceKeyVariables[origin]), nil
	case origin == modelOrigin:
		return keys[""], nil
	}
	return "", nil
}

// parseKeys returns keys by origin, and under "" the one that has none. It refuses a slip that
// would hide one server's key inside another's: a comma between entries, or an address with no scheme.
func parseKeys(text string) (map[string]string, error) {
	keys := map[string]string{}
	for entry := range strings.FieldsSeq(text) {
		origin, key := "", entry
		if strings.Contains(strings.TrimRight(entry, "="), "=") { // base64 ends with any that it has
			var address string
			address, key, _ = strings.Cut(entry, "=")
			origin, _ = Origin(address)
			if origin == "" {
				return nil, errKeys
			}
		}
		if keys[origin] != "" || strings.Contains(key, "://") {
			return nil, errKeys
		}
		keys[origin] = key
	}
	return keys, nil
}
