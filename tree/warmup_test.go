package tree_test

import (
	"context"
	"testing"
	"time"

	"github.com/sapwood/sapwood/internal/background"
	"github.com/sapwood/sapwood/tree"
)

func TestOnlyAWarmUpIsMarkedAsInTheBackground(t *testing.T) {
	warmUpIsMarked := make(chan bool, 1)
	work := func(ctx context.Context) (tree.Finish, error) {
		if !<-warmUpIsMarked || background.Is(ctx) {
			t.Error("the mark is missing, or is on the node's own work")
		}
		return nil, nil
	}
	node := tree.Slow("work", func(*tree.Place) (tree.Work, error) { return work, nil })
	node = node.WarmUp(func(ctx context.Context, _ *tree.Place) { warmUpIsMarked <- background.Is(ctx) })
	if _, err := tree.New(node, nil).Run(t.Context(), time.Millisecond); err != nil {
		t.Error(err)
	}
}
