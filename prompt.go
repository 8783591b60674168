package sapwood

import "fmt"

// A Role says who wrote a message. The model's chat template spells it out.
type Role string

// The roles that every chat model knows.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is one turn of a conversation.
type Message struct {
	Role    Role
	Content string
	// Image is shown to a vision model before Content. For several images, use
	// several messages in a row. A model that reads only text refuses it, with an
	// error that is [errors.ErrUnsupported].
	Image Image `json:",omitzero"`
}

// String shows the message, with only a description of any image.
func (m Message) String() string {
	if m.Image.IsZero() {
		return fmt.Sprintf("{%s %s}", m.Role, m.Content)
	}
	return fmt.Sprintf("{%s [%v] %s}", m.Role, m.Image, m.Content)
}

// A Prompt is what a model continues: literal text, or a conversation that the
// model's chat template lays out. Setting both Text and Messages is an error.
type Prompt struct {
	Text     string
	Messages []Message

	// ReplyStart is the start of the assistant's reply to Messages. The model
	// goes on from it, without reasoning first.
	ReplyStart string

	// TemplateVariables are for the chat template, such as {"enable_thinking": true}. Each is
	// a string, a bool, an int or a float64. One that the template does not read does nothing.
	TemplateVariables map[string]any `json:",omitempty"`

	// ControlTokens lets markers such as <|im_end|> in the prompt and its
	// completions become the model's control tokens. Otherwise they are
	// ordinary text, so that nothing a user types can end or forge a turn.
	ControlTokens bool
}

// Text returns a prompt of literal text.
func Text(text string) Prompt { return Prompt{Text: text} }

// Chat returns a prompt that asks for the assistant's reply to messages.
func Chat(messages ...Message) Prompt {
	if messages == nil {
		messages = []Message{} // an empty conversation is an error, not an empty text
	}
	return Prompt{Messages: messages}
}

// A Token is a piece of text as the model sees it.
type Token struct {
	ID int
	// Text holds the token's raw bytes, which may be part of a character.
	Text string
	// LogProb is the natural log of the token's probability, given all before it.
	LogProb float64
}

// Usage counts the tokens of a call.
type Usage struct {
	PromptTokens     int
	CachedTokens     int // the prompt's tokens that did not have to be computed
	CompletionTokens int
}
