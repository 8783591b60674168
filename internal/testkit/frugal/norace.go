//go:build !race

package frugal

const countsAreTrue = true
