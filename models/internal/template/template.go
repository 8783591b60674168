// Package template lays out conversations with a model's Jinja chat template,
// as transformers does.
package template

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ardanlabs/jinja"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/reasoning"
)

// A Template is a compiled chat template. It is safe for concurrent use.
type Template struct {
	compiled  *jinja.Template
	variables map[string]jinja.Value
}

// Compile prepares a template. tokens are its variables, such as "bos_token".
func Compile(source string, tokens map[string]string) (*Template, error) {
	t := &Template{variables: functions()}
	for name, text := range tokens {
		t.variables[name] = jinja.NewString(text)
	}
	t.variables["tools"], t.variables["documents"] = jinja.None(), jinja.None()
	t.variables["enable_thinking"] = jinja.NewBool(false)

	source, err := rewrite(source)
	if err == nil {
		t.compiled, err = jinja.Compile(source)
	}
	if err != nil {
		return nil, fmt.Errorf("the model's chat template does not compile: %w", err)
	}
	return t, nil
}

// Answer, after a conversation's last message, stands for an answer that comes with no
// reasoning. Its content is a Unicode noncharacter.
var Answer = sapwood.Message{Role: sapwood.Assistant, Content: "\uFDD2"}

// Render lays out messages, up to where the assistant's reply begins. If they end with
// [Answer], it closes a block of reasoning that the template ends by opening.
func (t *Template) Render(messages []sapwood.Message) (string, error) {
	last := len(messages) - 1
	if last < 1 || messages[last] != Answer {
		return t.layOut(messages)
	}
	text, err := t.layOut(messages[:last])
	_, closing := reasoning.LeftOpen(text)
	return text + closing, err
}

// layOut makes system messages that the template would refuse or leave out part of a user's.
func (t *Template) layOut(messages []sapwood.Message) (string, error) {
	// The first system message is the last to be given up.
	err := t.checkKept(messages)
	for keep := 1; keep >= 0 && err != nil && !errors.Is(err, errRunaway); keep-- {
		messages = foldSystem(messages, keep)
		err = t.checkKept(messages)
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

// probe stands in for a message's content. No template writes it or alters it.
const probe = "7305918264"

// AfterReply returns what follows an assistant's message, or "" if the template
// will not say.
func (t *Template) AfterReply() string {
	text, _ := t.render([]sapwood.Message{{Role: sapwood.User, Content: "Hello"}, {Role: sapwood.Assistant, Content: probe}}, false)
	_, after, _ := strings.Cut(text, probe)
	return after
}

// checkKept returns an error if the template refuses or leaves out a message
// that is neither the user's nor the assistant's. That can depend on the whole
// conversation: Mistral's keeps the system's only if the user speaks last.
func (t *Template) checkKept(messages []sapwood.Message) error {
	probed := slices.Clone(messages)
	var doubtful []int
	for i, message := range messages {
		if message.Role != sapwood.User && message.Role != sapwood.Assistant {
			probed[i].Content = fmt.Sprintf("%s%d%s", probe, i, probe)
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
		if !kept[fmt.Sprint(i)] {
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
	if last := len(folded) - 1; last >= 0 && folded[last].Role == sapwood.User {
		folded, waiting = folded[:last], slices.Insert(waiting, 0, folded[last].Content)
	}
	return append(folded, sapwood.Message{Role: sapwood.User, Content: strings.Join(waiting, "\n\n")})
}

func (t *Template) render(messages []sapwood.Message, reply bool) (text string, err error) {
	defer func() {
		if cause := recover(); cause != nil { // the library trusts a filter's arguments
			err = fmt.Errorf("it misuses a filter or function: %v", cause)
		}
	}()
	list, size := make([]jinja.Value, len(messages)), 0
	for i, message := range messages {
		list[i] = jinja.NewDict()
		list[i].AsDict().Set("role", jinja.NewString(string(message.Role)))
		list[i].AsDict().Set("content", jinja.NewString(message.Content))
		size += len(message.Role) + len(message.Content)
	}
	variables := maps.Clone(t.variables)
	variables["messages"] = jinja.NewList(list)
	variables["add_generation_prompt"] = jinja.NewBool(reply)
	newBudget(len(messages), size).install(variables)
	return t.compiled.RenderValues(variables)
}
