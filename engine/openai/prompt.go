package openai

import (
	"slices"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// greeting is a message to try a chat template with.
var greeting = sapwood.Message{Role: sapwood.User, Content: "Hello"}

func (m *Model) checkPrompt(p sapwood.Prompt) error {
	_, isSapwood := m.dialect.(sapwoodServer)
	switch {
	case len(p.TemplateVariables) > 0 && !isSapwood:
		return cannot("only a local model or another Sapwood takes TemplateVariables")
	case len(p.Messages) > 0 && p.Text != "":
		return invalid("the prompt has both Text and Messages; set one of them")
	case len(p.Messages) == 0 && (p.Messages != nil || p.ReplyStart != ""):
		return invalid("the conversation is empty; add a message, or use Text")
	}
	return nil
}

func hasImage(p sapwood.Prompt) bool {
	return slices.ContainsFunc(p.Messages, func(m sapwood.Message) bool { return !m.Image.IsZero() })
}

// messagesOf joins a message with an image to its neighbours of the same role, since many
// chat templates want the roles to alternate.
func messagesOf(p sapwood.Prompt) (sent []wire.Message) {
	isImage := func(part wire.Part) bool { return part.ImageURL != nil }
	isEmpty := func(part wire.Part) bool { return !isImage(part) && part.Text == "" }
	for _, message := range p.Messages {
		content := wire.TextContent(message.Content)
		if address, _ := message.Image.MarshalText(); address != nil {
			content = slices.Insert(content, 0, wire.Part{Type: "image_url", ImageURL: &wire.ImageURL{URL: string(address)}})
		}
		if last := len(sent) - 1; last >= 0 && sent[last].Role == string(message.Role) {
			if joined := slices.Concat(sent[last].Content, content); slices.ContainsFunc(joined, isImage) {
				content = joined
				sent = sent[:last]
			}
		}
		if len(content) > 1 {
			content = slices.DeleteFunc(content, isEmpty)
		}
		sent = append(sent, wire.Message{Role: string(message.Role), Content: content})
	}
	return sent
}

// messagesWithReplyStart is for a request with continue_final_message.
func messagesWithReplyStart(p sapwood.Prompt) []wire.Message {
	if p.ReplyStart == "" {
		return messagesOf(p)
	}
	return append(messagesOf(p), wire.Message{Role: "assistant", Content: wire.TextContent(p.ReplyStart)})
}

// withoutReplyStart is for a server that cannot go on from the start of a reply.
func (s *remote) withoutReplyStart(p sapwood.Prompt) (sapwood.Prompt, error) {
	if p.ReplyStart == "" {
		return p, nil
	}
	if !s.approximate {
		return p, cannot("this server cannot go on from the start of a reply; %s", wayOut)
	}
	instruction := "Your reply has begun with the text below. Write only what comes next, and do not repeat it.\n\n" + p.ReplyStart
	p.ReplyStart = ""
	p.Messages = slices.Clone(p.Messages)
	if last := &p.Messages[len(p.Messages)-1]; last.Role == sapwood.User {
		last.Content += "\n\n" + instruction
	} else {
		p.Messages = append(p.Messages, sapwood.Message{Role: sapwood.User, Content: instruction})
	}
	return p, nil
}

const wayOut = "use another model for this, or allow an approximation with --approximate or Options.Approximate"
