//go:build cuda

package device

import "testing"

func TestTheGPUAgreesWithTheReference(t *testing.T) {
	compareWithTheReference(t, Options{Device: "cuda"})
}
