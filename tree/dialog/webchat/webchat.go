package webchat

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/sapwood/sapwood/internal/site"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog"
)

// Options configure [Serve]. The zero value works, and so does nil.
type Options struct {
	// Address is "host:port", or a port alone for loopback. By default it is any free port there.
	Address string
	// Token is the secret in the page's address: by default none on loopback, and a
	// random one elsewhere.
	Token string
	// History opens a visitor's history, which the server closes. A browser keeps its
	// id, so that can name a saved conversation. By default it is kept in memory.
	History func(ctx context.Context, visitor string) (*dialog.History, error)
}

// A Build makes a visitor's tree. It is called again when the memory is cleared, when
// the visitor comes back, and for a message that the last tree did not take.
type Build func(dialog.Channel, *dialog.History) (*tree.Tree, error)

// The limits on a server.
const (
	maxVisitors     = 32  // with a tree
	maxAbsent       = 256 // whose tree has stopped, and whose conversation is kept
	maxMessageBytes = 16 << 10
	// absence is how long a visitor's page may be closed before the tree is stopped.
	absence = 10 * time.Minute
)

// A Server is a page being served.
type Server struct {
	options Options
	build   Build
	site    *site.Site
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	absence time.Duration

	mutex    sync.Mutex
	visitors map[string]*visitor
	present  map[*visitor]*time.Timer // each stops its visitor's tree
}

//go:embed page
var files embed.FS

// Serve serves the page until [Server.Close].
func Serve(build Build, options *Options) (_ *Server, err error) {
	s := &Server{build: build, absence: absence, visitors: map[string]*visitor{}, present: map[*visitor]*time.Timer{}}
	if options != nil {
		s.options = *options
	}
	if s.options.History == nil {
		s.options.History = func(ctx context.Context, _ string) (*dialog.History, error) {
			return dialog.OpenHistory(ctx, nil)
		}
	}
	page, _ := fs.Sub(files, "page")
	mux := http.NewServeMux()
	mux.Handle("GET /", http.FileServerFS(page))
	mux.Handle("GET /{visitor}/view", s.handle((*visitor).view))
	mux.Handle("GET /{visitor}/memory", s.handle(func(v *visitor, _ *http.Request) (any, error) { return v.history.Load(), nil }))
	mux.Handle("POST /{visitor}/clear", s.handle((*visitor).clear))
	mux.Handle("POST /{visitor}/send", s.handle(send))

	s.ctx, s.stop = context.WithCancel(context.Background())
	if s.site, err = site.Open(s.options.Address, s.options.Token, mux); err != nil {
		s.stop()
		return nil, fmt.Errorf("serve the chat page: %w", err)
	}
	return s, nil
}

// URL returns the page's address, with its token.
func (s *Server) URL() string { return s.site.URL }

// Close stops the page and every visitor's tree, and waits for them.
func (s *Server) Close() error {
	s.site.Close()
	s.mutex.Lock()
	s.stop()
	s.mutex.Unlock()
	s.running.Wait()

	s.mutex.Lock()
	defer s.mutex.Unlock()
	var err error
	for _, v := range s.visitors {
		err = errors.Join(err, v.history.Close())
	}
	return err
}

// A refusal is an error that the visitor may read.
type refusal struct {
	status int
	error
}

func (s *Server) handle(answer func(*visitor, *http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var result any
		v, err := s.find(r.PathValue("visitor"))
		if err == nil {
			result, err = answer(v, r)
		}
		if refused, ok := errors.AsType[refusal](err); ok {
			http.Error(w, refused.Error(), refused.status)
		} else if err != nil {
			http.Error(w, report(err), http.StatusInternalServerError)
		} else {
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(result) // the page asks again
		}
	}
}

var visitorID = regexp.MustCompile(`^[0-9a-f]{32}$`)

// find returns a visitor, with their tree running.
func (s *Server) find(id string) (*visitor, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	v := s.visitors[id]
	switch {
	case s.present[v] != nil:
		v.seen = time.Now()
		s.present[v].Reset(s.absence)
		return v, nil
	case !visitorID.MatchString(id):
		return nil, refusal{http.StatusNotFound, errors.New("there is no such page")}
	case s.ctx.Err() != nil:
		return nil, refusal{http.StatusServiceUnavailable, errors.New("the program is stopping")}
	case len(s.present) == maxVisitors:
		return nil, refusal{http.StatusServiceUnavailable, fmt.Errorf("there is room for %d visitors at once; try again later", maxVisitors)}
	}
	if v == nil {
		var err error
		if v, err = s.open(id); err != nil {
			return nil, err
		}
	}
	s.admit(v)
	return v, nil
}

func (s *Server) open(id string) (*visitor, error) {
	history, err := s.options.History(s.ctx, id)
	if err != nil {
		return nil, err
	}
	v, err := newVisitor(s.ctx, history)
	if err != nil {
		return nil, errors.Join(err, history.Close())
	}
	s.visitors[id] = v
	return v, nil
}

// admit runs a visitor's trees until they have been absent for a while.
func (s *Server) admit(v *visitor) {
	ctx, leave := context.WithCancel(s.ctx)
	v.seen = time.Now()
	s.present[v] = time.AfterFunc(s.absence, leave)
	v.arrive(ctx)
	s.running.Go(func() {
		defer leave()
		v.run(ctx, s.build)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.present[v].Stop()
		delete(s.present, v)
		if len(s.visitors)-len(s.present) > maxAbsent {
			s.forgetLongestAbsent()
		}
	})
}

func (s *Server) forgetLongestAbsent() {
	var oldest string
	for id, v := range s.visitors {
		if s.present[v] == nil && (oldest == "" || v.seen.Before(s.visitors[oldest].seen)) {
			oldest = id
		}
	}
	s.visitors[oldest].history.Close()
	delete(s.visitors, oldest)
}

func send(v *visitor, r *http.Request) (any, error) {
	data, err := io.ReadAll(io.LimitReader(r.Body, maxMessageBytes+1))
	if err != nil {
		return nil, refusal{http.StatusBadRequest, err}
	} else if len(data) > maxMessageBytes {
		return nil, refusal{http.StatusRequestEntityTooLarge, fmt.Errorf("a message may have %d KiB at most", maxMessageBytes>>10)}
	}
	// A tree trims its lines, and a waiting one is known by its text.
	text := strings.TrimFunc(strings.ToValidUTF8(string(data), "\ufffd"), func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' })
	return nil, v.send(r.Context(), text)
}

// report keeps an error's details, such as paths, from the visitor.
func report(err error) string {
	slog.Error("a visitor's conversation failed", "error", err)
	return "Something went wrong. The program's log says what."
}

// unstored is the refusal for a change that the history's store did not take.
func unstored(err error) error {
	slog.Error("a visitor's conversation could not be stored", "error", err)
	return refusal{http.StatusInternalServerError, errors.New("the database refused the change, and the program's log says why")}
}
