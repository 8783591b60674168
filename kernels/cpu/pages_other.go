//go:build !linux

package cpu

func useSmallPages([]byte) {}
func useLargePages([]byte) {}
