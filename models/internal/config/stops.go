package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/sapwood/sapwood/models/internal/modelfile"
)

// Stops returns every end-of-sequence id that either file in dir gives, those of
// generation_config.json first. Ids that the model cannot emit, such as the -1
// that stands for none, are left out.
func Stops(dir string, vocabulary int) ([]int32, error) {
	var stops []int32
	for _, name := range []string{Generation, Model} {
		path := filepath.Join(dir, name)
		var file struct {
			EOS  json.RawMessage `json:"eos_token_id"`
			Text struct {
				EOS json.RawMessage `json:"eos_token_id"`
			} `json:"text_config"`
		}
		if err := modelfile.ReadJSON(path, &file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if file.EOS == nil {
			file.EOS = file.Text.EOS
		}
		if file.EOS == nil {
			continue
		}
		var ids []int32
		if json.Unmarshal(file.EOS, &ids) != nil {
			ids = make([]int32, 1)
			if json.Unmarshal(file.EOS, &ids[0]) != nil {
				return nil, fmt.Errorf("%s: eos_token_id must be a token's id or a list of ids", path)
			}
		}
		if len(ids) > maxStops {
			return nil, fmt.Errorf("%s: eos_token_id has %d ids, and the limit is %d", path, len(ids), maxStops)
		}
		for _, id := range ids {
			if id >= 0 && int(id) < vocabulary && !slices.Contains(stops, id) {
				stops = append(stops, id)
			}
		}
	}
	return stops, nil
}

const maxStops = 1024
