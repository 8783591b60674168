// Package template lays out conversations with a model's Jinja chat template, as
// transformers does. Package jinja runs the template; this one decides what it is given,
// and sees that no message is lost.
//
// With a template that has no place for a system message,
//
//	system: "Be brief."    user: "Hello"
//
// is laid out as one user's message, "Be brief.\n\nHello".
package template

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/models/internal/template/jinja"
)

// A Template is a compiled chat template. It is safe for concurrent use.
type Template struct {
	compiled   *jinja.Template
	variables  map[string]any
	needsParts bool // content must be a list of parts, as for many vision models
	needsTools bool // tools must be a list, though an empty one will do
	alternates bool // the user speaks first, and nobody twice in a row
}

// probe stands in for a message's content. No template writes it or alters it.
const probe = "7305918264"

// Compile prepares a template. tokens are its variables, such as "bos_token".
func Compile(source string, tokens map[string]string) (*Template, error) {
	compiled, err := jinja.Parse(source)
	if err != nil {
		return nil, fmt.Errorf("the model's chat template does not compile: %w", err)
	}
	variables := map[string]any{
		"tools":           nil,
		"documents":       nil,
		"enable_thinking": false,
		checkpoint.Clock:  func(format string) string { return strftime(format, time.Now()) },
	}
	for name, text := range tokens {
		variables[name] = text
	}
	// Find the first way to call the template that keeps a message's content.
	asked := sapwood.Message{Role: sapwood.User, Content: probe}
	usual := &Template{compiled: compiled, variables: variables}
	for _, t := range []*Template{
		usual,
		{compiled: compiled, variables: variables, needsParts: true},
		{compiled: compiled, variables: variables, needsTools: true},
	} {
		text, err := t.render([]sapwood.Message{asked}, true)
		if errors.Is(err, jinja.ErrRunaway) {
			return t, nil
		}
		if strings.Contains(text, probe) {
			_, err := t.render([]sapwood.Message{asked, asked}, true)
			t.alternates = err != nil
			return t, nil
		}
	}
	return usual, nil
}

// Render lays out messages, up to where the assistant's reply begins. System messages that
// the template would refuse or leave out become part of a user's.
func (t *Template) Render(messages []sapwood.Message) (string, error) {
	err := t.checkKept(messages)
	for _, keep := range []int{1, 0} { // the first system message is the last to be given up
		if err != nil && !errors.Is(err, jinja.ErrRunaway) {
			messages = foldSystem(messages, keep)
			err = t.checkKept(messages)
		}
	}
	text := ""
	if err == nil {
		text, err = t.render(messages, true)
	}
	if err != nil {
		return "", fmt.Errorf("the model's chat template cannot lay out this conversation: %w", err)
	}
	return text, nil
}

// AfterReply returns what follows an assistant's message, or "" if the template
// will not say.
func (t *Template) AfterReply() string {
	text, _ := t.render([]sapwood.Message{{Role: sapwood.User, Content: "Hello"}, {Role: sapwood.Assistant, Content: probe}}, false)
	_, after, _ := strings.Cut(text, probe)
	return after
}

// BeforeReply returns the spaces that the template puts between the end of [Template.Render]
// and an assistant's message. There is one after "Assistant:", and none in most templates.
func (t *Template) BeforeReply() string {
	hello := sapwood.Message{Role: sapwood.User, Content: "Hello"}
	asked, _ := t.render([]sapwood.Message{hello}, true)
	answered, _ := t.render([]sapwood.Message{hello, {Role: sapwood.Assistant, Content: probe}}, false)
	before, _, found := strings.Cut(answered, probe)
	gap, follows := strings.CutPrefix(before, asked)
	if !found || !follows || strings.Trim(gap, " ") != "" {
		return ""
	}
	return gap
}

// checkKept returns an error if the template refuses or leaves out a message
// that is neither the user's nor the assistant's. That can depend on the whole
// conversation: Mistral's keeps the system's only if the user speaks last.
func (t *Template) checkKept(messages []sapwood.Message) error {
	probed := slices.Clone(messages)
	var doubtful []int
	for i, message := range messages {
		if message.Role != sapwood.User && message.Role != sapwood.Assistant {
			probed[i].Content = probe + strconv.Itoa(i) + probe
			doubtful = append(doubtful, i)
		}
	}
	if doubtful == nil {
		return nil
	}
	text, err := t.render(probed, true)
	if err != nil {
		return err
	}
	kept := map[string]bool{}
	for part := range strings.SplitSeq(text, probe) {
		kept[part] = true
	}
	for _, i := range doubtful {
		if !kept[strconv.Itoa(i)] {
			return fmt.Errorf("it leaves out messages with the role %q; use system, user or assistant", messages[i].Role)
		}
	}
	return nil
}

// foldSystem moves each system message from messages[keep:] to the start of the
// user's message that follows it or, failing that, the end of the one before.
// With neither, it becomes a user's message.
func foldSystem(messages []sapwood.Message, keep int) []sapwood.Message {
	folded := slices.Clone(messages[:keep])
	var waiting []string
	for _, message := range messages[keep:] {
		switch message.Role {
		case sapwood.System:
			if message.Content != "" {
				waiting = append(waiting, message.Content)
			}
			continue
		case sapwood.User:
			message.Content = strings.Join(append(waiting, message.Content), "\n\n")
			waiting = nil
		}
		folded = append(folded, message)
	}
	if waiting == nil && len(folded) > 0 {
		return folded
	}
	last := len(folded) - 1
	if last >= 0 && folded[last].Role == sapwood.User {
		waiting = slices.Insert(waiting, 0, folded[last].Content)
		folded = folded[:last]
	}
	return append(folded, sapwood.Message{Role: sapwood.User, Content: strings.Join(waiting, "\n\n")})
}

// alternate joins the texts that the user or the assistant wrote in a row. If the assistant
// speaks first, an empty message of the user's goes before.
func alternate(messages []sapwood.Message) (joined []sapwood.Message) {
	opened := false // whether either has spoken
	for len(messages) > 0 {
		first := messages[0]
		speaks := first.Role == sapwood.User || first.Role == sapwood.Assistant
		if first.Role == sapwood.Assistant && !opened {
			joined = append(joined, sapwood.Message{Role: sapwood.User})
		}
		opened = opened || speaks

		texts := []string{first.Content}
		for _, next := range messages[1:] {
			if !speaks || next.Role != first.Role || hasImage(next) {
				break
			}
			texts = append(texts, next.Content)
		}
		first.Content = strings.Join(texts, "\n\n")
		joined = append(joined, first)
		messages = messages[len(texts):]
	}
	return joined
}

func (t *Template) render(messages []sapwood.Message, reply bool) (string, error) {
	if t.alternates {
		messages = alternate(messages)
	}
	list := []any{}
	for _, turn := range turns(messages) {
		list = append(list, jinja.NewDict("role", string(turn[0].Role), "content", t.content(turn)))
	}
	size := 0
	for _, message := range messages {
		size += len(message.Role) + len(message.Content)
	}
	variables := maps.Clone(t.variables)
	variables["messages"] = list
	variables["add_generation_prompt"] = reply
	if t.needsTools {
		variables["tools"] = []any{}
	}
	return t.compiled.Render(variables, limits(len(messages), size))
}

// limits grow with a conversation, so that only a template that runs away meets them.
func limits(messages, bytes int) jinja.Limits {
	return jinja.Limits{
		Steps: 200_000 + 8000*messages + bytes,
		Bytes: 1<<20 + 4096*messages + 16*bytes,
	}
}
