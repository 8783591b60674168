package kept

import (
	"testing"

	"golang.org/x/sys/unix"
)

func TestAFullDiskLeavesNoFile(t *testing.T) {
	const room = 32 << 20 // it binds go test's own log too, which has a few megabytes
	dir := emptyCache(t)
	var before unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &before); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: room, Max: before.Max}); err != nil {
		t.Fatal(err)
	}
	s := Open("model", "identity", 4*room)
	s.Put("large", make([]byte, room+1))
	s.Close()
	if err := unix.Setrlimit(unix.RLIMIT_FSIZE, &before); err != nil {
		t.Fatal(err)
	}
	if files := list(dir); len(files) != 0 {
		t.Errorf("it left %s", files[0].Name())
	}
}
