package packed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/engine/internal/network"
	"github.com/sapwood/sapwood/engine/internal/quantise"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/disk/cachedir"
	"github.com/sapwood/sapwood/internal/op"
)

// limitAddresses leaves the process so many bytes of address space more than it has.
func limitAddresses(t *testing.T, spare uint64) {
	status, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		t.Fatal(err)
	}
	var pages uint64
	if _, err := fmt.Sscan(string(status), &pages); err != nil {
		t.Fatal(err)
	}
	limit := pages*uint64(os.Getpagesize()) + spare
	if err := unix.Setrlimit(unix.RLIMIT_AS, &unix.Rlimit{Cur: limit, Max: limit}); err != nil {
		t.Fatal(err)
	}
}

func TestLackOfMemoryIsAnErrorAndStartsNoConversion(t *testing.T) {
	if os.Getenv("SAPWOOD_TEST_ALONE") == "" { // the limit cannot be raised again
		t.Setenv("SAPWOOD_TEST_ALONE", "1")
		if output, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run", "^"+t.Name()+"$").CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
		return
	}
	cache := t.TempDir()
	t.Setenv("SAPWOOD_CACHE", cache)
	large := &network.Weights{Matrices: []network.Matrix{{Matrix: &op.Matrix{Format: op.F16, Rows: 1 << 16, Cols: 1 << 15}}}}
	q := &quantise.Quantiser{Network: &network.Network{Source: checkpoint.Weights{
		Origin: "large",
		Verify: func(context.Context, func(sapwood.Progress)) error { return errors.New("a conversion began") },
	}}}
	limitAddresses(t, 1<<30)
	wantNoMemory := func(when string) {
		_, err := Open(t.Context(), q, large)
		if !errors.Is(err, unix.ENOMEM) || !strings.Contains(err.Error(), "not enough memory for their 4295 MB") {
			t.Errorf("%s: got %v", when, err)
		}
	}
	wantNoMemory("with nothing cached")

	path := filepath.Join(cache, cachedir.Packed, cachedir.PackedName("large")+"-4bit.sapwood")
	size := fileSize(large)
	if err := errors.Join(os.WriteFile(path, nil, 0o666), os.Truncate(path, int64(size)), os.Remove(path+".lock")); err != nil {
		t.Fatal(err)
	}
	wantNoMemory("with a cached file")
	if _, err := os.Stat(path + ".lock"); err == nil {
		t.Error("it wrote to a cache that may be sound")
	}
}
