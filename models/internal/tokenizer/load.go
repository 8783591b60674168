package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood/internal/disk/smallfile"
)

// Describe reads the tokenizer in a model's folder: tokenizer.json and, where they
// exist, tokenizer_config.json, special_tokens_map.json and chat_template.jinja.
// stops are the EOS ids that the model's own configuration gives.
func Describe(dir string, stops []int32) (*Description, error) {
	path := filepath.Join(dir, "tokenizer.json")
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w; transformers writes one with AutoTokenizer's save_pretrained", err)
	}
	if err != nil {
		return nil, err
	}
	description, err := readTokenizerJSON(text)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	if err := description.readSettings(dir); err != nil {
		return nil, err
	}
	description.Stops = stops
	return description, nil
}

// maxFile is four times the largest tokenizer.json in use.
const maxFile = 128 << 20

func readText(path string) (string, error) {
	data, err := smallfile.Read(path, maxFile)
	return strings.TrimPrefix(string(data), "\uFEFF"), err
}

// readJSON decodes a file into each target. A missing file leaves them alone.
func readJSON(path string, targets ...any) error {
	text, err := readText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	for _, target := range targets {
		if err := json.Unmarshal([]byte(text), target); err != nil {
			return fmt.Errorf("read %s: %w; it must be UTF-8 JSON as transformers writes it", path, err)
		}
	}
	return nil
}

// readSettings adds what transformers keeps beside tokenizer.json.
func (d *Description) readSettings(dir string) error {
	var config struct {
		AddBOS   bool                  `json:"add_bos_token"`
		Added    map[string]AddedToken `json:"added_tokens_decoder"`
		Template chatTemplate          `json:"chat_template"`
	}
	var settings map[string]json.RawMessage
	path := filepath.Join(dir, "tokenizer_config.json")
	if err := readJSON(path, &config, &settings); err != nil {
		return err
	}
	if config.Added == nil { // newer configurations have taken this file in
		if err := readJSON(filepath.Join(dir, "special_tokens_map.json"), &settings); err != nil {
			return err
		}
	}

	for _, key := range slices.Sorted(maps.Keys(config.Added)) {
		id, err := strconv.ParseInt(key, 10, 32)
		if err != nil {
			return fmt.Errorf("read %s: added_tokens_decoder has %q where an id should be", path, key)
		}
		token := config.Added[key]
		token.ID = int32(id)
		d.Added = append(d.Added, token) // the later of two with one id counts
	}
	d.addSpecial(settings)
	d.AddBOS = d.AddBOS || config.AddBOS && d.Special["bos_token"] != ""

	source, err := readText(filepath.Join(dir, "chat_template.jinja"))
	if errors.Is(err, fs.ErrNotExist) {
		d.ChatTemplate = string(config.Template)
		return nil
	}
	d.ChatTemplate = source
	return err
}

// addSpecial takes the settings that name tokens, such as eos_token.
func (d *Description) addSpecial(settings map[string]json.RawMessage) {
	for name, value := range settings {
		var one tokenText
		var list []tokenText
		switch {
		case d.Special[name] != "": // the post-processor's BOS
		case strings.HasSuffix(name, "_token") && json.Unmarshal(value, &one) == nil && one != "":
			d.Special[name] = string(one)
		case strings.HasSuffix(name, "_special_tokens") && json.Unmarshal(value, &list) == nil:
			for i, text := range list {
				d.Special[fmt.Sprintf("%s[%d]", name, i)] = string(text)
			}
		}
	}
}

// A tokenText is written as a string, or as an object with that content.
type tokenText string

func (t *tokenText) UnmarshalJSON(data []byte) error {
	if data[0] != '{' {
		return json.Unmarshal(data, (*string)(t))
	}
	var token AddedToken
	err := json.Unmarshal(data, &token)
	*t = tokenText(token.Content)
	return err
}

// A chatTemplate is written as a string, or as the default of a named list.
type chatTemplate string

func (c *chatTemplate) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(c))
	}
	var list []struct{ Name, Template string }
	err := json.Unmarshal(data, &list)
	for _, entry := range list {
		if entry.Name == "default" {
			*c = chatTemplate(entry.Template)
		}
	}
	return err
}
