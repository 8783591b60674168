package openai

import (
	"errors"
	"slices"

	"github.com/sapwood/sapwood"
)

func checkPrompt(p sapwood.Prompt) error {
	switch {
	case len(p.Messages) > 0 && p.Text != "":
		return errors.New("the prompt has both Text and Messages; set one of them")
	case len(p.Messages) == 0 && (p.Messages != nil || p.ReplyStart != ""):
		return errors.New("the conversation is empty; add a message, or use Text")
	}
	return nil
}

func hasImage(p sapwood.Prompt) bool {
	return slices.ContainsFunc(p.Messages, func(m sapwood.Message) bool { return !m.Image.IsZero() })
}

// messages lays out a prompt's messages. One with an image joins its neighbours of
// the same role, since many chat templates want the roles to alternate.
func (m *Model) messages(p sapwood.Prompt) (sent []wireMessage) {
	for _, message := range p.Messages {
		var content wireContent
		if address, _ := message.Image.MarshalText(); address != nil {
			content = wireContent{{Type: "image_url", ImageURL: &wireImageURL{URL: string(address)}}}
		}
		if message.Content != "" || content == nil {
			content = append(content, wireText(m.asText(p, message.Content))...)
		}
		last := len(sent) - 1
		shows := func(c wireContent) bool { return len(c) > 1 || c[0].ImageURL != nil }
		if last < 0 || sent[last].Role != string(message.Role) || !shows(content) && !shows(sent[last].Content) {
			sent = append(sent, wireMessage{Role: string(message.Role), Content: content})
		} else {
			sent[last].Content = slices.DeleteFunc(append(sent[last].Content, content...), func(part wirePart) bool { return part == wireText("")[0] })
		}
	}
	return sent
}

// withoutReplyStart is for a server that cannot go on from the start of a reply.
func (m *Model) withoutReplyStart(p sapwood.Prompt) (sapwood.Prompt, error) {
	if p.ReplyStart == "" {
		return p, nil
	} else if !m.approximate {
		return p, cannot("this server cannot go on from the start of a reply; %s", wayOut)
	}
	request := "Your reply has begun with the text below. Write only what comes next, and do not repeat it.\n\n" + p.ReplyStart
	p.Messages, p.ReplyStart = slices.Clone(p.Messages), ""
	if last := &p.Messages[len(p.Messages)-1]; last.Role == sapwood.User {
		last.Content += "\n\n" + request
	} else {
		p.Messages = append(p.Messages, sapwood.Message{Role: sapwood.User, Content: request})
	}
	return p, nil
}

const wayOut = "use another model for this, or allow an approximation with --approximate or Options.Approximate"
