package cpu

import "golang.org/x/sys/unix"

// These are only advice: a kernel without huge pages refuses it.
func useSmallPages(mapping []byte) { _ = unix.Madvise(mapping, unix.MADV_NOHUGEPAGE) }
func useLargePages(mapping []byte) { _ = unix.Madvise(mapping, unix.MADV_HUGEPAGE) }
