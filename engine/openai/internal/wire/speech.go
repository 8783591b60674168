package wire

import "encoding/json"

// A SpeechRequest goes to /v1/audio/speech. Clients must name a model and a voice, and any will do.
type SpeechRequest struct {
	Model          string          `json:"model"`
	Voice          json.RawMessage `json:"voice"`
	Input          string          `json:"input"`
	ResponseFormat string          `json:"response_format"`
}
