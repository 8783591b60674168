package device

import (
	"fmt"
	"runtime/debug"

	"github.com/sapwood/sapwood/engine/internal/packed"
	"github.com/sapwood/sapwood/internal/checkpoint"
	"github.com/sapwood/sapwood/internal/disk/kept"
	"github.com/sapwood/sapwood/internal/op"
)

// arithmetic must rise whenever the same weights and kernels would give other bits, or
// what is kept on disk changes its layout. A build that knows its version has that in
// its identity too, so a release that forgot this still computes afresh.
const arithmetic = 1

// openStore returns nil for random weights, and for a runner that cannot be copied.
func openStore(source *checkpoint.Weights, weights *packed.Handle, runner op.Runner, limit int64) *kept.Store {
	copier, ok := runner.(op.Copier)
	if !ok || source.Origin == "" {
		return nil
	}
	identity := fmt.Sprintln(source.Identity, weights.Bits(), weights.Checksum(source), copier.Kernels(), arithmetic, version())
	return kept.Open(source.Origin, identity, limit)
}

// version is that of this module.
func version() string {
	build, ok := debug.ReadBuildInfo()
	if !ok {
		return ""
	}
	for _, module := range append(build.Deps, &build.Main) {
		if module.Path == "github.com/sapwood/sapwood" {
			return module.Version
		}
	}
	return ""
}
