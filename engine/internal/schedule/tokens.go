package schedule

import "context"

// CachedTokens returns every token in the lane's prefix cache, in no order. The jobs that were
// cancelled before the call will add no more.
func (l *Lane) CachedTokens(ctx context.Context) (tokens []int32, err error) {
	err = l.takeTurns(ctx, true, func(lease *Lease) error {
		if err := lease.awaitTurn(); err != nil {
			return err
		}
		tokens = l.cache.Tokens()
		return nil
	})
	return tokens, err
}
