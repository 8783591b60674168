package kept

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFullDiskLeavesNoFile(t *testing.T) {
	dir := emptyCache(t)
	var before unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &before); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1 << 20, Max: before.Max}); err != nil {
		t.Fatal(err)
	}
	put("large", make([]byte, 1<<20+1))
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &before); err != nil {
		t.Fatal(err)
	}
	if files := list(dir); len(files) != 0 {
		t.Errorf("it left %s", files[0].Name())
	}
}
