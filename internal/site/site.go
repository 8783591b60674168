// Package site serves a page to its owner's browser, and to nobody else.
//
// Any page that the browser has open can send requests to a loopback port, and
// can point a name of its own at one. So a site refuses other origins and other
// hosts. On any address but loopback it also needs a token.
//
// The token is the first part of every path, since a cookie would go to every
// port of the host. A page therefore uses relative addresses only.
package site

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	maxConnections = 64
	maxHeaderBytes = 64 << 10
)

// A Site is a running server.
type Site struct {
	URL       string // of the front page, with the token
	FixedPort bool   // whether the address named the port, so that the next run has it too

	server                http.Server
	connections, requests atomic.Int32
	stopped               chan struct{}
}

var wellFormedToken = regexp.MustCompile(`^[A-Za-z0-9_-]{16,}$`)

// Open serves handler at an address: "host:port", ":port" for every interface, a
// port alone for loopback, or "" for any free port there. An empty token means
// none on loopback, and a random one elsewhere.
func Open(address, token string, handler http.Handler) (*Site, error) {
	if token != "" && !wellFormedToken.MatchString(token) {
		return nil, errors.New("a token needs at least 16 characters, all of them letters, digits, - or _")
	}
	address = cmp.Or(address, "0")
	if _, err := strconv.Atoi(address); err == nil {
		address = "127.0.0.1:" + address
	}
	name, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%w; give a port, or a host and a port such as 0.0.0.0:7707", err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}

	bound := listener.Addr().(*net.TCPAddr)
	guard := &guard{handler: handler, token: token, name: name, public: !bound.IP.IsLoopback()}
	if guard.public {
		guard.token = cmp.Or(token, rand.Text())
		guard.machine, _ = os.Hostname()
	}
	if bound.IP.IsUnspecified() {
		name = cmp.Or(guard.machine, "localhost")
	}
	s := &Site{URL: "http://" + net.JoinHostPort(name, strconv.Itoa(bound.Port)) + "/", stopped: make(chan struct{})}
	s.FixedPort = port == strconv.Itoa(bound.Port)
	if guard.token != "" {
		s.URL += guard.token + "/"
	}
	s.server = http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.requests.Add(1)
			defer s.requests.Add(-1)
			guard.ServeHTTP(w, r)
		}),
		ConnState:         s.count,
		MaxHeaderBytes:    maxHeaderBytes,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       time.Minute,
		ErrorLog:          slog.NewLogLogger(slog.Default().Handler(), slog.LevelDebug),
	}
	go func() {
		defer close(s.stopped)
		_ = s.server.Serve(listener) // it ends only with Close, and retries what is temporary
	}()
	return s, nil
}

func (s *Site) count(connection net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		// With megabytes of buffer, a write to a browser that is gone would not fail for minutes.
		_ = connection.(*net.TCPConn).SetWriteBuffer(64 << 10)
		if s.connections.Add(1) > maxConnections {
			connection.Close()
		}
	case http.StateClosed, http.StateHijacked:
		s.connections.Add(-1)
	}
}

// Close gives the requests under way five seconds to finish, and stops the server.
// Unlike [http.Server.Shutdown], it does not wait for the spare connections that
// browsers open.
func (s *Site) Close() {
	s.server.SetKeepAlivesEnabled(false)
	for deadline := time.Now().Add(5 * time.Second); s.requests.Load() > 0 && time.Now().Before(deadline); {
		time.Sleep(5 * time.Millisecond)
	}
	s.server.Close()
	<-s.stopped
}
