package watch

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxLine = 64 << 20 // bytes

// readRecording passes over a last line that is cut short, as a crash leaves it.
func readRecording(from io.Reader, add func(version int, c *call)) (version int, _ error) {
	lines := bufio.NewScanner(transform.NewReader(from, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLine)
	unended := false
	lines.Split(func(data []byte, atEnd bool) (int, []byte, error) {
		unended = atEnd && bytes.IndexByte(data, '\n') < 0
		return bufio.ScanLines(data, atEnd)
	})
	number := 0
	for lines.Scan() {
		number++
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if version == 0 {
			var err error
			if version, err = readHeader(line); err != nil {
				return 0, err
			}
			continue
		}
		if unended && errors.Is(json.NewDecoder(bytes.NewReader(line)).Decode(&struct{}{}), io.ErrUnexpectedEOF) {
			break
		}
		call, err := parseCall(line)
		if err != nil {
			return 0, fmt.Errorf("line %d: %w", number, err)
		}
		add(version, call)
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return 0, fmt.Errorf("line %d is longer than the limit of %d MiB", number+1, maxLine>>20)
	} else if err != nil {
		return 0, err
	}
	if version == 0 {
		return 0, errors.New("the recording is empty")
	}
	return version, nil
}

func readHeader(line []byte) (int, error) {
	var header struct {
		Format  string
		Version json.RawMessage
	}
	if json.Unmarshal(line, &header) != nil || header.Format != recordingFormat {
		return 0, fmt.Errorf(`this is not a recording: its first line should be a JSON object with "format": %q`, recordingFormat)
	}
	var version number // which takes 1.0 and "1" too, as JSON tools may rewrite it
	if json.Unmarshal(header.Version, &version) != nil {
		return 0, fmt.Errorf(`the recording states no version as a number; its first line should have "version": %d`, recordingVersion)
	}
	if version != 1 && version != recordingVersion {
		return 0, fmt.Errorf("the recording has version %v, and this Sapwood reads versions 1 to %d; replay it with the Sapwood that made it", version, recordingVersion)
	}
	return int(version), nil
}

// parseCall refuses an answer that no model could give, since people edit
// recordings to try another decision.
func parseCall(line []byte) (*call, error) {
	c := &call{}
	if err := json.Unmarshal(line, c); err != nil {
		return nil, err
	}
	kind, completions, answer := c.Request.Kind, len(c.Request.Completions), &c.Answer
	isChoice := kind == chooseKind || kind == decideKind
	switch {
	case !isChoice && kind != scoreKind && kind != generateKind && kind != likelihoodKind:
		return nil, fmt.Errorf("the request's kind is %.40q, and not decide, choose, score, generate or likelihood", kind)
	case answer.failed():
	case isChoice && len(answer.Probabilities) != completions:
		return nil, fmt.Errorf("there are %d probabilities for %d completions", len(answer.Probabilities), completions)
	case isChoice && (answer.Index < 0 || answer.Index >= completions):
		return nil, fmt.Errorf("the index is %d, and there are %d completions", answer.Index, completions)
	case kind == scoreKind && len(answer.Scores) != completions:
		return nil, fmt.Errorf("there are %d scores for %d completions", len(answer.Scores), completions)
	case kind == likelihoodKind && len(answer.Scores) != 1:
		return nil, fmt.Errorf("there are %d scores for one text", len(answer.Scores))
	case isChoice:
		return c, answer.followEdit(c.Request.Completions)
	}
	return c, nil
}

// followEdit mends a choice whose index and text disagree. The one that is not the
// likeliest was edited. It takes the highest probability too, since thresholds and
// calibration read those.
func (a *answer) followEdit(completions []string) error {
	if a.Text == "" || a.Text == completions[a.Index] {
		return nil
	}
	named := slices.Index(completions, a.Text)
	if named < 0 {
		return fmt.Errorf("the text is %.40q, which is not among the completions %.40q", a.Text, completions)
	}
	p := a.Probabilities
	likeliest := max(slices.Index(p, slices.Max(p)), 0) // a NaN is not found
	if a.Index == likeliest {
		a.Index = named
	} else if named != likeliest {
		return fmt.Errorf("the index means %.40q, and the text is %.40q; make them agree", completions[a.Index], a.Text)
	}
	p[a.Index], p[likeliest] = p[likeliest], p[a.Index]
	return nil
}
