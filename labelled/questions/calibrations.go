package questions

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decide"
	"github.com/sapwood/sapwood/labelled/internal/textfile"
)

const (
	format              = 1
	maxCalibrationBytes = 64 << 20
)

// Calibrations are what has been fitted to some questions. The zero value has none.
type Calibrations struct{ byName map[string]fitted }

// A Model is what a calibration was fitted on. Each field is any text that changes when its answers may.
type Model struct {
	Name    string
	Encoder string // "" for none
}

// answering leaves out the encoder where it has no part.
func (m Model) answering(q sapwood.Question) string {
	if m.Encoder == "" || !decide.UsesEncoder(q) {
		return m.Name
	}
	return m.Name + ", encoder " + m.Encoder
}

type calibrationFile struct {
	Format    int               `json:"format"`
	Questions map[string]fitted `json:"questions"`
}

type fitted struct {
	Model    string `json:"model"`
	Question string `json:"question"` // its digest
	sapwood.Calibration
}

// CalibrationPath returns where a questions file's calibrations are kept. For orders.yaml, that
// is orders.calibration.json.
func CalibrationPath(questionsPath string) string {
	return strings.TrimSuffix(questionsPath, filepath.Ext(questionsPath)) + ".calibration.json"
}

// ReadCalibrations returns none if there is no such file.
func ReadCalibrations(path string) (*Calibrations, error) {
	text, err := textfile.Read(path, maxCalibrationBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return &Calibrations{}, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	var file calibrationFile
	if err := json.Unmarshal([]byte(text), &file); err != nil {
		return nil, fmt.Errorf("read %s: it holds no calibrations: %w", path, err)
	}
	if file.Format != format {
		return nil, fmt.Errorf("read %s: it holds no calibrations of format %d", path, format)
	}
	return &Calibrations{file.Questions}, nil
}

// Apply gives each question its calibration. It leaves out one that was fitted to another
// model, or to the question before it was changed, and returns the reason for each of those.
func (c *Calibrations) Apply(questions []sapwood.Question, model Model) (stale []error) {
	for i, q := range questions {
		saved, found := c.byName[q.Name]
		switch {
		case !found:
		case saved.Question != digest(q):
			stale = append(stale, fmt.Errorf("the question %q has changed since it was calibrated", q.Name))
		case saved.Model != model.answering(q):
			stale = append(stale, fmt.Errorf("the question %q was calibrated on %q, and this is %q", q.Name, saved.Model, model.answering(q)))
		default:
			questions[i].Calibration = &saved.Calibration
		}
	}
	return stale
}

// Set replaces a question's calibration.
func (c *Calibrations) Set(q sapwood.Question, model Model, calibration sapwood.Calibration) {
	if c.byName == nil {
		c.byName = map[string]fitted{}
	}
	c.byName[q.Name] = fitted{Model: model.answering(q), Question: digest(q), Calibration: calibration}
}

// Write replaces a file whole, or leaves it as it was.
func (c *Calibrations) Write(path string) error {
	data, err := json.MarshalIndent(calibrationFile{format, c.byName}, "", "  ")
	if err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(append(data, '\n'))
	if err := errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// digest covers what can change a question's probabilities. The order of its examples cannot,
// nor that of its options unless they are levels.
func digest(q sapwood.Question) string {
	options := slices.Clone(q.Options)
	if q.Kind != sapwood.Rating {
		slices.SortFunc(options, func(a, b sapwood.Option) int { return cmp.Compare(a.Name, b.Name) })
	}
	if q.None != nil {
		options = append(options, *q.None)
	}
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q", q.Kind, q.Text)
	for _, option := range options {
		fmt.Fprintf(hash, " %q %q %q", option.Name, option.Description, slices.Sorted(slices.Values(option.Examples)))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16])
}
