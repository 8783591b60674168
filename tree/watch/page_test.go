package watch

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/sapwood/sapwood/internal/testkit/browser"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
)

func TestPageInABrowser(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a browser")
	}
	chromium := browser.Open(t)
	for name, test := range map[string]func(*testing.T, *Watcher, func() page){
		"statuses change, a breakpoint holds and step moves on": testDebugging,
		"an unsure decision is not shown as the answer":         testUnsure,
		"text stays text":                                          testTextStaysText,
		"a hundred nodes are legible":                              testHundredNodes,
		"a thousand nodes fold":                                    testThousandNodes,
		"a hold names what it halted":                              testHaltedActions,
		"a rerun replaces the last run, and keeps its breakpoints": testReruns,
		"a replay is not live, nor is a tree that is not ticked":   testReplay,
		"a program that is silent or gone is not live":             testSilence,
		"a frame is beside its decision":                           testCamera,
		"Nav2's names and ports are whole, and are found":          testNav2,
		"seven tabs do not block a step":                           testManyTabs,
	} {
		t.Run(name, func(t *testing.T) {
			w := New(&Options{Token: "the-page-is-below-this"})
			w.audience.patience = time.Hour // a starved browser has not left
			test(t, w, func() page { return page{chromium.Visit(t, serve(t, w))} })
		})
	}
}

type page struct{ browser.Browser }

func card(place int) string { return fmt.Sprint("#node-", place) }

func (p page) awaitCard(place int, state string) {
	p.T.Helper()
	p.Await(card(place)+state, "")
}

func (p page) number(expression string) float64 {
	number, err := strconv.ParseFloat(p.Evaluate(expression), 64)
	must(p.T, err)
	return number
}

const (
	cards = "[...document.querySelectorAll('.node')].map(card => card.getBoundingClientRect())"
	scale = "new DOMMatrix(world.style.transform).a"
)

func (p page) checkLayout() {
	p.T.Helper()
	if overlaps := p.number(cards + ".filter((a, i, all) => all.slice(i + 1).some(b => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom)).length"); overlaps > 0 {
		p.T.Errorf("%v cards overlap", overlaps)
	}
	if outside := p.number(cards + ".filter((a, _, __, b = canvas.getBoundingClientRect()) => a.left < b.left || a.right > b.right || a.top < b.top || a.bottom > b.bottom).length"); outside > 0 {
		p.T.Errorf("%v cards are out of view", outside)
	}
}

func testUnsure(t *testing.T, w *Watcher, open func() page) {
	page := open()
	ask := agent.AskWith("leaving", w.Chooser(script{}), agent.Inquiry{Input: heard, Question: "Is it a farewell?", Threshold: 0.9})
	robot := attach(t, w, agent.IfUnsure("", ask, tree.Sleep("ask again", time.Hour)))
	heard.Set(robot.Board(), "bye")
	start(t, robot)
	page.Await(card(1), "87.5% unsure: yes")
	page.Await("#decision .prompt", "bye")
	page.Await("#decision .outcome", "Unsure: yes has 87.5%, under the threshold of 90")
	page.Screenshot("unsure")
}

func testDebugging(t *testing.T, w *Watcher, open func() page) {
	page := open()
	page.Await("#state", "Waiting for the tree")
	robot := attach(t, w, errand(w.Chooser(script{})))
	wait := start(t, robot)
	page.awaitCard(drivePlace, "[data-status=running]")
	page.awaitCard(beepPlace, "[data-status=idle]")
	page.checkLayout()

	heard.Set(robot.Board(), "bring me a coffee")
	page.awaitCard(askPlace, "[data-status=failure]")
	page.Await(card(askPlace), "87.5% no")
	page.Await("#decision .prompt", "bring me a coffee")
	page.Await("#decision .option", "yes12.5%")
	page.Await("#decision .question", "Is it a farewell?")
	page.Await("#decision .outcome", "Decided: no, the likeliest answer.")
	page.Await("#decision .facts", "41 prompt tokens, 30 cached")
	page.Await("#decision h3 .number", "s")
	page.Await(".entry", `heard"bring me a coffee"×1`)

	page.Click(card(beepPlace) + " .icon")
	page.awaitCard(beepPlace, ".breakpoint")
	arrived.Set(robot.Board(), true)
	page.Await("#state", "Held before beep")
	page.awaitCard(drivePlace, "[data-status=success]")
	page.Screenshot("small")
	if got := beeps.Get(robot.Board()); got != 0 {
		t.Errorf("it beeped %d times while held before that", got)
	}
	page.Click("#step")
	page.awaitCard(waitPlace, ".held")
	page.Await(".entry", "beeps1")
	tick := w.view.Load().ticks.Load()
	page.Press("t")
	page.Await("#state", "Held before errand")
	if got := w.view.Load().ticks.Load(); got != tick+1 {
		t.Errorf("the next tick after %d is %d", tick, got)
	}
	page.Press(browser.Down + browser.Right + browser.Right + browser.Down + "b") // the root, leave, heard anything, and the question
	page.awaitCard(askPlace, ".breakpoint[aria-selected]")
	page.Press("c")
	page.awaitCard(askPlace, ".held")
	page.Press("b")
	page.awaitCard(askPlace, ":not(.breakpoint)")
	page.Click("#continue")
	page.Await("#state", "Live")

	heard.Set(robot.Board(), "bye")
	if status := wait(); status != tree.Success {
		t.Errorf("the errand ended in %v", status)
	}
	page.Await("#decision .option", "yes87.5%")
	page.awaitCard(waitPlace, "[data-status=halted]")
	must(t, w.Close())
	page.Await("#state", "Ended: success")
	page.Click(".call:last-child")
	page.Await("#decision .prompt", "bring me a coffee")
	if foreign := page.number("performance.getEntriesByType('resource').filter(r => !r.name.startsWith(location.href)).length"); foreign > 0 {
		t.Errorf("the page loaded %v things from elsewhere", foreign)
	}
}

func testTextStaysText(t *testing.T, w *Watcher, open func() page) {
	const markup = "<script>f()</script><img src=x>&amp;"
	key := tree.NewKey[string](markup, markup)
	robot := attach(t, w, tree.SubTree(markup, tree.Scope{Values: map[string]any{markup: markup}}, tree.Sequence("",
		agent.Generate(markup, w.Generator(script{}), agent.Generation[string, string]{Input: key}).With(markup, markup),
		tree.Action("", func(*tree.Place) (tree.Status, error) { return tree.Idle, errors.New(markup) }),
	)))
	start(t, robot)
	page := open()
	page.Await(card(2)+" .detail", markup)
	page.Click(card(2))
	for _, selector := range []string{".label", ".entry .name", ".entry code", "#entries h3", ".asker", ".answer", ".prompt", ".reply", "#fault", "#selection h3", "#selection code", "title"} {
		page.Await(selector, markup)
	}
	page.awaitCard(3, ".blamed")
	if got := page.number("document.querySelectorAll('script, img').length"); got != 2 {
		t.Errorf("there are %v scripts and images, and the page has two of its own", got)
	}
}

// warehouse returns a tree of the given size, of uneven shape, that keeps running.
func warehouse(random *rand.Rand, size int, last bool) tree.Node {
	pick := func(words ...string) string { return words[random.IntN(len(words))] }
	thing := pick("dock", "shelf", "battery", "pallet", "door", "gripper", "route", "charging bay", "lift")
	if size == 1 {
		if last {
			return tree.Action("drive to "+thing, func(*tree.Place) (tree.Status, error) { return tree.Running, nil })
		} else if random.IntN(3) == 0 {
			return tree.Condition(thing+" ready", func(*tree.Place) bool { return true })
		}
		return tree.Action(pick("find ", "scan ", "approach ", "check ")+thing, succeed)
	}
	var children []tree.Node
	for rest := size - 1; rest > 0; {
		part := min(rest, 1+random.IntN(max(size/2, 1)))
		rest -= part
		children = append(children, warehouse(random, part, last && rest == 0))
	}
	switch {
	case size == 2:
		return tree.Retry("", 3, children[0])
	case last:
		return tree.ReactiveSequence("serve "+thing, children...)
	case random.IntN(2) == 0:
		return tree.Fallback("recover "+thing, children...)
	}
	return tree.Sequence("use "+thing, children...)
}

func testHundredNodes(t *testing.T, w *Watcher, open func() page) {
	start(t, attach(t, w, warehouse(rand.New(rand.NewPCG(1, 2)), 100, true)))
	page := open()
	page.awaitCard(99, "[data-status=running]")
	page.checkLayout()
	page.Screenshot("hundred")
	fitted := page.number(scale)
	if count := page.number(cards + ".length"); count != 100 || fitted < 0.65 {
		t.Errorf("%v cards are shown, at %.2f of their size", count, fitted)
	}

	page.Scroll(500, 400, -400)
	eventually(t, "the zoom", func() bool { return page.number(scale) > fitted })
	before := page.number(cards + "[0].left")
	page.Drag(500, 400, 400, 400)
	eventually(t, "the drag", func() bool { return page.number(cards+"[0].left") < before-99 })
	page.Press("fr")
	page.awaitCard(99, "[aria-selected]")
	page.checkLayout()
	page.Press(browser.Left + browser.Enter)
	page.Await("[aria-selected][aria-expanded=false]", "+")
	if page.number(cards+".length") >= 100 {
		t.Error("folding hid nothing")
	}
}

func testThousandNodes(t *testing.T, w *Watcher, open func() page) {
	attach(t, w, wide(91, succeed))
	page := open()
	page.Await("[aria-expanded=false]", "group 90Sequence+10")
	page.checkLayout()
	if fitted := page.number(scale); fitted < 0.65 {
		t.Errorf("the cards are shown at %.2f of their size", fitted)
	}
	page.Press("/leaf 77.3")
	page.Await("[aria-selected]", "leaf 77.3")
	page.Screenshot("thousand")
}
