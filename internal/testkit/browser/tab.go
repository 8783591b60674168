package browser

import "testing"

// NewTab opens a page in another tab, which gets all commands until the subtest ends.
func (b Browser) NewTab(t *testing.T, url string) {
	b.T = t
	var previous string
	b.Do("GET", "/window", nil, &previous)
	var opened struct{ Handle string }
	b.Do("POST", "/window/new", object{"type": "tab"}, &opened)
	b.Do("POST", "/window", object{"handle": opened.Handle}, nil)
	t.Cleanup(func() {
		b.Do("DELETE", "/window", object{}, nil)
		b.Do("POST", "/window", object{"handle": previous}, nil)
	})
	b.Do("POST", "/url", object{"url": url}, nil)
}
