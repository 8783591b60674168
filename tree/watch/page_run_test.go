package watch

import (
	"context"
	"errors"
	"net"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// rerun closes a watcher, and serves another at the same address.
func rerun(t *testing.T, old *Watcher) *Watcher {
	t.Helper()
	address, err := url.Parse(old.sites[0].URL)
	must(t, err)
	must(t, old.Close())
	w := New(&old.options)
	t.Cleanup(func() { w.Close() })
	w.audience.patience, w.handover.limit = time.Hour, time.Minute // for a starved browser
	_, err = w.Serve(address.Port())
	must(t, err)
	return w
}

func (p page) checkText(selector, want string) {
	p.T.Helper()
	if got := p.Evaluate("document.querySelector(arguments[0]).textContent", selector); got != want {
		p.T.Errorf("%s holds %q, want %q", selector, got, want)
	}
}

func testHaltedActions(t *testing.T, w *Watcher, open func() page) {
	m := &motor{}
	robot := attach(t, w, tree.Parallel("", tree.All, 1, delivery(m), tree.Sleep("nap", time.Hour)))
	start(t, robot)
	page := open()
	page.Await("#state", "Live")
	page.Click("#pause")
	page.Await("#notice", "Halted, to start again when you continue: drive. Not halted, since nothing moves: nap")
	page.awaitCard(1+motorPlace, "[data-status=halted]")
	page.Screenshot("held")
	page.Click("#continue")
	page.awaitCard(1+motorPlace, "[data-status=running]")
	page.Await("#notice:empty", "")

	robot.Pause()
	page.Await("#state", "Paused by the program")
	page.Await("#notice", "when the program resumes: drive")
}

func testReruns(t *testing.T, w *Watcher, open func() page) {
	page := open() // first, or a slow start could outlast the wait for the first tick
	first := attach(t, w, wide(1, succeed))
	must(t, first.Board().Store("laps", 3))
	page.Await("#state", "Waiting for the first tick")
	page.Click(card(0) + " .icon")
	page.awaitCard(0, ".breakpoint")

	w = rerun(t, w)
	page.Await("#state", "Waiting for the tree")
	page.checkText("#entries", "")
	wait := start(t, attach(t, w, wide(1, succeed)))
	page.Await("#state", "Held before wide")
	page.Click("#continue")
	wait()
	must(t, w.Close())
	page.Await("#state", "Ended: success")

	w = rerun(t, w)
	must(t, w.CloseWithError(errors.New("no such tree")))
	page.Await("#state", "Ended: failed to start")
	page.Await("#fault", "no such tree")
	page.awaitCard(0, "[data-status=idle]")

	w = rerun(t, w) // another tree, which has no breakpoint and fails at once
	start(t, attach(t, w, tree.Action("", func(*tree.Place) (tree.Status, error) { return tree.Idle, errors.New("stalled") })))()
	must(t, w.Close())
	page.Await("#state", "Ended: error")
	page.checkText("#fault", "Error at tick 1: Action: stalled")
}

func testReplay(t *testing.T, w *Watcher, open func() page) {
	replay, err := NewReplay(strings.NewReader(firstVersion))
	must(t, err)
	robot := attach(t, w, errand(w.Chooser(replay)))
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	running.Go(func() { _, _ = robot.Run(ctx, 20*time.Millisecond) })
	page := open()
	page.Await("[data-state=replay] #state", "Replay")
	page.Await("#run", "Replay of watch.test, process ")
	stop()
	page.Await("#state", "Not ticking")
}

// A cable carries a page's connections, until it is unplugged or cut.
type cable struct {
	net.Listener
	unplugged sync.RWMutex
}

func (c *cable) Accept() (net.Conn, error) {
	connection, err := c.Listener.Accept()
	return wire{connection, c}, err
}

type wire struct {
	net.Conn
	cable *cable
}

func (w wire) Write(data []byte) (int, error) {
	w.cable.unplugged.RLock()
	defer w.cable.unplugged.RUnlock()
	return w.Conn.Write(data)
}

func testSilence(t *testing.T, w *Watcher, open func() page) {
	defer w.Close()
	page := open()
	target, err := url.Parse(w.sites[0].URL)
	must(t, err)
	proxy := httptest.NewUnstartedServer(httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: target.Host}))
	link := &cable{Listener: proxy.Listener}
	proxy.Listener = link
	proxy.Start()
	cut := func() {
		link.Close()
		proxy.CloseClientConnections()
		proxy.Close()
	}
	defer cut()
	page.Browser = page.Visit(t, proxy.URL+target.Path)
	page.Await("#state", "Waiting for the tree")

	func() {
		link.unplugged.Lock()
		defer link.unplugged.Unlock()
		page.Await("#state", "No frames since")
	}()
	page.Await("#state", "Waiting for the tree")
	cut()
	page.Await("#state", "Disconnected")
}

func testManyTabs(t *testing.T, w *Watcher, open func() page) {
	w.options.Hold = true
	start(t, attach(t, w, wide(1, succeed)))
	page := open()
	for range 6 {
		page.Browser = page.Visit(t, w.sites[0].URL)
		page.Await("#state", "Held before wide")
	}
	page.Click("#step")
	page.Await("#state", "Held before group 0")
}
