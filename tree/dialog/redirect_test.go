package dialog

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/sapwood/sapwood/tree"
)

func TestARedirectTakesNoKeyToAnotherServer(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "" || r.Referer() != "" || r.ContentLength > 0 {
			t.Errorf("the other server got %v", r.Header)
		}
	}))
	defer other.Close()
	routes := http.NewServeMux()
	routes.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	routes.Handle("/near", http.RedirectHandler("/here", http.StatusTemporaryRedirect))
	routes.HandleFunc("/here", func(http.ResponseWriter, *http.Request) {})
	server := httptest.NewServer(routes)
	defer server.Close()

	send := func(request Request, want string) {
		t.Helper()
		root := tree.Fallback("", tree.Sequence("", HTTPRequest("", request), Tell("sent")), Tell("{{ context.error }}"))
		play(t, nil, root, want)
	}
	key := map[string]string{"X-Key": "secret"}
	send(Request{URL: server.URL + "/away", Headers: key}, "*redirected to another server*")
	send(Request{URL: server.URL + "/away", Body: "{}"}, "*redirected to another server*")
	send(Request{URL: server.URL + "/away?key=secret"}, "sent")
	send(Request{URL: server.URL + "/near", Headers: key}, "sent")
}
