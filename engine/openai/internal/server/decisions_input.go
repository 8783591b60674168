package server

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/openai/internal/wire"
)

// inputOf reads the input of /v1/decisions.
func inputOf(items wire.Items) (input sapwood.Input, _ error) {
	if len(items) == 0 {
		return input, rejectParam("input", "is missing or empty")
	}
	if only := items[0]; len(items) == 1 && len(only.Content) == 1 {
		if only.Type == wire.BareText {
			return sapwood.Input{Text: only.Content[0].Text}, nil
		}
		if only.Role == "user" && only.Content[0].Type == "input_json" && !isAbsent(only.Content[0].Data) {
			return sapwood.Input{JSON: only.Content[0].Data}, nil
		}
	}

	tools := map[string]string{} // by their calls' ids
	for i, item := range items {
		param := fmt.Sprintf("input[%d]", i)
		switch item.Type {
		case "", "message":
			messages, err := messagesOfItem(item, param)
			if err != nil {
				return input, err
			}
			input.Messages = append(input.Messages, messages...)
		case "function_call", "custom_tool_call":
			tool := strings.TrimPrefix(item.Namespace+"."+item.Name, ".")
			tools[item.CallID] = tool
			text := fmt.Sprintf("(Calls the tool %s with %s.)", asJSON(tool), asJSON(cmp.Or(item.Arguments, item.Input)))
			input.Messages = append(input.Messages, sapwood.Message{Role: sapwood.Assistant, Content: text})
		case "function_call_output", "custom_tool_call_output":
			tool, called := tools[item.CallID]
			if !called {
				return input, rejectParam(param+".call_id", "is %.100q, which is no earlier call's", item.CallID)
			}
			output, err := textOfParts(item.Output, param+".output")
			if err != nil {
				return input, err
			}
			input.Messages = withResults(input.Messages, []string{fmt.Sprintf("(The tool %s returned %s.)", asJSON(tool), asJSON(output))})
		default:
			return input, rejectParam(param+".type", "is %.40q, and must be message, or a tool's call or its output", item.Type)
		}
	}
	return input, nil
}

// messagesOfItem reads a message as a chat's message with the same parts is read.
func messagesOfItem(item wire.Item, param string) ([]sapwood.Message, error) {
	if !slices.Contains([]string{"system", "developer", "user", "assistant"}, item.Role) {
		return nil, rejectParam(param+".role", "is %.40q, and must be system, developer, user or assistant", item.Role)
	}
	message := wire.Message{Role: item.Role}
	for i, part := range item.Content {
		if part.Type == "input_image" && item.Role == "user" {
			message.Content = append(message.Content, wire.Part{Type: "image_url", ImageURL: &wire.ImageURL{URL: part.ImageURL}})
			continue
		}
		text, err := textOfPart(part, fmt.Sprintf("%s.content[%d]", param, i))
		if err != nil {
			return nil, err
		}
		message.Content = append(message.Content, wire.Part{Type: "text", Text: text})
	}
	return messagesOf(message, param)
}

func textOfParts(parts wire.InputParts, param string) (string, error) {
	var texts []string
	for i, part := range parts {
		text, err := textOfPart(part, fmt.Sprintf("%s[%d]", param, i))
		if err != nil {
			return "", err
		}
		texts = append(texts, text)
	}
	return strings.Join(texts, "\n"), nil
}

func textOfPart(part wire.InputPart, param string) (string, error) {
	switch part.Type {
	case "input_text", "output_text":
		return part.Text, nil
	case "refusal":
		return part.Refusal, nil
	case "input_json":
		if isAbsent(part.Data) {
			return "", rejectParam(param+".data", "is missing")
		}
		return textOf(part.Data), nil
	}
	return "", rejectParam(param+".type", "is %.40q, and must be input_text, input_json or, in a user's message, input_image", part.Type)
}
