//go:build full

package engine

import "testing"

func TestFullTheDefaultEncoderAgreesWithSentenceTransformers(t *testing.T) {
	wantReferences(t, encoderNamed(t, DefaultEncoder, Options{}), DefaultEncoder, 0.995)
}
