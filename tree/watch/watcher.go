package watch

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood/internal/site"
	"github.com/sapwood/sapwood/tree"
)

// Options configure a [Watcher]. The zero value works, and so does nil. The
// writers stay the caller's to close, after the watcher.
type Options struct {
	_ [0]func() // leaves room for fields that == cannot compare

	// Logger gets each change of a node's status, and each model call, at level Info.
	Logger *slog.Logger
	// Trace gets the run in Chrome's trace format, which Perfetto opens.
	Trace io.Writer
	// Record gets every model call with its prompt and answer, for [NewReplay].
	Record io.Writer

	// Hold stops the tree before its first node, until someone continues from the
	// page. Call [Watcher.Serve] too.
	Hold bool
	// Token is the secret part of the page's address: 16 or more letters, digits,
	// - and _. By default there is none on loopback, and a random one elsewhere.
	Token string
}

// A Watcher follows one tree, and the models that it has wrapped. Any goroutine
// may use it.
type Watcher struct {
	options  Options
	began    time.Time
	view     atomic.Pointer[view] // nil until a tree is attached
	journal  journal
	reporter *reporter
	recorder recorder
	audience audience
	handover *handover
	frames   frames

	previewer previewer

	run       run
	replaying atomic.Bool
	cause     firstError // given to CloseWithError

	mutex   sync.Mutex // guards sites, and the opening of closing
	sites   []*site.Site
	closing latch
}

// New returns a watcher, which must be closed.
func New(options *Options) *Watcher {
	w := &Watcher{began: time.Now(), handover: newHandover(), closing: newLatch()}
	w.run = newRun(w.began)
	if options != nil {
		w.options = *options
	}
	w.reporter = startReporter(w.began, w.options.Logger, w.options.Trace)
	w.recorder.start(w.began, w.options.Record)
	w.audience = audience{patience: patience, changed: w.audienceChanged}
	return w
}

var errClosed = errors.New("the watcher is closed")

// Attach starts to watch a tree. Call it once: before the first tick, or between
// ticks on the goroutine that ticks.
func (w *Watcher) Attach(watched *tree.Tree) error {
	if err := w.attach(watched); err != nil {
		return err
	}
	w.awaitBreakpoints()
	return nil
}

func (w *Watcher) attach(watched *tree.Tree) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.closed() {
		return errClosed
	}
	view := newView(watched, w.began, w.reporter)
	if w.options.Hold {
		view.debugger.pause()
	}
	if !w.view.CompareAndSwap(nil, view) {
		return errors.New("the watcher has a tree already; make a watcher for each")
	}
	watched.Observe(view.observer())
	return nil
}

// awaitBreakpoints delays only a tree that has yet to start, since its caller may be
// the goroutine that ticks.
func (w *Watcher) awaitBreakpoints() {
	if view := w.view.Load(); view != nil && !view.started.Load() && !w.options.Hold {
		w.handover.awaitBreakpoints()
	}
}

// Serve starts to serve the page, and returns its URL.
//
// The address is a port on loopback, such as "7707", or "" for any free one. To
// let other machines in, give "host:port", or ":port" for every interface; the
// URL then holds a token, and whoever has that can read prompts and hold the tree.
//
// At a port that you name, a page may still be open from the last run. Unless the
// tree has started, the later of Serve and Attach gives that page until 0.6 s after
// Serve to connect, and then a moment to set its breakpoints again.
func (w *Watcher) Serve(address string) (url string, err error) {
	if url, err = w.serve(address); err != nil {
		return "", err
	}
	w.awaitBreakpoints()
	return url, nil
}

func (w *Watcher) serve(address string) (url string, err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.closed() {
		return "", errClosed
	}
	site, err := site.Open(address, w.options.Token, w.handler())
	if err != nil {
		return "", err
	}
	w.sites = append(w.sites, site)
	w.journal.startKeepingImages()
	if site.FixedPort {
		w.handover.begin()
	}
	return site.URL, nil
}

// Close lets a held tree go, sends open pages the final state, and finishes the log
// and the trace. It returns any error in writing the trace or the recording. A tree
// that still runs goes on unwatched.
func (w *Watcher) Close() error { return w.CloseWithError(nil) }

// CloseWithError is [Watcher.Close], and has the page show an error as the reason why
// the run ended. It is for one that the tree did not give, such as a failed start.
func (w *Watcher) CloseWithError(cause error) error {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.closed() {
		return w.trouble()
	}
	w.cause.set(cause)
	w.closing.open()
	if view := w.view.Load(); view != nil {
		view.debugger.retire()
	}
	w.handover.awaitPage()
	for _, site := range w.sites {
		site.Close()
	}
	w.audience.dismiss()
	w.recorder.stop()
	w.reporter.stop()
	return w.trouble()
}

func (w *Watcher) closed() bool { return w.closing.isOpen() }

func (w *Watcher) trouble() error {
	return errors.Join(w.recorder.failure.get(), w.reporter.failure.get())
}

// audienceChanged never lets a held tree go: a closed tab or a lost connection must
// not start a motor.
func (w *Watcher) audienceChanged(present bool) {
	view := w.view.Load()
	if view == nil {
		return
	}
	view.debugger.unattended.Store(!present)
	if !present && view.debugger.held.Load() != nil {
		log := cmp.Or(w.options.Logger, slog.Default())
		log.Warn("the tree stays held, and its page is closed; open the page to continue")
	}
}

// A firstError can be read while the writer that may set it is stuck.
type firstError struct{ pointer atomic.Pointer[error] }

func (f *firstError) set(err error) { f.pointer.CompareAndSwap(nil, &err) }

func (f *firstError) get() error {
	if err := f.pointer.Load(); err != nil {
		return *err
	}
	return nil
}
