package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strings"
)

// maxListing is room for about a hundred thousand files.
const maxListing = 16 << 20

// Cached returns the paths of the files that are in Dir.
func (r *Repository) Cached() (names []string) {
	if r.commit == "" {
		return nil
	}
	_ = fs.WalkDir(os.DirFS(r.Dir()), ".", func(name string, _ fs.DirEntry, _ error) error { // what cannot be read is not cached
		if r.Has(name) {
			names = append(names, name)
		}
		return nil
	})
	return names
}

// List asks the hub for the paths of all the files.
func (r *Repository) List(ctx context.Context) (names []string, err error) {
	if err := r.connect(); err != nil {
		return nil, err
	}
	address := strings.TrimRight(r.client.endpoint.String(), "/") + "/api/models/" + r.id + "/revision/" + url.PathEscape(cmp.Or(r.commit, r.revision))
	var text []byte
	err = retry(ctx, func() (bool, error) {
		return false, r.client.send(ctx, call{method: http.MethodGet, address: address}, func(response *http.Response) (err error) {
			text, err = io.ReadAll(io.LimitReader(response.Body, maxListing))
			return err
		})
	})
	if err != nil {
		return nil, fmt.Errorf("list the files: %w", err)
	}
	var listing struct {
		Commit string `json:"sha"`
		Files  []struct {
			Name string `json:"rfilename"`
		} `json:"siblings"`
	}
	if json.Unmarshal(text, &listing) != nil || !sha1Pattern.MatchString(listing.Commit) {
		return nil, fmt.Errorf("%s did not list the files as a hub does; check HF_ENDPOINT, and any proxy or sign-in page in between", r.client.endpoint.Host)
	}
	r.commit = cmp.Or(r.commit, listing.Commit)
	for _, file := range listing.Files {
		names = append(names, file.Name)
	}
	return names, nil
}
