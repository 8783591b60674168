package site

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

// A guard passes on the requests that come from the site's own page.
type guard struct {
	handler http.Handler
	token   string
	name    string // the host that the site was opened with
	public  bool   // whether other machines can reach it
	machine string // this machine's name, if they can
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	header.Set("Cross-Origin-Resource-Policy", "same-origin")
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")

	first, _, slash := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	switch {
	case !g.ownHost(r.Host):
		http.Error(w, "This page is not served under that host name. Use the address that the program gave.", http.StatusForbidden)
	case !OwnOrigin(r):
		http.Error(w, "This page takes no requests from other pages.", http.StatusForbidden)
	case g.token == "":
		g.handler.ServeHTTP(w, r)
	case subtle.ConstantTimeCompare([]byte(first), []byte(g.token)) != 1:
		http.Error(w, "This page needs its token. Use the whole address that the program gave.", http.StatusForbidden)
	case !slash:
		http.Redirect(w, r, "/"+g.token+"/", http.StatusFound)
	default:
		http.StripPrefix("/"+g.token, g.handler).ServeHTTP(w, r)
	}
}

// LoopbackHost reports whether a request is addressed to a name that no other page
// can point at this machine.
func LoopbackHost(r *http.Request) bool { return new(guard).ownHost(r.Host) }

// ownHost ignores the port, which a tunnel changes.
func (g *guard) ownHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	if address, err := netip.ParseAddr(name); err == nil {
		return g.public || address.IsLoopback()
	}
	label, _, _ := strings.Cut(name, ".") // as in robot.local
	machine, _, _ := strings.Cut(g.machine, ".")
	return name != "" && (strings.EqualFold(name, "localhost") || strings.EqualFold(name, g.name) || g.public && strings.EqualFold(label, machine))
}

// OwnOrigin reports whether a request comes from anything but another site's page. It covers
// reads too, unlike [http.CrossOriginProtection]. Following a link to the page is allowed,
// since the page that had the link learns nothing.
func OwnOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host && origin != "https://"+r.Host {
		return false
	}
	switch r.Header.Get("Sec-Fetch-Site") {
	case "", "none", "same-origin":
		return true
	}
	return r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
}
