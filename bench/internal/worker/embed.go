package worker

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine"
)

// openEncoder takes a [Model], and replaces the encoder that is open.
func (s *server) openEncoder(ctx context.Context, argument string) (reply Reply, err error) {
	var m Model
	if err := json.Unmarshal([]byte(argument), &m); err != nil {
		return reply, err
	}
	if err := s.closeEncoder(); err != nil {
		return reply, err
	}
	m.Options.Progress = s.progress
	if s.encoder, err = engine.OpenEncoder(ctx, m.Name, &m.Options); err != nil {
		return reply, err
	}
	return Reply{Stats: new(s.encoder.Stats())}, nil
}

func (s *server) closeEncoder() error {
	if s.encoder == nil {
		return nil
	}
	return s.encoder.Close()
}

// embedder takes "embed SIZE TEXTS". A trial embeds the texts, SIZE to a call, and times each call.
func (s *server) embedder(line string) (trial, error) {
	number, list, _ := strings.Cut(strings.TrimPrefix(line, "embed "), " ")
	size, err := strconv.Atoi(number)
	if err != nil || size < 1 {
		return nil, fmt.Errorf("%q is not a number of texts", number)
	}
	var texts []string
	if err := json.Unmarshal([]byte(list), &texts); err != nil {
		return nil, err
	}
	return func(ctx context.Context, _ string) (reply Reply, _ error) {
		for call := range slices.Chunk(texts, size) {
			start := time.Now()
			if _, err := s.encoder.Embed(ctx, sapwood.EmbedRequest{Texts: call}); err != nil {
				return reply, err
			}
			reply.Milliseconds = append(reply.Milliseconds, since(start))
		}
		return reply, nil
	}, nil
}
