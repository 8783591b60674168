package webchat

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/browser"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog"
)

func serve(t *testing.T) *Server {
	server, err := Serve(func(channel dialog.Channel, history *dialog.History) (*tree.Tree, error) {
		return tree.New(dialog.Conversation("", channel, &dialog.Options{History: history}, tree.Sequence("", dialog.Tell("Welcome."),
			dialog.Question("", &dialog.QuestionOptions{Loop: true},
				dialog.On(dialog.Match{Intent: dialog.Intent{Name: "bye", Examples: []string{"bye"}}}, dialog.End("")),
				dialog.Otherwise(dialog.Tell("You said {{ message.text }}"))))), nil), nil
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { server.Close() })
	return server
}

func call(t *testing.T, method, url, body string, header ...string) string {
	t.Helper()
	request, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
	if header != nil {
		request.Header.Set(header[0], header[1])
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, text)
}

func TestVisitorsAreKeptApartAndWithinLimits(t *testing.T) {
	server := serve(t)
	visitor := func(n int) string { return fmt.Sprintf("%s%032x/", server.URL(), n) }
	await := func(n int, text string) (view string) {
		browser.Eventually(t, text, func() bool {
			view = call(t, "GET", visitor(n)+"view?version=none", "")
			return strings.Contains(view, text)
		})
		return view
	}
	call(t, "POST", visitor(0)+"send", "apples")
	call(t, "POST", visitor(1)+"send", "pears")
	if await(0, "You said apples"); strings.Contains(await(1, "You said pears")+call(t, "GET", visitor(1)+"memory", ""), "apples") {
		t.Error("one visitor saw another's words")
	}
	call(t, "POST", visitor(0)+"send", "bye")
	await(0, "has ended")
	call(t, "POST", visitor(0)+"send", "again")
	await(0, `"Welcome."},{"role":"user","text":"again"},{"role":"assistant","text":"You said again"}`)

	for n := range maxVisitors {
		call(t, "GET", visitor(n)+"view", "")
	}
	for want, got := range map[string]string{
		"503": call(t, "GET", visitor(maxVisitors)+"view", ""),
		"413": call(t, "POST", visitor(0)+"send", strings.Repeat("a", maxMessageBytes+1)),
		"403": call(t, "POST", visitor(0)+"send", "a", "Origin", "http://elsewhere.example"),
		"404": call(t, "GET", server.URL()+"guess/memory", ""),
	} {
		if !strings.HasPrefix(got, want) {
			t.Errorf("got %q, want %s", got, want)
		}
	}
}

func TestPageSendsShowsAndClears(t *testing.T) {
	if testing.Short() {
		t.Skip("it needs a browser")
	}
	const words = "<img src=x onerror=alert(1)>"
	page := browser.Open(t).Visit(t, serve(t).URL())
	page.Await(".assistant", "Welcome.")
	page.Click("#text")
	page.Press(words + browser.Enter)
	page.Await(".assistant", "You said "+words)
	page.Screenshot("chat")
	page.Click("#show")
	page.Await("#kept .user", words)
	if page.Evaluate("document.images.length") != "0" {
		t.Error("a message became markup")
	}
	page.Click("#close")
	page.Click("#clear")
	page.Click("#delete")
	browser.Eventually(t, "a fresh start", func() bool { return page.Evaluate("document.getElementById('log').textContent") == "Welcome." })
}
