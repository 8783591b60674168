package hub

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// The variables, their precedence and their defaults are huggingface_hub's.

// ExpandHome replaces a leading ~, which no shell has done for --flag=~/x or for
// a value in a service's unit file.
func ExpandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, path[1:]), err
}

// locate returns the path given, or else that of name under HF_HOME.
func locate(given, name string) (string, error) {
	home := cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cmp.Or(os.Getenv("XDG_CACHE_HOME"), "~/.cache"), "huggingface"))
	return ExpandHome(cmp.Or(given, filepath.Join(home, name)))
}

func cacheFolder() (string, error) {
	path, err := locate(cmp.Or(os.Getenv("HF_HUB_CACHE"), os.Getenv("HUGGINGFACE_HUB_CACHE")), "hub")
	if err != nil {
		return "", fmt.Errorf("find the model cache: %w; set HF_HOME", err)
	}
	return filepath.Abs(path)
}

// Offline reports whether the user forbids asking the hub.
func Offline() bool {
	return isTrue(cmp.Or(os.Getenv("HF_HUB_OFFLINE"), os.Getenv("TRANSFORMERS_OFFLINE")))
}

// tokenForbidden reports whether the user forbids sending a token that is found in
// the environment or in its file, which are the only tokens that there are here.
func tokenForbidden() bool { return isTrue(os.Getenv("HF_HUB_DISABLE_IMPLICIT_TOKEN")) }

func isTrue(value string) bool {
	return slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(strings.TrimSpace(value)))
}

func endpoint() (*url.URL, error) {
	address, err := url.Parse(cmp.Or(strings.TrimSpace(os.Getenv("HF_ENDPOINT")), "https://huggingface.co"))
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("HF_ENDPOINT must be an address such as https://huggingface.co")
	}
	return address, nil
}

func token() (string, error) {
	if tokenForbidden() {
		return "", nil
	}
	source, value := "HF_TOKEN", cmp.Or(os.Getenv("HF_TOKEN"), os.Getenv("HUGGING_FACE_HUB_TOKEN"))
	if strings.TrimSpace(value) == "" {
		path, err := locate(os.Getenv("HF_TOKEN_PATH"), "token")
		if err != nil {
			return "", nil // with no home folder there is no token file
		}
		text, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", fmt.Errorf("read the hub's token: %w; make it readable, or set HF_TOKEN", err)
		}
		source, value = path, string(text)
	}
	value = strings.Trim(value, "\ufeff \t\r\n")
	if strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold the token alone, as one word of plain ASCII", source)
	}
	return value, nil
}

// patience is how long the hub may stay silent before a request is tried again.
func patience() time.Duration {
	if seconds, err := strconv.ParseInt(os.Getenv("HF_HUB_DOWNLOAD_TIMEOUT"), 10, 32); err == nil && seconds > 0 {
		return time.Duration(seconds) * time.Second
	}
	return 30 * time.Second
}
