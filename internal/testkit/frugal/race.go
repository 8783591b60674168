//go:build race

package frugal

// The race detector has sync.Pool drop items at random, so code that pools its buffers,
// such as regexp, allocates many times what it does otherwise.
const countsAreTrue = false
