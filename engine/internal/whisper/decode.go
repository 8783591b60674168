package whisper

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/internal/op"
)

const english = "en"

// englishPrior makes another language be 7 times as likely before it is believed.
// A sentence gives far more evidence than that, and one word often misleads.
const englishPrior = 2

// A Window is one try at some sound.
type Window struct {
	Samples   []float32 // at Rate
	Positions int       // of 20 ms, to encode; silence fills what Samples leave
	Language  string    // one that the decoder knows, or empty to detect it
	Hint      string    // text to read the sound after, in a second reading
	// Enough sees the reading after each token, and may end it.
	Enough func(*Reading) bool
}

// A Reading is what a decoder made of a [Window].
type Reading struct {
	Tokens   []Token
	Ended    bool // whether the decoder stopped of its own accord
	Language string
	NoSpeech float64
	Hinted   *Reading // if the window has a hint, and the decoder takes one
}

// A Token is a piece of text, which may be a part of a character.
type Token struct {
	Text    string
	LogProb float64
}

// Read encodes a window and decodes its text.
func (m *Model) Read(ctx context.Context, w Window) (*Reading, error) {
	r := &Reading{Language: w.Language}
	err := m.hear(ctx, w.Samples, w.Positions, windowSlot, func(h hearing) error {
		if err := h.decode(r, nil, w.Enough); err != nil || strings.TrimSpace(w.Hint) == "" || len(r.Tokens) == 0 {
			return err
		}
		r.Hinted = &Reading{Language: r.Language}
		return h.decode(r.Hinted, m.hintTokens(w.Hint), w.Enough)
	})
	return r, err
}

// decode adds tokens to a reading, until the model ends it or it is enough.
func (h hearing) decode(r *Reading, previous []int32, enough func(*Reading) bool) error {
	next, fed, err := h.begin(r, previous)
	if err != nil {
		return err
	}
	for {
		logSum := float64(next.logSum)
		if math.IsNaN(logSum) || math.IsInf(logSum, 0) {
			return errors.New("the model's numbers overflowed; its weights may be damaged")
		}
		token, logProb := h.choose(next, len(r.Tokens) == 0)
		if token == h.source.End {
			r.Ended = true
			return nil
		}
		r.Tokens = append(r.Tokens, Token{h.source.Pieces[token], logProb})
		if enough(r) || fed == h.source.Context {
			return nil
		}
		forecasts, err := h.predict(fed, []int32{token}, op.Read{})
		if err != nil {
			return err
		}
		next = forecasts[0]
		fed++
	}
}

// begin feeds the prompt after any previous text, and returns what follows it and their length. The prompt's
// first token tells the language that its second must name, so it guesses English,
// which saves a pass when that is right.
func (h hearing) begin(r *Reading, previous []int32) (forecast, int, error) {
	s := &h.source
	multilingual := len(h.codes) > 0
	detect := multilingual && r.Language == ""
	r.Language = cmp.Or(r.Language, english)
	prompt := []int32{s.Start, s.NoTimestamps}
	if multilingual {
		prompt = []int32{s.Start, s.Languages[r.Language], s.Transcribe, s.NoTimestamps}
	}
	prompt = slices.Concat(previous, prompt)
	first := op.Read{Row: len(previous), Targets: []int32{s.NoSpeech}}
	if detect {
		first.Targets = append(first.Targets, h.choices...)
	}
	forecasts, err := h.predict(0, prompt, first, op.Read{Row: len(prompt) - 1})
	if err != nil {
		return forecast{}, 0, err
	}
	r.NoSpeech = math.Exp(float64(forecasts[0].targets[0] - forecasts[0].logSum))
	if detect {
		r.Language = h.likeliestLanguage(forecasts[0].targets[1:])
		if r.Language != english {
			return h.begin(r, previous)
		}
	}
	return forecasts[1], len(prompt), nil
}

func (m *Model) likeliestLanguage(logits []float32) string {
	if i := slices.Index(m.codes, english); i >= 0 {
		logits[i] += englishPrior
	}
	return m.codes[op.Highest(nil, logits, 1)[0].ID]
}

// choose returns the likeliest token that is allowed, and its log-probability among all.
func (m *Model) choose(next forecast, first bool) (int32, float64) {
	s := &m.source
	for _, c := range next.top {
		if c.ID <= s.End && !slices.Contains(s.Never, c.ID) && (!first || !slices.Contains(s.NeverFirst, c.ID)) {
			return c.ID, float64(c.Logit - next.logSum)
		}
	}
	return s.End, math.Inf(-1)
}
