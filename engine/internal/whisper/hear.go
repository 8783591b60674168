package whisper

import (
	"context"
	"errors"
	"math"
	"strings"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/checkpoint"
)

// A Decoder reads windows of sound. [Model] is one, and whisper.cpp another.
type Decoder interface {
	Read(ctx context.Context, w Window) (*Reading, error)
}

// Hear transcribes up to MaxSamples, which it may change. Unless full is set it
// tries a short window first, and the full one only if the decoder does not stop.
// Whether anyone spoke is judged without the hint, so that no noise turns into it.
func Hear(ctx context.Context, d Decoder, samples []float32, language, hint string, full bool) (sapwood.Transcript, error) {
	if !limit(samples) {
		return sapwood.Transcript{}, &sapwood.RequestError{Err: errors.New("the sound holds a NaN or an infinity")}
	}
	if steady(samples) {
		return sapwood.Transcript{Language: language, NoSpeech: 1}, nil
	}
	plausible := 12 + 6*len(samples)/Rate // tokens; more are suspect if they go round in circles
	loop := func(r *Reading) int { return loopStart(r.Tokens, plausible) }
	w := Window{Samples: samples, Positions: maxPositions, Language: language, Enough: func(r *Reading) bool { return loop(r) < len(r.Tokens) }}
	w.Hint = hint[max(0, len(hint)-maxHintBytes):]
	if !full {
		w.Positions = checkpoint.WhisperWindow(len(samples))
	}
	r, err := d.Read(ctx, w)
	if err == nil && !r.Ended && r.NoSpeech <= doubtful && w.Positions < maxPositions {
		w.Positions = maxPositions
		r, err = d.Read(ctx, w)
	}
	if err != nil {
		return sapwood.Transcript{}, err
	}

	heard := sapwood.Transcript{Language: language, NoSpeech: r.NoSpeech}
	kept := r.Tokens[:loop(r)]
	looped := len(kept) < len(r.Tokens)
	// Silence gets words too, but the model is less sure of those than of the silence.
	if r.NoSpeech > doubtful && (looped || confidence(kept) < r.NoSpeech-0.2) {
		return heard, nil
	}
	// Some scripts take more tokens than the decoder holds, and a loop hides all that follows it.
	if !r.Ended && len(samples) > 4*Rate {
		return hearHalves(ctx, d, samples, r.Language, hint, full)
	}
	var hinted string
	if r.Hinted != nil && r.Hinted.Ended {
		hinted = textOf(r.Hinted.Tokens)
	}
	heard.Text = withHint(textOf(kept), hinted, w.Hint)
	heard.Language = r.Language
	return heard, nil
}

func textOf(tokens []Token) string {
	var text strings.Builder
	for _, token := range tokens {
		text.WriteString(token.Text)
	}
	return strings.Join(strings.Fields(strings.ToValidUTF8(text.String(), "")), " ")
}

// doubtful is the probability of no speech above which words must earn their place.
const doubtful = 0.6

func hearHalves(ctx context.Context, d Decoder, samples []float32, language, hint string, full bool) (sapwood.Transcript, error) {
	middle := quietest(samples, len(samples)/3, 2*len(samples)/3)
	first, err := Hear(ctx, d, samples[:middle], language, hint, full)
	if err != nil {
		return first, err
	}
	second, err := Hear(ctx, d, samples[middle:], language, hint, full)
	return sapwood.Transcript{Text: strings.TrimSpace(first.Text + " " + second.Text), Language: language, NoSpeech: min(first.NoSpeech, second.NoSpeech)}, err
}

// confidence is the geometric mean of the tokens' probabilities.
func confidence(tokens []Token) float64 {
	var mean float64
	for _, token := range tokens {
		mean += token.LogProb / float64(len(tokens))
	}
	return math.Exp(mean)
}

// loopStart returns how many tokens to keep. That is all of them, unless there are
// more than is plausible and they end in one phrase over and over. Then it keeps
// the phrase once, or a word three times.
func loopStart(tokens []Token, plausible int) int {
	for period := 1; len(tokens) > plausible && 3*period <= len(tokens); period++ {
		start := len(tokens) - period
		for start > 0 && tokens[start-1].Text == tokens[start-1+period].Text {
			start--
		}
		if len(tokens)-start >= max(3*period, 12) {
			return start + period*max(1, min(3, 6/period))
		}
	}
	return len(tokens)
}
