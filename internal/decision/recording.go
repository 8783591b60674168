package decision

import (
	"context"

	"github.com/sapwood/sapwood/internal/toolcall"
)

// Farewell is the question of the chat's farewell check, by which a replay knows it.
const Farewell = "What kind of thing does the person say?"

// A FirstRelease replays a recording of version 1. That release asked one question at a time,
// never scored a completion as a whole reply, and called tools with none of today's checks.
type FirstRelease interface {
	// ToolCall returns the call, if any, that followed the last message of a prompt.
	ToolCall(ctx context.Context, message string) (toolcall.Call, error)
}

// FirstReleaseOf returns nil unless a model, or one that it wraps, replays such a recording.
func FirstReleaseOf(model any) FirstRelease {
	if replay, ok := model.(interface{ FirstRelease() FirstRelease }); ok {
		return replay.FirstRelease()
	}
	return nil
}
