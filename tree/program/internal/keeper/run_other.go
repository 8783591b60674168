//go:build !linux

package keeper

import (
	"context"
	"errors"
)

// Run needs Linux.
func Run(context.Context, Command) (Outcome, error) {
	return Outcome{}, errors.New("nodes can be bound to programs only on Linux")
}
