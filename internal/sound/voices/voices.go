// Package voices knows how Piper's voices are named, and where the hub keeps them.
package voices

import (
	"path"
	"regexp"
	"strings"
)

// Repository holds the published voices.
const Repository = "rhasspy/piper-voices"

// published matches locale-speaker-quality, which also gives the voice's folder.
var published = regexp.MustCompile(`^(([a-z]{2,3})_[A-Z]{2})-([\pL\pN_-]+)-(x_low|low|medium|high)$`)

// IsName reports whether name has the form of a voice's, and not of a model's.
func IsName(name string) bool {
	return published.MatchString(name) || strings.HasSuffix(name, ".onnx")
}

// File returns the path in [Repository] of a published voice's graph, or "" for any
// other name.
func File(name string) string {
	parts := published.FindStringSubmatch(name)
	if parts == nil {
		return ""
	}
	locale, language, speaker, quality := parts[1], parts[2], parts[3], parts[4]
	return path.Join(language, locale, speaker, quality, name+".onnx")
}

// Owner returns the name of the voice that a repository's file belongs to, or "".
func Owner(repository, file string) string {
	name, isGraph := strings.CutSuffix(strings.TrimSuffix(path.Base(file), ".json"), ".onnx")
	if !isGraph || repository != Repository {
		return ""
	}
	return name
}
