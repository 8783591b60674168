// Package silero tells speech from other sound, with Silero VAD 5 or 6.
package silero

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/sapwood/sapwood/cgo/foreign"
	"github.com/sapwood/sapwood/cgo/onnx"
	"github.com/sapwood/sapwood/internal/disk/cachedir"
)

// The graph judges a Frame of samples at a time, at Rate hertz.
const (
	Rate  = 16000
	Frame = 512

	// overlap is how much of the last frame goes before each. Without it the graph
	// raises no error, and hears almost nothing.
	overlap = 64
)

// A Detector follows one stream of sound. It belongs to one goroutine.
type Detector struct {
	session foreign.Graph
	window  []float32 // overlap, and then the frame
	state   []float32 // [2][1][128]
}

// Find returns the path of the graph.
func Find() (path string, err error) {
	if path = os.Getenv("SAPWOOD_SILERO"); path == "" {
		if path, err = cachedir.Path("silero", "silero_vad.onnx"); err != nil {
			return "", err
		}
	}
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("the voice detector, Silero VAD, is not installed: %w", err)
	}
	return path, nil
}

// Open loads the graph at path.
func Open(ctx context.Context, path string) (*Detector, error) {
	session, err := onnx.Open(ctx, path, []string{"input", "state", "sr"}, []string{"output", "stateN"}, 1)
	if err == nil {
		d := &Detector{session, make([]float32, overlap+Frame), make([]float32, 2*128)}
		if _, err = d.run(ctx); err == nil { // a graph of another kind should fail now
			return d, nil
		}
		err = errors.Join(err, d.Close())
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return nil, fmt.Errorf("%s is not Silero VAD 5 or 6; delete it and set it up again: %w", path, err)
}

// Speech returns the probability that the stream's next frame is speech.
func (d *Detector) Speech(ctx context.Context, frame []float32) (float32, error) {
	copy(d.window, d.window[Frame:])
	copy(d.window[overlap:], frame)
	outputs, err := d.run(ctx)
	if err != nil {
		return 0, err
	}
	d.state = outputs[1]
	return outputs[0][0], nil
}

func (d *Detector) run(ctx context.Context) ([][]float32, error) {
	return d.session.Run(ctx,
		foreign.Tensor{Shape: []int64{1, overlap + Frame}, Floats: d.window},
		foreign.Tensor{Shape: []int64{2, 1, 128}, Floats: d.state},
		foreign.Tensor{Shape: []int64{1}, Ints: []int64{Rate}})
}

// Close frees the graph.
func (d *Detector) Close() error { return d.session.Close() }
