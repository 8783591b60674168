package turn

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/sentence"
)

// The limits on recall.
const (
	// MaxPassages is how many sentences can be found again. The oldest go first.
	MaxPassages = 8192
	// passageBytes keeps a passage within any encoder's context of 256 tokens.
	passageBytes = 240
	// maxRecalled passages go into a prompt, if they have this cosine to the last message.
	maxRecalled = 6
	leastCosine = 0.25
	// askingPenalty comes off the cosine of a passage that only asks. Earlier questions are
	// much like a new one, and would crowd out the statement that answers it.
	askingPenalty = 0.2
	// maxQueries is how many of the last message's passages are looked up, from its end.
	maxQueries = 4
	// patience is how long a reply waits for older passages to be embedded.
	patience  = 10 * time.Second
	batchSize = 64
)

// A Past finds what was said in a conversation by its meaning. It embeds nothing until something
// has left the prompt. It is safe for concurrent use, and a nil one recalls nothing.
type Past struct {
	embedder sapwood.Embedder

	mutex    sync.Mutex
	passages []*passage // the oldest first
	known    map[sapwood.Message]*passage
	indexing *indexing // or nil
	disabled bool      // it is closed, or the model has no encoder
}

type passage struct {
	sapwood.Message
	vector  []float32 // nil until it is embedded
	penalty float32
}

var asking = regexp.MustCompile(
	`(?i)^(what|which|who|where|when|why|how|is|are|do|does|did|can|could|will|would|should|tell|please)\b|[?？]$`)

func newPassage(m sapwood.Message) *passage {
	if asking.MatchString(m.Content) {
		return &passage{Message: m, penalty: askingPenalty}
	}
	return &passage{Message: m}
}

type indexing struct {
	cancel context.CancelFunc
	done   chan struct{}
}

// PastFor returns nil unless a model is a [sapwood.Embedder].
func PastFor(model any) *Past {
	embedder, ok := model.(sapwood.Embedder)
	if !ok {
		return nil
	}
	return &Past{embedder: embedder, known: map[sapwood.Message]*passage{}}
}

// passagesOf returns the sentences of some messages.
func passagesOf(messages []sapwood.Message) (all []sapwood.Message) {
	for _, m := range messages {
		if m.Role == sapwood.System {
			continue
		}
		for _, text := range sentence.Split(m.Content) {
			for text != "" {
				head := headOf(text)
				all = append(all, sapwood.Message{Role: m.Role, Content: strings.Clone(head)})
				text = strings.TrimSpace(text[len(head):])
			}
		}
	}
	return all
}

// headOf returns as many of a text's words as fit in a passage.
func headOf(text string) string {
	if len(text) <= passageBytes {
		return text
	}
	end := strings.LastIndexByte(text[:passageBytes], ' ')
	if end > 0 {
		return text[:end]
	}
	for end = passageBytes; end > 1 && !utf8.RuneStart(text[end]); {
		end--
	}
	return text[:end]
}

// Add notes messages, in the order in which they were said.
func (p *Past) Add(messages ...sapwood.Message) {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, m := range passagesOf(messages) {
		if p.disabled {
			return
		}
		next := p.known[m]
		if next == nil {
			next = newPassage(m)
			p.known[m] = next
		} else { // what is said again is the latest word on its subject
			at := slices.Index(p.passages, next)
			p.passages = slices.Delete(p.passages, at, at+1)
		}
		p.passages = append(p.passages, next)
		if len(p.passages) > MaxPassages {
			delete(p.known, p.passages[0].Message)
			p.passages[0] = nil
			p.passages = p.passages[1:]
		}
	}
}

// Clear forgets everything.
func (p *Past) Clear() {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.passages = nil
	clear(p.known)
}

// Close ends the work in the background, and waits for it.
func (p *Past) Close() {
	if p == nil {
		return
	}
	p.mutex.Lock()
	p.disabled = true
	work := p.indexing
	p.mutex.Unlock()
	if work != nil {
		work.cancel()
		<-work.done
	}
}

// Index starts to embed the new passages in the background, and returns what is closed when that ends.
func (p *Past) Index() <-chan struct{} {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.indexing == nil {
		ctx, cancel := context.WithCancel(context.Background())
		p.indexing = &indexing{cancel, make(chan struct{})}
		go p.index(ctx, p.indexing)
	}
	return p.indexing.done
}

func (p *Past) index(ctx context.Context, work *indexing) {
	defer close(work.done)
	defer work.cancel()
	var err error
	for {
		batch := p.nextBatch(err != nil)
		if batch == nil {
			return
		}
		var vectors [][]float32
		vectors, err = p.embed(ctx, batch)
		p.mutex.Lock()
		for i, vector := range vectors {
			batch[i].vector = vector
		}
		p.mutex.Unlock()
	}
}

// nextBatch returns passages that have no vector, or else ends the indexing.
func (p *Past) nextBatch(giveUp bool) (batch []*passage) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, next := range p.passages {
		if next.vector == nil && len(batch) < batchSize {
			batch = append(batch, next)
		}
	}
	if batch == nil || giveUp || p.disabled {
		p.indexing = nil
		return nil
	}
	return batch
}

// embed logs a failure. The reply then does without, and the next one tries again.
func (p *Past) embed(ctx context.Context, passages []*passage) ([][]float32, error) {
	var request sapwood.EmbedRequest
	for _, next := range passages {
		request.Texts = append(request.Texts, next.Content)
	}
	embedded, err := p.embedder.Embed(ctx, request)
	if err == nil && len(embedded.Vectors) != len(passages) {
		err = errors.New("the encoder did not give a vector for each text")
	}
	switch {
	case err == nil:
		return embedded.Vectors, nil
	case errors.Is(err, errors.ErrUnsupported):
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.disabled = true
		p.passages = nil
		clear(p.known)
	case ctx.Err() == nil:
		slog.Warn("earlier turns could not be recalled", "error", err)
	}
	return nil, err
}

// Recall returns the passages that are nearest to the last of the messages in a prompt, and are
// not among them, in the order in which they were said.
func (p *Past) Recall(ctx context.Context, shown []sapwood.Message) []sapwood.Message {
	hidden := p.hiddenFrom(shown)
	if len(hidden) == 0 || len(shown) == 0 {
		return nil
	}
	select {
	case <-p.Index():
	case <-time.After(patience):
	case <-ctx.Done():
	}
	var queries []*passage
	for _, m := range passagesOf(shown[len(shown)-1:]) {
		queries = append(queries, &passage{Message: m})
	}
	if queries == nil {
		return nil
	}
	wanted, _ := p.embed(ctx, queries[max(len(queries)-maxQueries, 0):]) // with none, nothing is near

	type match struct {
		index  int
		cosine float32
	}
	var matches []match
	p.mutex.Lock()
	for i, candidate := range hidden {
		cosine := nearest(candidate.vector, wanted) - candidate.penalty
		if cosine >= leastCosine {
			matches = append(matches, match{i, cosine})
		}
	}
	p.mutex.Unlock()
	slices.SortFunc(matches, func(a, b match) int { return cmp.Compare(b.cosine, a.cosine) })
	matches = matches[:min(len(matches), maxRecalled)]
	slices.SortFunc(matches, func(a, b match) int { return a.index - b.index })
	var recalled []sapwood.Message
	for _, m := range matches {
		recalled = append(recalled, hidden[m.index].Message)
	}
	return recalled
}

func (p *Past) hiddenFrom(shown []sapwood.Message) []*passage {
	if p == nil {
		return nil
	}
	isShown := map[sapwood.Message]bool{}
	for _, m := range passagesOf(shown) {
		isShown[m] = true
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.disabled {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(p.passages), func(next *passage) bool { return isShown[next.Message] })
}

// nearest returns the highest cosine of a vector to any of some others.
func nearest(vector []float32, others [][]float32) (best float32) {
	for _, other := range others {
		var cosine float32
		for i := range min(len(vector), len(other)) {
			cosine += vector[i] * other[i]
		}
		best = max(best, cosine)
	}
	return best
}

const recalledHeading = "(Earlier in this conversation:\n"

var recalledNote = regexp.MustCompile(regexp.QuoteMeta(recalledHeading) + `(?:.*"\n)+\)\n\n`)

// withRecalled puts passages at the start of a history's last message, so that all before it
// stays in the model's cache.
func withRecalled(history, recalled []sapwood.Message) []sapwood.Message {
	if len(recalled) == 0 {
		return history
	}
	history = slices.Clone(history)
	last := &history[len(history)-1]
	last.Content = recalledHeading + Quote(recalled) + ")\n\n" + last.Content
	return history
}

// WithoutRecalled returns a message of a prompt as it was said.
func WithoutRecalled(content string) string { return recalledNote.ReplaceAllString(content, "") }
