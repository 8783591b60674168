package dialog

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sapwood/sapwood/tree"
)

// A shop takes orders, and hangs up on those that it is told to.
type shop struct {
	*httptest.Server
	mutex        sync.Mutex
	orders, keys []string
}

func newShop(t *testing.T) *shop {
	s := &shop{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.orders, s.keys = append(s.orders, string(body)), append(s.keys, r.Header.Get("Idempotency-Key"))
		if strings.Contains(string(body), "hang up") {
			panic(http.ErrAbortHandler)
		}
		_, _ = fmt.Fprint(w, len(s.orders))
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *shop) post(field string) tree.Node {
	return HTTPRequest("", Request{URL: s.URL, Body: "[{{ message.text ?? '' }}]", Field: field, Client: s.Client()})
}

func (s *shop) order() tree.Node {
	return tree.IfThenElse("", s.post("context.number"), Tell("Order {{ context.number }}."), Tell("{{ context.error }}"))
}

// take returns the orders and keys since it was last called.
func (s *shop) take() (orders, keys []string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	orders, keys = s.orders, s.keys
	s.orders, s.keys = nil, nil
	return orders, keys
}

func from(t *testing.T, record Record) *Options {
	return &Options{History: open(t, HistoryOptions{Store: &shelf{record}})}
}

func TestNoSaveSendsARequestAgain(t *testing.T) {
	s, store := newShop(t), &recorder{}
	root := unnamed("What?", s.order())
	play(t, &Options{History: open(t, HistoryOptions{Store: store})}, root, "What? / > tea / Order 1. / (end)")
	if _, keys := s.take(); len(keys) != 1 || len(keys[0]) < 20 {
		t.Fatalf("the keys are %q", keys)
	}
	rest := []string{"What?", "* its outcome is unknown / (end)", "Order 1. / (end)", "(end)", "What?"}
	if len(store.all) != len(rest) {
		t.Fatalf("there were %d saves", len(store.all))
	}
	for i, record := range store.all {
		play(t, from(t, record), root, rest[i])
	}
	// The tree may also have changed meanwhile.
	play(t, from(t, store.all[1]), sequence(unnamed("Age?"), root), "Age? / > 20 / What? / > tea / * its outcome is unknown / (end)")
	if orders, _ := s.take(); len(orders) > 0 {
		t.Errorf("it sent %q again", orders)
	}
}

func TestAnEditDoesNotSendARequestAgain(t *testing.T) {
	s := newShop(t)
	before := sequence(unnamed("What?", s.order()), unnamed("More?"))
	after := sequence(unnamed("Age?"), before)
	const start = "What? / > tea / Order 1. / More?"
	for _, rest := range []string{"What? / > tea / Order 1. / More?", "What? / > jam / * sent with other values * / More?"} {
		resumed(t, before, start, after, "Age? / > 20 / What?", after, rest)
		if orders, _ := s.take(); len(orders) != 1 {
			t.Errorf("it sent %q", orders)
		}
	}
}

func TestEachOrderOfALoopIsSentWithAKeyOfItsOwn(t *testing.T) {
	s := newShop(t)
	loop := always(s.order())
	resumed(t, loop, "> tea / Order 1.", loop, "> tea / Order 2.", sequence(loop), "> tea / Order 3.")
	if _, keys := s.take(); len(slices.Compact(keys)) != 3 {
		t.Errorf("the keys are %q", keys)
	}
}

func TestOnlyTheTreeTriesAgainAndThenWithTheSameKey(t *testing.T) {
	s := newShop(t)
	root := sequence(unnamed("First?", s.post("")), unnamed("Second?", tree.Retry("", 2, s.post(""))))
	play(t, nil, root, "First? / > tea / Second? / > hang up / (end)") // on the connection that the first left open
	if _, keys := s.take(); len(keys) != 3 || keys[0] == keys[1] || keys[1] != keys[2] {
		t.Errorf("the keys are %q", keys)
	}
}

func TestARequestThatCannotBeSavedIsNotSent(t *testing.T) {
	s := newShop(t)
	options := &Options{History: open(t, HistoryOptions{Store: &archive{full: true}})}
	wantIn(t, tryPlay(t, options, s.post(""), "(end)"), "the disk is full")
	if orders, _ := s.take(); len(orders) > 0 {
		t.Errorf("it sent %q", orders)
	}
}

func TestAVolatileResponseIsNotStored(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "secret") }))
	defer server.Close()
	store, login := &recorder{}, HTTPRequest("", Request{Method: "post", URL: server.URL, Field: "volatile.token", Client: server.Client()})
	play(t, &Options{History: open(t, HistoryOptions{Store: store})}, sequence(login, unnamed("A?")), "A?")
	for _, record := range store.all {
		if strings.Contains(string(record.State), "secret") {
			t.Errorf("it stored %s", record.State)
		}
	}
}

func TestNoSaveCallsAToolAgain(t *testing.T) {
	var keys []string
	pay := NewTool("pay", "Pays.", func(ctx context.Context, _ struct{}) (string, error) {
		keys = append(keys, IdempotencyKey(ctx))
		return "receipt 7", nil
	})
	root := func(tool Tool) tree.Node {
		return unnamed("Well?", tree.Fallback("", Reply("", &ReplyOptions{Tools: []Tool{tool}}), Tell("{{ context.error }}")))
	}
	talk := func(store Store, tool Tool, script string, replies ...string) *fake {
		model := &fake{picks: map[string]string{"bill": "pay", "returned": "none"}, replies: replies}
		options := model.options()
		options.History = open(t, HistoryOptions{Store: store})
		play(t, options, root(tool), script)
		return model
	}
	store := &recorder{}
	talk(store, pay, "Well? / > the bill / Paid. / (end)", "Paid.")
	talk(&shelf{store.all[1]}, pay, "* its outcome is unknown / (end)", "{}")
	wantIn(t, talk(&shelf{store.all[2]}, pay, "Paid. / (end)", "Paid.").prompts, "receipt 7")
	if len(keys) != 1 || keys[0] == "" {
		t.Errorf("the calls had the keys %q", keys)
	}

	reading := &recorder{}
	talk(reading, pay.ReadOnly(), "Well? / > the bill / Paid. / (end)", "Paid.")
	if len(reading.all) != len(store.all)-2 {
		t.Errorf("a tool that only reads took %d saves, and another %d", len(reading.all), len(store.all))
	}
}
