package piper

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/sapwood/sapwood/internal/disk/smallfile"
)

// A config is the .onnx.json beside a voice's graph.
type config struct {
	Audio struct {
		SampleRate int `json:"sample_rate"`
	} `json:"audio"`
	Espeak struct {
		Voice string `json:"voice"`
	} `json:"espeak"`
	Inference struct {
		NoiseScale  float32 `json:"noise_scale"`
		LengthScale float32 `json:"length_scale"`
		NoiseWidth  float32 `json:"noise_w"`
	} `json:"inference"`
	PhonemeType    string              `json:"phoneme_type"`
	PhonemeMap     map[string][]string `json:"phoneme_map"`
	PhonemeIDs     map[string][]int64  `json:"phoneme_id_map"`
	VowelClusters  [][]string          `json:"vowel_clusters"`
	Symbols        int64               `json:"num_symbols"`
	Speakers       int64               `json:"num_speakers"`
	SpeakerIDs     map[string]int64    `json:"speaker_id_map"`
	DefaultSpeaker int64               `json:"default_speaker_id"`
}

const (
	maxConfig    = 8 << 20 // bytes
	maxSymbolIDs = 8       // each lengthens the sound of a phrase
)

func readConfig(path string) (*config, error) {
	data, err := smallfile.Read(path, maxConfig)
	if err != nil {
		return nil, fmt.Errorf("%w; a voice needs its .onnx.json beside it", err)
	}
	c := &config{PhonemeType: "espeak", Symbols: 256, Speakers: 1}
	c.Inference.NoiseScale, c.Inference.LengthScale, c.Inference.NoiseWidth = 0.667, 1, 0.8
	if err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), c); err == nil {
		// Some published voices have Python's spelling, "PhonemeType.ESPEAK".
		c.PhonemeType = strings.ToLower(strings.TrimPrefix(c.PhonemeType, "PhonemeType."))
		err = c.validate()
	}
	if err != nil {
		return nil, fmt.Errorf("read %s as a Piper voice's settings: %w", path, err)
	}
	return c, nil
}

func (c *config) validate() error {
	switch {
	case c.Audio.SampleRate < 8000 || c.Audio.SampleRate > 192000:
		return fmt.Errorf("audio.sample_rate is %d, and must be from 8000 to 192000", c.Audio.SampleRate)
	case c.PhonemeType != "espeak" && c.PhonemeType != "text":
		return fmt.Errorf("phoneme_type %q is not supported; choose a voice of type espeak or text", c.PhonemeType)
	case c.PhonemeType == "espeak" && c.Espeak.Voice == "":
		return errors.New("espeak.voice is missing")
	case c.Inference.LengthScale <= 0 || c.Inference.LengthScale > 4:
		return fmt.Errorf("inference.length_scale is %g, and must be above 0 and at most 4", c.Inference.LengthScale)
	}
	for symbol, ids := range c.PhonemeIDs {
		if len(ids) > maxSymbolIDs {
			return fmt.Errorf("phoneme_id_map has %d ids for %.20q, and the limit is %d", len(ids), symbol, maxSymbolIDs)
		}
	}
	for symbol, others := range c.PhonemeMap {
		if len(others) > maxSymbolIDs {
			return fmt.Errorf("phoneme_map has %d symbols for %.20q, and the limit is %d", len(others), symbol, maxSymbolIDs)
		}
	}
	for _, symbol := range []string{begin, pad, end} {
		if c.lookUp(symbol) == nil {
			return fmt.Errorf("phoneme_id_map has no id under num_symbols for %q", symbol)
		}
	}
	return nil
}

// speaker returns the id for a speaker's name or number. Names come first, as
// Piper's corpora often name their speakers with numbers.
func (c *config) speaker(name string) (int64, error) {
	count := max(c.Speakers, 1)
	id, known := c.SpeakerIDs[name]
	if name == "" {
		id, known = c.DefaultSpeaker, true
	}
	if !known {
		number, err := strconv.ParseInt(name, 10, 64)
		id, known = number, err == nil
	}
	if known && id >= 0 && id < count {
		return id, nil
	}
	if count == 1 {
		return 0, fmt.Errorf("there is no speaker %q; this voice has only speaker 0", name)
	}
	choices := fmt.Sprintf("a number from 0 to %d", count-1)
	if names := slices.Sorted(maps.Keys(c.SpeakerIDs)); len(names) > 0 {
		choices += ", or a name such as " + strings.Join(names[:min(len(names), 8)], ", ")
	}
	return 0, fmt.Errorf("there is no speaker %q; choose %s", name, choices)
}
