package watch

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/sapwood/sapwood"
)

// What the page keeps of the calls. A recording keeps everything.
const (
	recentCalls = 100
	maxPrompt   = 16 << 10 // bytes, and as many of a reply
	maxMessages = 64
	maxOptions  = 32
	maxLabel    = 160 // bytes of a completion, or of an answer in the list
)

// A journal holds the recent calls, and each node's latest, so that a condition
// which asks all the time does not push out a rare decision.
type journal struct {
	mutex  sync.Mutex
	count  int
	recent [recentCalls]*entry // a ring
	latest map[int]*entry      // by place
	// images are those of the calls, by name, as far as they fit. It is nil until a page is served.
	images map[string]sapwood.Image
}

// An entry's fields are replaced under the journal's lock, and never changed in place.
type entry struct {
	summary
	Prompt   []message `json:"prompt"`
	Question string    `json:"question,omitempty"`
	Options  []option  `json:"options,omitempty"` // the likeliest first
	Others   int       `json:"others,omitempty"`  // how many were left out
	Reply    string    `json:"reply,omitempty"`
	Finish   string    `json:"finish,omitempty"`
	Usage    usage     `json:"usage,omitzero"`
}

type summary struct {
	ID          int     `json:"id"`
	Place       int     `json:"place"` // -1 outside the tree
	Kind        string  `json:"kind"`
	State       string  `json:"state"` // asking, answered, halted or failed
	At          float64 `json:"at"`
	Seconds     float64 `json:"seconds"`
	Answer      string  `json:"answer"` // or the error
	Probability *number `json:"probability,omitempty"`
	Input       string  `json:"input,omitempty"` // the end of a decision's
	Threshold   float64 `json:"threshold,omitempty"`
	Unsure      bool    `json:"unsure,omitempty"`
}

type option struct {
	Text        string  `json:"text"`
	Probability number  `json:"probability"` // among the options
	LogProb     *number `json:"logprob,omitempty"`
}

func (j *journal) open(place int, call *call) *entry {
	e := &entry{summary: summary{Place: place, Kind: call.Request.Kind, State: "asking", At: call.At}, Prompt: shownPrompt(call.Request)}
	if call.Request.Kind == decideKind {
		e.Question = clip(call.Request.Question, maxPrompt)
		e.Input = call.Request.ending()
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.latest == nil {
		j.latest = map[int]*entry{}
	}
	j.count++
	e.ID = j.count
	j.recent[e.ID%recentCalls], j.latest[place] = e, e
	if j.images != nil {
		j.keepImages(call.Request.Messages)
	}
	return e
}

func (j *journal) startKeepingImages() {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	if j.images == nil {
		j.images = map[string]sapwood.Image{}
	}
}

// byWorth returns each node's latest call and then the recent ones, each the newest first. The lock is held.
func (j *journal) byWorth() []*entry {
	calls := slices.SortedFunc(maps.Values(j.latest), func(a, b *entry) int { return b.ID - a.ID })
	for id := j.count; id > max(j.count-recentCalls, 0); id-- {
		calls = append(calls, j.recent[id%recentCalls])
	}
	return calls
}

func (j *journal) close(e *entry, call *call) summary {
	done, answer := *e, &call.Answer // only this call's goroutine writes e
	done.State, done.Seconds, done.Usage, done.Finish = "answered", call.Seconds, answer.Usage, string(answer.Finish)
	done.Answer = clip(answer.Text, maxLabel)
	done.Threshold = answer.Threshold
	done.Unsure = answer.Unsure
	if call.Request.Kind == generateKind {
		done.Reply = clip(answer.Text, maxPrompt)
	} else if call.Request.Kind == likelihoodKind && !answer.failed() {
		done.Answer = fmt.Sprintf("%.2f nats in %d tokens", answer.Scores[0].LogProb, len(answer.Scores[0].Tokens))
		done.Reply = done.Answer
	} else if done.Options, done.Others = shownOptions(call); len(done.Options) > 0 {
		best := done.Options[0]
		done.Answer, done.Probability = cmp.Or(done.Answer, best.Text), new(best.Probability)
	}
	if answer.Halted {
		done.State = "halted"
	} else if answer.Error != "" {
		done.State, done.Answer = "failed", clip(answer.Error, 2*maxLabel)
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	*e = done
	return done.summary
}

// entries returns copies, the oldest first.
func (j *journal) entries() []entry {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	var entries []entry
	for _, e := range j.byWorth() {
		entries = append(entries, *e)
	}
	slices.SortFunc(entries, func(a, b entry) int { return a.ID - b.ID })
	return slices.CompactFunc(entries, func(a, b entry) bool { return a.ID == b.ID })
}

// shownPrompt favours the end of a long prompt, which is the part that changes.
func shownPrompt(request request) []message {
	parts := slices.Clone(request.Messages)
	if request.Text != "" && request.Kind == decideKind {
		parts = append(parts, message{Role: "input", Content: request.Text})
	} else if request.Text != "" {
		parts = append(parts, message{Role: "text", Content: request.Text})
	}
	if request.ReplyStart != "" {
		parts = append(parts, message{Role: "start of the reply", Content: request.ReplyStart})
	}
	shown, room := []message{}, maxPrompt
	for _, part := range slices.Backward(parts) {
		if room <= 0 || len(shown) == maxMessages {
			shown = append(shown, message{Content: "… earlier messages are not shown"})
			break
		}
		shown = append(shown, message{Role: part.Role, Content: clipStart(part.Content, room), Image: part.Image})
		room -= len(part.Content)
	}
	slices.Reverse(shown)
	return shown
}

func shownOptions(call *call) (options []option, others int) {
	probabilities := call.Answer.Probabilities
	if call.Request.Kind == scoreKind {
		probabilities = softmax(call.Answer.Scores)
	}
	for i := range min(len(probabilities), len(call.Request.Completions)) {
		options = append(options, option{Text: clip(call.Request.Completions[i], maxLabel), Probability: probabilities[i]})
		if call.Request.Kind == scoreKind {
			options[i].LogProb = new(call.Answer.Scores[i].LogProb)
		}
	}
	slices.SortStableFunc(options, func(a, b option) int { return cmp.Compare(b.Probability, a.Probability) })
	shown := min(len(options), maxOptions)
	return slices.Clone(options[:shown]), len(options) - shown
}

func softmax(scores []score) []number {
	best, sum := number(math.Inf(-1)), number(0)
	for _, score := range scores {
		best = max(best, score.LogProb)
	}
	weights := each(scores, func(s score) number { return number(math.Exp(float64(s.LogProb - best))) })
	for _, weight := range weights {
		sum += weight
	}
	return each(weights, func(weight number) number { return weight / sum })
}
