//go:build !whispercpp

package whisper

import (
	"context"

	"github.com/sapwood/sapwood/cgo/foreign"
)

// Open returns [foreign.ErrNoWhisper] in this build.
func Open(context.Context, string, int) (foreign.Whisper, error) { return nil, foreign.ErrNoWhisper }
