// Package background marks calls that nobody waits for, such as a node's warm-up. A local
// model runs them only while it has no decision to make.
package background

import "context"

type key struct{}

// With returns a context whose calls are in the background.
func With(ctx context.Context) context.Context { return context.WithValue(ctx, key{}, true) }

// Is reports whether a context came from [With].
func Is(ctx context.Context) bool { return ctx.Value(key{}) != nil }
