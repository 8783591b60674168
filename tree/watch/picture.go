package watch

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"net/http"
	"sync"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/picture"
)

const (
	keptImageBytes = 64 << 20 // about 70 raw frames of 640x480
	previewSide    = 640      // pixels
	// lastPreviews is how long the last frame may spend on previews, which a page cannot ask for afterwards.
	lastPreviews = time.Second
)

// nameOf identifies an image in a recording and on the page.
func nameOf(shown sapwood.Image) string {
	if shown.IsZero() {
		return ""
	}
	return fmt.Sprintf("%s sha256:%x", shown.MediaType(), shown.Sum())
}

// keepImages holds on to a call's images, and lets go of those that no longer fit. It copies no pixels.
// The journal's lock is held.
func (j *journal) keepImages(messages []message) {
	for _, m := range messages {
		if m.Image != "" {
			j.images[m.Image] = m.pixels
		}
	}
	if len(j.images) == 0 {
		return
	}
	kept := map[string]sapwood.Image{}
	room := keptImageBytes
	for _, name := range j.imageNames() {
		shown, has := j.images[name]
		if has && shown.Len() <= room {
			kept[name] = shown
			room -= shown.Len()
		}
	}
	j.images = kept
}

// imageNames lists the calls' images, those most worth keeping first. The journal's lock is held.
func (j *journal) imageNames() (names []string) {
	listed := map[string]bool{"": true}
	for _, e := range j.byWorth() {
		for i := range e.Prompt {
			name := e.Prompt[len(e.Prompt)-1-i].Image
			if !listed[name] {
				listed[name] = true
				names = append(names, name)
			}
		}
	}
	return names
}

// image returns the zero Image for one that is not kept.
func (j *journal) image(name string) sapwood.Image {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	return j.images[name]
}

// previews returns as many as there is time for.
func (j *journal) previews() map[string][]byte {
	j.mutex.Lock()
	names := j.imageNames()
	j.mutex.Unlock()
	previews := map[string][]byte{}
	began := time.Now()
	for _, name := range names {
		if time.Since(began) > lastPreviews {
			break
		}
		if file, err := preview(j.image(name)); err == nil {
			previews[name] = file
		}
	}
	return previews
}

// preview returns a small JPEG. It is decoded as for a model, so it is upright and opaque in the same way.
func preview(source sapwood.Image) ([]byte, error) {
	pixels, err := picture.Decode(source)
	if err != nil {
		return nil, err
	}
	side := max(pixels.Width, pixels.Height)
	if side > previewSide {
		pixels = pixels.Resize(max(pixels.Width*previewSide/side, 1), max(pixels.Height*previewSide/side, 1))
	}
	small := image.NewRGBA(image.Rect(0, 0, pixels.Width, pixels.Height))
	for i := range pixels.Width * pixels.Height {
		copy(small.Pix[4*i:], pixels.Pix[3*i:3*i+3]) // JPEG ignores the alpha
	}
	var file bytes.Buffer
	err = jpeg.Encode(&file, small, nil)
	return file.Bytes(), err
}

// A previewer makes one preview at a time and rests in between, so that no number of pages takes a core from the tree.
type previewer struct {
	mutex  sync.Mutex
	rested time.Time
}

func (p *previewer) serve(out http.ResponseWriter, r *http.Request, source sapwood.Image) {
	if source.IsZero() {
		http.Error(out, "That image is no longer kept.", http.StatusNotFound)
		return
	}
	file, err := p.make(r, source)
	if err != nil {
		http.Error(out, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	out.Header().Set("Content-Type", "image/jpeg")
	_, _ = out.Write(file)
}

func (p *previewer) make(r *http.Request, source sapwood.Image) ([]byte, error) {
	const restPerWork = 9
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if err := sleep(r.Context(), p.rested, 0); err != nil {
		return nil, err
	}
	began := time.Now()
	file, err := preview(source)
	p.rested = time.Now().Add(min(restPerWork*time.Since(began), slowestFrames))
	return file, err
}

// serveImage answers for an image of a call, by its name.
func (w *Watcher) serveImage(out http.ResponseWriter, r *http.Request) {
	w.previewer.serve(out, r, w.journal.image(r.FormValue("name")))
}

// serveEntryImage answers for the image that an entry holds now.
func (w *Watcher) serveEntryImage(out http.ResponseWriter, r *http.Request) {
	var held sapwood.Image
	if view := w.view.Load(); view != nil {
		for scope, board := range view.boards {
			if scope == r.FormValue("scope") {
				entry, _ := board.Lookup(r.FormValue("name"))
				held, _ = entry.Value.(sapwood.Image)
			}
		}
	}
	w.previewer.serve(out, r, held)
}
