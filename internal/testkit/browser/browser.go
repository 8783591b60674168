// Package browser lets tests drive Chromium, through chromedp.
package browser

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/sapwood/sapwood/internal/testkit/installed"
)

var screenshots = flag.String("screenshots", "", "save pictures of the page in this `folder`")

// Keys for [Browser.Press].
const Enter, Left, Right, Down = kb.Enter, kb.ArrowLeft, kb.ArrowRight, kb.ArrowDown

// timeLimit only ends a test that has failed.
const timeLimit = 2 * time.Minute

// A Browser is a tab of Chromium.
type Browser struct {
	T   *testing.T
	tab context.Context
}

// Open starts a browser for the length of a test. chromedp turns its sandbox off only
// for root, for whom it would not start.
func Open(t *testing.T) Browser {
	installed.Need(t, "chromium", "chromium")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	tab, _ := chromedp.NewContext(allocator)
	t.Cleanup(func() { _ = chromedp.Cancel(tab) })
	must(t, chromedp.Do(tab))
	return Browser{t, tab}
}

// Visit opens a page in a new tab, in front of the others, for the length of a test.
// The test fails if the page throws or logs an error.
func (b Browser) Visit(t *testing.T, url string) Browser {
	tab, closeTab := chromedp.NewContext(b.tab, chromedp.WithNewWindow(false))
	t.Cleanup(closeTab)
	must(t, chromedp.Listen(tab, func(event any) { reportErrors(t, event) }))
	page := Browser{t, tab}
	run(page, chromedp.EmulateViewport(1440, 860))
	run(page, chromedp.Navigate(url))
	return page
}

func reportErrors(t *testing.T, event any) {
	failed := false
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		failed = true
	case *runtime.EventConsoleAPICalled:
		failed = event.Type == "error"
	case *log.EventEntryAdded: // the network complains when the program ends
		failed = event.Entry.Level == "error" && event.Entry.Source != "network"
	}
	if failed {
		details, _ := json.Marshal(event)
		t.Errorf("the browser says: %.1000s", details)
	}
}

func run[T any](b Browser, action chromedp.Action[T]) T {
	b.T.Helper()
	ctx, cancel := context.WithTimeout(b.tab, timeLimit)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	must(b.T, err)
	return result
}

func call[P, R any](b Browser, command cdp.Command[P, R], parameters P) {
	b.T.Helper()
	_, err := chromedp.Call(b.tab, command, parameters)
	must(b.T, err)
}

// Evaluate returns a JavaScript expression's value as a string. The expression may use arguments[i].
func (b Browser) Evaluate(expression string, arguments ...any) string {
	b.T.Helper()
	list, err := json.Marshal(arguments)
	must(b.T, err)
	return run(b, chromedp.Evaluate[string](fmt.Sprintf("(function () { return String(%s) }).apply(null, %s)", expression, list)))
}

// Await returns when an element that matches the selector holds the text.
func (b Browser) Await(selector, text string) {
	b.T.Helper()
	Eventually(b.T, selector+" to hold "+text, func() bool {
		return b.Evaluate("[...document.querySelectorAll(arguments[0])].some(e => e.textContent.includes(arguments[1]))", selector, text) == "true"
	})
}

func (b Browser) Click(selector string) {
	b.T.Helper()
	run(b, chromedp.Click(chromedp.CSS(selector)))
}

func (b Browser) Press(keys string) {
	b.T.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		// chromedp.KeyEvent sends the text apart, so a page could not prevent it with keydown.
		down.Text = events[1].Text
		call(b, input.DispatchKeyEvent, *down)
		call(b, input.DispatchKeyEvent, *up)
	}
}

// Scroll turns the mouse's wheel over a point.
func (b Browser) Scroll(x, y, pixelsDown float64) {
	b.T.Helper()
	const nearlyZero = 1e-9 // Chromium needs both deltas, and chromedp leaves out a zero
	call(b, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: chromedp.MouseWheel, X: x, Y: y, DeltaX: nearlyZero, DeltaY: pixelsDown})
}

func (b Browser) Drag(fromX, fromY, toX, toY float64) {
	b.T.Helper()
	run(b, chromedp.DragAndDropXY(fromX, fromY, toX, toY))
}

// Screenshot saves the page in both colour schemes, if the test has the flag -screenshots.
func (b Browser) Screenshot(name string) {
	if *screenshots == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
		call(b, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features})
		picture := run(b, chromedp.CaptureScreenshot())
		must(b.T, os.WriteFile(filepath.Join(*screenshots, name+"-"+scheme+".png"), picture, 0o644))
	}
}

// Eventually waits for something to hold.
func Eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(timeLimit); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for ", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
