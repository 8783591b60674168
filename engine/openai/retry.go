package openai

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// Retries are paced as in OpenAI's own clients.
const (
	firstBackoff = 500 * time.Millisecond
	lastBackoff  = 8 * time.Second
	longestWait  = 2 * time.Minute // that a server may ask for
)

// A lapse is a failure of the connection.
type lapse struct{ error }

func (l lapse) Unwrap() error { return l.error }

// A lastingError is not retried, whatever it wraps.
type lastingError struct{ error }

func (l lastingError) Unwrap() error { return l.error }

// isTransient reports whether another try may succeed.
func isTransient(err error) bool {
	if errors.As(err, new(lastingError)) {
		return false
	}
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal.transient
	}
	return errors.As(err, new(lapse))
}

// retry tries until it succeeds, the failure is one that stays, or there is no time or try left.
func (l *link) retry(ctx context.Context, try func() error) error {
	backoff := firstBackoff
	var pause time.Duration
	for tries := 1; ; tries++ {
		if err := l.wait(ctx, pause); err != nil {
			return err
		}
		err := try()
		if !isTransient(err) {
			return err
		}
		refusal, ok := errors.AsType[*Error](err)
		switch {
		case !ok || refusal.RetryAfter == 0:
			pause = backoff - rand.N(backoff/4)
			backoff = min(2*backoff, lastBackoff)
		case refusal.RetryAfter > longestWait:
			return err
		default:
			l.keepQuiet(refusal.RetryAfter)
			pause = refusal.RetryAfter + rand.N(refusal.RetryAfter/10+1) // so that a fleet does not come back as one
		}
		deadline, bounded := ctx.Deadline()
		outOfTime := ctx.Err() != nil || bounded && time.Until(deadline) < pause
		if outOfTime || tries > l.retries {
			return err
		}
		slog.DebugContext(ctx, "will ask a remote model again", "address", l.base, "after", pause, "error", l.redact(err.Error()))
	}
}

// keepQuiet holds back every call, since a tree may well halt this one and start another.
func (l *link) keepQuiet(span time.Duration) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if until := time.Now().Add(span); until.After(l.quiet) {
		l.quiet = until
	}
}

func (l *link) wait(ctx context.Context, pause time.Duration) error {
	l.mutex.Lock()
	pause = max(pause, time.Until(l.quiet))
	l.mutex.Unlock()
	if pause > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
	return ctx.Err()
}

// hubWindow matches the RateLimit header of Hugging Face, with nothing remaining.
var hubWindow = regexp.MustCompile(`;\s*r=0;\s*t=(\d+)`)

// askedWait is zero unless the headers say how long to wait.
func askedWait(response *http.Response) (wait time.Duration) {
	header := response.Header
	if milliseconds, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return secondsOf(milliseconds / 1000)
	}
	if seconds, err := strconv.ParseFloat(header.Get("Retry-After"), 64); err == nil {
		return secondsOf(seconds)
	}
	if until, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		now, err := http.ParseTime(header.Get("Date")) // a robot's own clock may be far off
		if err != nil {
			now = time.Now()
		}
		return secondsOf(until.Sub(now).Seconds())
	}
	if response.StatusCode != http.StatusTooManyRequests {
		return 0
	}
	if match := hubWindow.FindStringSubmatch(header.Get("RateLimit")); match != nil {
		seconds, _ := strconv.ParseFloat(match[1], 64)
		return secondsOf(seconds)
	}
	for _, limit := range []string{"Requests", "Tokens"} { // OpenAI's
		if reset, err := time.ParseDuration(header.Get("X-Ratelimit-Reset-" + limit)); err == nil && header.Get("X-Ratelimit-Remaining-"+limit) == "0" {
			wait = max(wait, secondsOf(reset.Seconds()))
		}
	}
	return wait
}

func secondsOf(seconds float64) time.Duration {
	const year = 365 * 24 * 3600
	if !(seconds > 0) {
		return 0
	}
	return time.Duration(min(seconds, year) * float64(time.Second))
}
