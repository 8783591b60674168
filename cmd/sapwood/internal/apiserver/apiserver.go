// Package apiserver opens the port of "sapwood serve", and stops serving without breaking
// a client's connection.
package apiserver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strconv"
	"time"
)

// Listen takes HOST:PORT, or a port on loopback. Any other host needs a key.
func Listen(address, key string) (net.Listener, error) {
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("--addr: %w; give a port, or a host and a port such as 127.0.0.1:8080", err)
	}
	if !resolved.IP.IsLoopback() && key == "" {
		return nil, fmt.Errorf("other machines could reach %q, so it needs an API key; set SAPWOOD_API_KEY, or use 127.0.0.1:%d", address, resolved.Port)
	}
	listener, err := net.Listen("tcp", resolved.String())
	if err != nil {
		return nil, fmt.Errorf("%w; choose another --addr", err)
	}
	return listener, nil
}

// Serve serves until ctx ends, and then lets requests finish. After grace it
// closes the model, so that those that are left get an error and not a broken connection.
func Serve(ctx context.Context, listener net.Listener, handler http.Handler, model io.Closer, grace time.Duration) error {
	server := &http.Server{
		Handler:           handler,
		MaxHeaderBytes:    64 << 10,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelWarn),
	}
	defer server.Close()
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	drained := func(within time.Duration) bool {
		ctx, cancel := context.WithTimeout(context.Background(), within)
		defer cancel()
		return !errors.Is(server.Shutdown(ctx), context.DeadlineExceeded)
	}
	if drained(grace) {
		return nil
	}
	slog.Warn("ending the requests that are unfinished", "after", grace)
	err := model.Close()
	drained(time.Second)
	return err
}
