package doctor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/models"
)

func TestWhatIsKeptIsCountedAndOnlyAWrongLimitIsAProblem(t *testing.T) {
	cache := t.TempDir()
	t.Setenv("SAPWOOD_CACHE", cache)
	t.Setenv("SAPWOOD_KEEP_MB", "50")
	f := keptSpace([]models.Entry{{KeptBytes: 3e6}, {KeptBytes: 4e6}})
	if f.State != OK || !strings.Contains(f.Detail, "7 MB of at most 50 MB") {
		t.Errorf("got %+v", f)
	}

	file := filepath.Join(cache, "file")
	if err := os.WriteFile(file, nil, 0o666); err != nil {
		t.Fatal(err)
	}
	t.Setenv("SAPWOOD_CACHE", file)
	expect(t, keptSpace(nil), Absent, "set SAPWOOD_CACHE")

	t.Setenv("SAPWOOD_KEEP_MB", "2GB")
	expect(t, keptSpace(nil), Problem, "SAPWOOD_KEEP_MB")
}
