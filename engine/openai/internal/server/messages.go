package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// conversationOf puts messages in the three roles that every template knows. Calls
// are left out, and told with their results at the end of the user's turn.
func conversationOf(messages []wire.Message) ([]sapwood.Message, error) {
	conversation := make([]sapwood.Message, 0, len(messages))
	var calls map[string]wire.Call // the latest, by id
	var results []string
	for i, m := range messages {
		param := fmt.Sprintf("messages[%d]", i)
		read, err := messagesOf(m, param)
		if err != nil {
			return nil, err
		}
		call, called := calls[m.ToolCallID]
		switch {
		case m.Role == "tool" && !called:
			return nil, rejectParam(param+".tool_call_id", "is %.100q, which is not among the latest tool_calls, or has its result already", m.ToolCallID)
		case m.Role == "tool":
			delete(calls, m.ToolCallID)
			results = append(results, fmt.Sprintf("(The tool %s %s returned %s.)", call.Name, asJSON(call.Arguments), asJSON(read[0].Content)))
			continue
		case len(m.ToolCalls) > 0:
			calls = map[string]wire.Call{}
			for _, call := range m.ToolCalls {
				calls[call.ID] = call.Function
			}
			if read[0].Content == "" {
				continue
			}
		}
		conversation = append(withResults(conversation, results), read...)
		results = nil
	}
	return withResults(conversation, results), nil
}

// messagesOf returns one message, and one more for each image after its first part.
func messagesOf(m wire.Message, param string) ([]sapwood.Message, error) {
	switch {
	case m.Role == "developer":
		m.Role = "system"
	case !slices.Contains([]string{"system", "user", "assistant", "tool"}, m.Role):
		return nil, rejectParam(param+".role", "is %.40q, and must be system, developer, user, assistant or tool", m.Role)
	}
	if m.Content == nil && m.Role != "assistant" {
		return nil, rejectParam(param+".content", "is missing")
	}
	if len(m.ToolCalls) > 0 && m.Role != "assistant" {
		return nil, rejectParam(param+".tool_calls", "can only be the assistant's")
	}
	if m.Content.Text() == "" && m.Role == "assistant" && m.Refusal != "" {
		m.Content = wire.TextContent(m.Refusal)
	}
	messages := []sapwood.Message{{Role: sapwood.Role(m.Role)}}
	start := 0 // the first part of the last message
	for i, part := range m.Content {
		partParam := fmt.Sprintf("%s.content[%d]", param, i)
		if part.ImageURL != nil && (part.Type == "text" || part.Text != "") {
			return nil, rejectParam(partParam, "has both text and image_url; give each a part of its own")
		}
		if part.Type == "text" {
			continue
		}
		image, err := imageOfPart(part, m.Role, partParam)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			messages[len(messages)-1].Content = m.Content[start:i].Text()
			messages = append(messages, sapwood.Message{Role: sapwood.User})
			start = i
		}
		messages[len(messages)-1].Image = image
	}
	messages[len(messages)-1].Content = m.Content[start:].Text()
	if m.Role == "user" && m.Name != "" {
		messages[0].Content = m.Name + ": " + messages[0].Content
	}
	return messages, nil
}

// imageOfPart fetches nothing. Whether it can see an image is the model's to say.
func imageOfPart(part wire.Part, role, param string) (image sapwood.Image, _ error) {
	if part.Type != "image_url" || role != "user" {
		return image, rejectParam(param+".type", "is %.40q, and must be text or, from the user, image_url", part.Type)
	}
	address := valueOr(part.ImageURL, wire.ImageURL{}).URL
	if !strings.HasPrefix(address, "data:") {
		return image, rejectParam(param+".image_url.url", "must be a data URL, since this server fetches nothing")
	}
	if err := image.UnmarshalText([]byte(address)); err != nil {
		return image, rejectParam(param+".image_url.url", "cannot be read: %v", err)
	}
	return image, nil
}

// withResults keeps the turns alternating, which some templates insist on.
func withResults(conversation []sapwood.Message, results []string) []sapwood.Message {
	if results == nil {
		return conversation
	}
	text := strings.Join(results, "\n")
	if last := len(conversation) - 1; last >= 0 && conversation[last].Role == sapwood.User {
		conversation[last].Content += "\n\n" + text
		return conversation
	}
	return append(conversation, sapwood.Message{Role: sapwood.User, Content: text})
}

// asJSON puts a text on one line as a JSON value, so that it cannot pass for the user's words.
func asJSON(text string) string {
	var compact bytes.Buffer
	if json.Compact(&compact, []byte(text)) == nil {
		return compact.String()
	}
	quoted, _ := wire.Marshal(text) // any string can be
	return string(quoted)
}
