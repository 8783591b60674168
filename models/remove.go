package models

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gofrs/flock"

	"github.com/sapwood/sapwood/models/internal/gguf"
	"github.com/sapwood/sapwood/models/internal/hub"
)

// Remove deletes entries that [List] returns, with their converted weights and what
// they have kept, and returns the bytes freed. A name may also be in another form that
// [Pull] takes.
//
// A name is one entry. The repository's other revisions, quantisations and voices
// stay, and a local model is never deleted. If any name is not cached, or is being
// downloaded or converted, nothing is removed. A model that is open goes on working.
func Remove(ctx context.Context, names ...string) (freed int64, err error) {
	items, err := survey(ctx)
	if err != nil {
		return 0, fmt.Errorf("remove: %w", err)
	}
	var chosen []*item
	for _, name := range names {
		item, err := choose(items, name)
		if err == nil {
			err = item.checkIdle()
		}
		if err != nil {
			return 0, fmt.Errorf("remove %.300q: %w; nothing was removed", name, err)
		}
		chosen = append(chosen, item)
	}
	for _, item := range chosen {
		bytes, err := hub.DeleteFiles(item.converted)
		if freed += bytes; err == nil && item.folder != nil {
			bytes, err = item.folder.Delete(item.files)
			freed += bytes
		}
		if err != nil {
			return freed, fmt.Errorf("remove %s: %w", item.Name, err)
		}
	}
	return freed, nil
}

func choose(items []*item, name string) (*item, error) {
	if i := slices.IndexFunc(items, func(it *item) bool { return it.Name == strings.TrimSpace(name) }); i >= 0 {
		return items[i], nil
	}
	source, err := parseName(name)
	if err != nil {
		return nil, err
	} else if source.path != "" {
		return nil, errors.New("that is a path, and only the cache's entries are removed, by their names")
	}
	var related []string
	byFile := map[string]*item{} // of the revision; "" is the one that is not GGUF
	var files []string
	for _, it := range items {
		if it.folder == nil || !strings.EqualFold(it.folder.ID, source.id) {
			continue
		}
		related = append(related, it.Name)
		if it.folder.ID == source.id && slices.Contains(it.revisions, cmp.Or(source.revision, "main")) {
			byFile[it.gguf], files = it, append(files, it.gguf)
		}
	}
	if file, err := gguf.Pick(files, source.quant); source.quant != "" && err == nil {
		return byFile[file], nil
	}
	switch {
	case source.quant == "" && byFile[""] != nil:
		return byFile[""], nil
	case len(related) > 0:
		return nil, fmt.Errorf("no one entry has that name; choose from %.2000s", strings.Join(related, ", "))
	}
	return nil, errors.New(`it is not cached; "sapwood models" lists what is`)
}

// checkIdle refuses an item that some process is writing.
func (it *item) checkIdle() (err error) {
	var locks []string
	if it.folder != nil {
		if locks, err = it.folder.Locks(); err != nil {
			return err
		}
	}
	for _, file := range it.weights() {
		locks = append(locks, strings.TrimSuffix(file, ".partial")+".lock")
	}
	for _, path := range locks {
		lock := flock.New(path)
		free, err := lock.TryRLock()
		if lock.Close(); err == nil && !free {
			return errors.New("it is being downloaded or converted; wait for that, or stop it")
		}
	}
	return nil
}
