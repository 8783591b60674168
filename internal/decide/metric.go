package decide

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/sapwood/sapwood"
)

// A metric compares an input's vector with a question's options. Its fields are exported for gob.
type metric struct {
	// Each option has the mean of its examples and its name, with length 1, and a direction that
	// discounts the ways in which the examples of one option differ among themselves.
	Means, Directions [][]float64
	Stances           []stance // the furthest that each option's examples go

	examples [][]float32 // the vectors of the question's examples
}

// exampleLength is how many of an example's characters are read. That many fit most encoders.
const exampleLength = 250

func clip(text string, length int) string { return fmt.Sprintf("%.*s", length, text) }

func (d *Decider) metricOf(ctx context.Context, q *question) (*metric, error) {
	return q.metric.get(ctx, func() (*metric, error) {
		examples := slices.Clone(q.examples)
		for i, label := range q.labels {
			if q.Kind == sapwood.OneOf {
				examples = append(examples, example{oneLine(label + " " + q.Answers[i].Description), i})
			}
		}
		vectors, err := d.embed(ctx, examples, q.keep)
		if err != nil {
			return nil, err
		}
		m, err := stored(d, "metric "+q.key, q.keep, func() (*metric, error) {
			probe, err := d.stanceProbe(ctx, q.keep)
			if err != nil {
				return nil, err
			}
			return fitMetric(byAnswer(examples, vectors, q.options()), probe)
		})
		if err != nil {
			return nil, err
		}
		m.examples = vectors[:len(q.examples)]
		return m, nil
	})
}

// embed cuts the examples shorter until they fit the encoder. One character may be several tokens, as in Korean.
func (d *Decider) embed(ctx context.Context, examples []example, keep bool) ([][]float32, error) {
	for length := exampleLength; ; length /= 2 {
		var texts []string
		for _, e := range examples {
			texts = append(texts, clip(e.text, length))
		}
		embedded, err := d.options.Embedder.Embed(ctx, sapwood.EmbedRequest{Texts: texts, Keep: keep})
		_, tooLong := errors.AsType[*sapwood.ContextError](err)
		if !tooLong || length == 1 {
			return embedded.Vectors, err
		}
	}
}

// fitVersion goes up with any change to how a metric or a stance is fitted, so that no stored one outlives it.
const fitVersion = 1

// stored returns what an earlier run fitted, or else fits it.
func stored[T any](d *Decider, key string, keep bool, fit func() (*T, error)) (*T, error) {
	store := d.options.Store
	if !keep || store == nil {
		return fit()
	}
	key = fmt.Sprint(key, " ", fitVersion)
	var earlier T
	data, found := store.Get(key)
	if found && gob.NewDecoder(bytes.NewReader(data)).Decode(&earlier) == nil {
		return &earlier, nil
	}
	fitted, err := fit()
	if err != nil {
		return nil, err
	}
	var encoded bytes.Buffer
	err = gob.NewEncoder(&encoded).Encode(fitted)
	if err != nil {
		return nil, err
	}
	store.Put(key, encoded.Bytes())
	return fitted, nil
}

// byAnswer sorts vectors into a class for each of the first count answers.
func byAnswer(examples []example, vectors [][]float32, count int) [][][]float64 {
	classes := make([][][]float64, count)
	for i, e := range examples {
		if e.answer < count {
			classes[e.answer] = append(classes[e.answer], widen(vectors[i]))
		}
	}
	return classes
}

func fitMetric(classes [][][]float64, probe *stanceProbe) (*metric, error) {
	means, directions, err := discriminate(classes)
	if err != nil {
		return nil, err
	}
	m := &metric{Means: means, Directions: directions}
	for i, class := range classes {
		floats.Scale(1/math.Sqrt(floats.Dot(means[i], directions[i])), directions[i])
		floats.Scale(1/floats.Norm(means[i], 2), means[i])
		m.Stances = append(m.Stances, probe.furthest(class))
	}
	return m, nil
}

// shrinkage is added to the covariance's diagonal, as a multiple of its mean. A few examples
// cannot estimate a whole covariance.
const shrinkage = 2

// discriminate is linear discriminant analysis. It returns each class's mean, and that mean
// multiplied by the inverse of the shrunk covariance within classes. No class may be empty.
func discriminate(classes [][][]float64) (means, directions [][]float64, err error) {
	width := len(classes[0][0])
	var residuals []float64
	for _, class := range classes {
		mean := make([]float64, width)
		for _, vector := range class {
			floats.AddScaled(mean, 1/float64(len(class)), vector)
		}
		for _, vector := range class {
			residuals = append(residuals, floats.SubTo(make([]float64, width), vector, mean)...)
		}
		means = append(means, mean)
	}

	const leastVariance = 1e-9 // for classes of one vector each
	variance := max(floats.Dot(residuals, residuals)/float64(width), leastVariance)
	var covariance mat.SymDense
	covariance.SymOuterK(1/(shrinkage*variance), mat.NewDense(len(residuals)/width, width, residuals).T())
	for i := range width {
		covariance.SetSym(i, i, covariance.At(i, i)+1)
	}

	var cholesky mat.Cholesky
	if !cholesky.Factorize(&covariance) {
		return nil, nil, errors.New("the encoder's vectors are not finite")
	}
	var solved mat.Dense
	err = cholesky.SolveTo(&solved, mat.NewDense(len(means), width, slices.Concat(means...)).T())
	if err != nil {
		return nil, nil, err
	}
	for i := range means {
		directions = append(directions, mat.Col(nil, i, &solved))
	}
	return means, directions, nil
}

// likeness returns a vector's cosine with each of the question's examples.
func (m *metric) likeness(vector []float32) []float64 {
	cosines := make([]float64, len(m.examples))
	for i, example := range m.examples {
		for j, x := range example {
			cosines[i] += float64(x) * float64(vector[j])
		}
	}
	return cosines
}

func dots(rows [][]float64, vector []float64) []float64 {
	products := make([]float64, len(rows))
	for i, row := range rows {
		products[i] = floats.Dot(row, vector)
	}
	return products
}

func widen(vector []float32) []float64 {
	wide := make([]float64, len(vector))
	for i, x := range vector {
		wide[i] = float64(x)
	}
	return wide
}
