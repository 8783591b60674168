package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/disk/cachedir"
	"github.com/sapwood/sapwood/internal/disk/kept"
	"github.com/sapwood/sapwood/internal/sound/voices"
	"github.com/sapwood/sapwood/models/internal/config"
	"github.com/sapwood/sapwood/models/internal/gguf"
	"github.com/sapwood/sapwood/models/internal/hub"
	"github.com/sapwood/sapwood/models/internal/modelfile"
	"github.com/sapwood/sapwood/models/internal/safetensors"
)

// An Entry is one thing in the caches.
type Entry struct {
	// Name is what [Remove] takes. A model or a voice opens by it too.
	Name string `json:"name"`
	// Kind is one of these, and later releases may add more:
	//   - "language", "encoder", "whisper" or "voice": it is all there.
	//   - "incomplete": a download that did not finish.
	//   - "converted": what was converted or kept for a local model, or for one that is gone.
	//   - "other": files that Sapwood does not run, as other programs leave in the hub's cache.
	Kind string `json:"kind"`
	// Bytes is the size of the download. Revisions that share a file each count it.
	Bytes int64 `json:"bytes"`
	// ConvertedBytes is the size of the weights that were converted from it.
	ConvertedBytes int64 `json:"converted_bytes"`
	// KeptBytes is the size of what it has computed and kept for its next start.
	KeptBytes int64 `json:"kept_bytes"`
}

// List returns what the hub's cache and Sapwood's hold, in order of name. It uses no
// network and writes nothing.
func List(ctx context.Context) ([]Entry, error) {
	items, err := survey(ctx)
	if err != nil {
		return nil, fmt.Errorf("list the cached models: %w", err)
	}
	entries := make([]Entry, len(items))
	for i, item := range items {
		entries[i] = item.Entry
	}
	return entries, nil
}

// CacheDir returns the folder that [Pull] downloads into. It need not exist yet.
func CacheDir() (string, error) { return hub.Cache() }

// An item is an entry and its files.
type item struct {
	Entry
	folder    *hub.Folder // nil if there is no download
	revisions []string    // all that name it
	gguf      string      // the first part, if it is a GGUF model
	files     []string    // in folder
	converted []string    // with the kept files
}

// weights returns the converted files that hold weights.
func (it *item) weights() []string {
	return slices.DeleteFunc(slices.Clone(it.converted), func(path string) bool { return !convertedName.MatchString(filepath.Base(path)) })
}

func survey(ctx context.Context) (items []*item, err error) {
	folders, err := hub.Scan()
	if err != nil {
		return nil, err
	}
	converted, err := convertedFiles()
	if err != nil {
		return nil, err
	}
	for _, folder := range folders {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		items = append(items, itemsOf(folder, converted)...)
	}
	for name, files := range converted {
		items = append(items, &item{Entry: Entry{Name: "converted:" + name, Kind: "converted"}, converted: files})
	}
	for _, item := range items {
		item.Bytes = sizeOf(item.files)
		item.ConvertedBytes = sizeOf(item.weights())
		item.KeptBytes = sizeOf(item.converted) - item.ConvertedBytes
	}
	slices.SortFunc(items, func(a, b *item) int {
		return cmp.Or(cmp.Compare(strings.ToLower(a.Name), strings.ToLower(b.Name)), cmp.Compare(a.Name, b.Name))
	})
	return items, ctx.Err()
}

// itemsOf divides a repository's files among its models, and takes theirs out of converted.
func itemsOf(folder *hub.Folder, converted map[string][]string) []*item {
	items := map[string]*item{}
	for _, snapshot := range folder.Snapshots {
		for _, file := range snapshot.Files {
			next := owner(folder, snapshot, file)
			if items[next.Name] == nil {
				items[next.Name] = next
				place, _ := hub.Place(filepath.Join(snapshot.Dir, next.gguf))
				if next.Kind == "" {
					next.Kind, next.converted = kindOf(snapshot.Dir, next.gguf), converted[cachedir.PackedName(place)]
					delete(converted, cachedir.PackedName(place))
				}
			}
			items[next.Name].files = append(items[next.Name].files, filepath.Join(snapshot.Dir, file))
		}
	}
	for _, item := range items {
		if item.Kind == "voice" && !slices.ContainsFunc(item.files, func(file string) bool { return path.Ext(file) == ".onnx" && allExist("", file, file+".json") }) {
			item.Kind = "incomplete"
		}
	}
	all := slices.Collect(maps.Values(items))
	if len(folder.Leftovers) > 0 {
		all = append(all, &item{Entry: Entry{Name: folder.ID + ":incomplete", Kind: "incomplete"}, folder: folder, files: folder.Leftovers})
	}
	return all
}

// owner names the item that a file belongs to. A voice is one item in all
// revisions, since its name cannot choose among them.
func owner(folder *hub.Folder, snapshot hub.Snapshot, file string) *item {
	voice := voices.Owner(folder.ID, file)
	if voice != "" {
		return &item{Entry: Entry{Name: voice, Kind: "voice"}, folder: folder}
	}
	it := &item{Entry: Entry{Name: folder.ID}, folder: folder, revisions: append(slices.Clip(snapshot.Refs), snapshot.Commit)}
	if it.revisions[0] != "main" {
		it.Name += "@" + it.revisions[0]
	}
	if first := gguf.Models([]string{file}); len(first) > 0 {
		it.gguf = first[0]
		it.Name += ":" + it.gguf
	}
	return it
}

// kindOf tells the kind of a GGUF model in a snapshot, or else of the snapshot's other files.
func kindOf(dir, firstPart string) string {
	kind, needed := "language", gguf.Parts(firstPart)
	if firstPart == "" {
		kind, needed = kindOfFolder(dir)
	}
	if !allExist(dir, needed...) {
		return "incomplete"
	}
	return kind
}

// kindOfFolder goes by the config, and also returns the other files that such a model needs.
func kindOfFolder(dir string) (kind string, needed []string) {
	if _, err := config.ReadWhisper(dir); err == nil {
		return "whisper", whisperFiles
	}
	if _, err := config.ReadEncoder(dir); err == nil {
		poolingFile, err := config.PoolingFile(dir)
		if err != nil {
			return "other", nil
		}
		return "encoder", []string{poolingFile, tokenizerFile, safetensors.Single}
	}
	if _, err := config.Read(filepath.Join(dir, config.Model)); err != nil {
		return "other", nil
	}
	weights, err := safetensors.Files(dir)
	if err != nil {
		return "incomplete", nil
	}
	return "language", append(weights, tokenizerFile)
}

func allExist(dir string, names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !modelfile.Exists(filepath.Join(dir, name)) })
}

var convertedName = regexp.MustCompile(`^([0-9a-f]{20})-(?:vision-)?\d+bit\.sapwood(\.partial)?$`)

// convertedFiles returns the paths of the converted weights and the kept files, by [cachedir.PackedName].
func convertedFiles() (map[string][]string, error) {
	dir, err := cachedir.Path(cachedir.Packed)
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	files := kept.Files()
	for _, entry := range entries {
		if match := convertedName.FindStringSubmatch(entry.Name()); match != nil {
			files[match[1]] = append(files[match[1]], filepath.Join(dir, entry.Name()))
		}
	}
	return files, nil
}

// sizeOf counts a file once, however many links lead to it.
func sizeOf(paths []string) (total int64) {
	counted := map[string]bool{}
	for _, path := range paths {
		target, _ := filepath.EvalSymlinks(path) // a broken link has no size
		if info, err := os.Stat(target); err == nil && !counted[target] {
			counted[target], total = true, total+info.Size()
		}
	}
	return total
}
