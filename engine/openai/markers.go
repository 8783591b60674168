package openai

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/sapwood/sapwood"
)

// Only a Sapwood server can be asked to keep text from becoming control tokens. For the
// others, a zero-width space breaks each marker.

var (
	// knownMarker matches the start of the well-known families' markers.
	knownMarker = regexp.MustCompile(`<[|｜]|\[\||<\w+\|>|` +
		`</?(s|bos|eos|sop|think|thought|tool_call|tool_response|image|(start|end)_of_\w+|__media_\w*|seed:\w+|(extra_id|SPECIAL)_\d+)>|` +
		`\[/?(INST|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_CALLS|TOOL_RESULTS|THINK|gMASK)\]`)
	// possibleMarker matches a word in angle or square brackets.
	possibleMarker = regexp.MustCompile(`<[^\s<>]{0,30}\pL[^\s<>]{0,30}>|\[[^\s\[\]]{0,30}\pL[^\s\[\]]{0,30}\]`)
)

// maxPossibleMarkers bounds those that one request has the server look up.
const maxPossibleMarkers = 4096

// markers remembers which possible markers are one token to a server that tokenizes.
type markers struct {
	mutex    sync.Mutex
	found    map[string]bool // no more than the vocabulary has
	ordinary map[string]bool // emptied when it grows large
}

func (k *markers) lookUp(word string) (isMarker, known bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	return k.found[word], k.found[word] || k.ordinary[word]
}

func (k *markers) record(word string, isMarker bool) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	if k.found == nil {
		k.found = map[string]bool{}
	}
	if k.ordinary == nil || len(k.ordinary) > 2*maxPossibleMarkers {
		k.ordinary = map[string]bool{}
	}
	if isMarker {
		k.found[word] = true
	} else {
		k.ordinary[word] = true
	}
}

// learnMarkers asks the server about each new possible marker in a prompt and its completions.
func (t *tokenizing) learnMarkers(ctx context.Context, p sapwood.Prompt, completions []string) error {
	if p.ControlTokens {
		return nil
	}
	texts := []string{p.Text, p.ReplyStart}
	for _, message := range p.Messages {
		texts = append(texts, message.Content)
	}
	// A marker may begin in the prompt and end in a completion.
	join := p.Text + p.ReplyStart
	join = join[max(0, len(join)-256):]
	for _, completion := range completions {
		texts = append(texts, join+completion)
	}
	words := possibleMarker.FindAllString(strings.Join(texts, "\n"), -1)
	slices.Sort(words)
	words = slices.DeleteFunc(slices.Compact(words), func(word string) bool {
		_, known := t.markers.lookUp(word)
		return known || knownMarker.MatchString(word)
	})
	if len(words) > maxPossibleMarkers {
		return invalid("the text has %d different words in brackets, and the limit is %d, since each may be a control token", len(words), maxPossibleMarkers)
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(requestsAtOnce)
	for _, word := range words {
		group.Go(func() error {
			ids, err := t.spell(ctx, "\n", word)
			if err == nil {
				t.markers.record(word, len(ids) == 1)
			}
			return err
		})
	}
	return group.Wait()
}

// escapePrompt returns a copy of a prompt, with its markers broken.
func (k *markers) escapePrompt(p sapwood.Prompt) sapwood.Prompt {
	p.Text = k.escape(p, p.Text)
	p.ReplyStart = k.escape(p, p.ReplyStart)
	p.Messages = slices.Clone(p.Messages)
	for i, message := range p.Messages {
		p.Messages[i].Content = k.escape(p, message.Content)
	}
	return p
}

// escape breaks the markers in a text, unless its prompt allows control tokens.
func (k *markers) escape(p sapwood.Prompt, text string) string {
	if p.ControlTokens {
		return text
	}
	text = possibleMarker.ReplaceAllStringFunc(text, func(word string) string {
		if isMarker, _ := k.lookUp(word); isMarker {
			return broken(word)
		}
		return word
	})
	return knownMarker.ReplaceAllStringFunc(text, broken)
}

func broken(marker string) string {
	_, size := utf8.DecodeRuneInString(marker)
	return marker[:size] + "\u200b" + marker[size:]
}
