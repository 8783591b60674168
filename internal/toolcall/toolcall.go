// Package toolcall finds the call that a person has asked for, in a dialogue or through the server.
//
// It decides whether the last message asks for a tool, has the model copy the arguments out of
// the conversation, and keeps only those that are really there:
//
//	"Send 20 to Bo"           transfer {"amount":20,"to":"Bo"}
//	"Send some money to Bo"   transfer {"to":"Bo"}, and amount is missing
//	"Do not send any money"   no call
package toolcall

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
)

// A Tool is a function that may be called.
type Tool struct {
	Name, Description string
	Schema            json.RawMessage // of its arguments
}

// A Request asks what to call next.
type Request struct {
	// Messages end with what the person said last. The results of Done are no part of them.
	Messages []sapwood.Message
	Tools    []Tool
	// Done are the calls that have been made since the person last spoke. Their reports can
	// give an argument's value, and cannot ask for a call.
	Done []Result
	// Forced says that the program wants a call, whatever the person said.
	Forced bool
	// MaxTokens bounds the arguments. Zero is 512. Running out is [sapwood.ErrUnfinished].
	MaxTokens int
	// Keep says that the tools are part of the program, as in [sapwood.Question].
	Keep bool
}

// A Result is a call that has been made.
type Result struct {
	Tool      string
	Arguments json.RawMessage
	Report    string // what it gave, or its error
}

// A Call is what the person asked for. Make it only if it is [Call.Ready].
type Call struct {
	// Tool is "" if no call was asked for.
	Tool string
	// Arguments has only values that the conversation holds.
	Arguments json.RawMessage
	// Missing are the required arguments that were not given. [Call.Question] asks for them.
	Missing []Argument
	// Sure is false if the person may not have asked for this. Ask them, or call nothing.
	Sure  bool
	Usage sapwood.Usage
}

// An Argument is one of a tool's parameters.
type Argument struct {
	Name, Description string
}

// Ready reports whether the call was surely asked for, and has all that it needs.
func (c Call) Ready() bool { return c.Tool != "" && c.Sure && len(c.Missing) == 0 }

const askingFor = "Please tell me "

// Question asks the person for the missing arguments.
func (c Call) Question() string {
	var wanted []string
	for _, argument := range c.Missing {
		text := "the " + inWords(argument.Name)
		if slices.Contains([]string{"to", "from", "for", "at", "on", "with", "when", "where", "who"}, inWords(argument.Name)) {
			text = `the value of "` + argument.Name + `"`
		}
		if argument.Description != "" {
			text += " (" + strings.TrimSuffix(oneLine(argument.Description), ".") + ")"
		}
		wanted = append(wanted, text)
	}
	return askingFor + strings.Join(wanted, " and ") + "."
}

// A finder serves one request.
type finder struct {
	Request
	decider   sapwood.Decider
	generator sapwood.Generator
	usage     sapwood.Usage
	confirmed bool // whether the model has found an argument that was given in other words
}

// Find returns the next call that the conversation asks for, if there is one.
func Find(ctx context.Context, decider sapwood.Decider, generator sapwood.Generator, request Request) (Call, error) {
	if len(request.Messages) == 0 {
		return Call{}, nil
	}
	f := &finder{Request: request, decider: decider, generator: generator}
	call, err := f.find(ctx)
	call.Usage = f.usage
	return call, err
}

// find returns the first call that is sure, of any way to read the last message, or else the first that is not.
func (f *finder) find(ctx context.Context) (unsure Call, _ error) {
	for _, s := range f.spans() {
		call, err := f.findIn(ctx, s)
		switch {
		case err != nil:
			return Call{}, err
		case s.needsValue && !f.Forced && !f.gainsValue(call):
		case call.Sure:
			return call, nil
		case unsure.Tool == "":
			unsure = call
		}
	}
	return unsure, nil
}

func (f *finder) findIn(ctx context.Context, s span) (Call, error) {
	tools := slices.Clone(f.Tools)
	for len(tools) > 0 {
		index, sure, err := f.pick(ctx, s.text, tools)
		if err != nil || index < 0 {
			return Call{}, err
		}
		call, err := f.fill(ctx, tools[index], s.start)
		if errors.Is(err, errParameters) && !sure && !f.Forced { // it would not have been called
			return Call{}, nil
		}
		if err != nil {
			return Call{}, err
		}
		call.Sure = sure
		if f.Forced || !f.repeats(call) {
			return call, nil
		}
		// The message may ask for another tool too.
		tools = slices.Delete(tools, index, index+1)
	}
	return Call{}, nil
}

// gainsValue reports whether the last message gave a call an argument, as "35" does and "never mind" does not.
// A call that lacked one and is now whole has gained it, even if that was given in other words.
func (f *finder) gainsValue(call Call) bool {
	last := len(f.Messages) - 1
	said, before := newEvidence(f.Messages[last].Content), newEvidence(f.Messages[last-2].Content)
	isNew := func(leaf string) bool { return said.holds(leaf) && !before.holds(leaf) }
	wasAsked := strings.Contains(f.Messages[last-1].Content, askingFor)
	return slices.ContainsFunc(leavesOf(call.Arguments), isNew) || wasAsked && call.Ready() && f.confirmed
}

// repeats reports whether a call's tool has been called, and the person asked nothing more of it.
// A second call needs a value that is in their message, and in no call so far.
func (f *finder) repeats(call Call) bool {
	var used []string
	for _, done := range f.Done {
		if done.Tool == call.Tool {
			used = append(used, strings.Join(leavesOf(done.Arguments), "\n"))
		}
	}
	if len(used) == 0 {
		return false
	}
	said := newEvidence(f.Messages[len(f.Messages)-1].Content)
	before := newEvidence(used...)
	isNew := func(leaf string) bool { return said.holds(leaf) && !before.overlaps(leaf) }
	return len(call.Missing) > 0 || !slices.ContainsFunc(leavesOf(call.Arguments), isNew)
}

func (f *finder) decide(ctx context.Context, input sapwood.Input, questions ...sapwood.Question) ([]sapwood.Answer, error) {
	decision, err := f.decider.Decide(ctx, sapwood.DecideRequest{Input: input, Questions: questions})
	f.count(decision.Usage)
	return decision.Answers, err
}

func (f *finder) count(usage sapwood.Usage) {
	f.usage.PromptTokens += usage.PromptTokens
	f.usage.CachedTokens += usage.CachedTokens
	f.usage.CompletionTokens += usage.CompletionTokens
}
