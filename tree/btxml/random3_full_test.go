//go:build full

package btxml

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "record the peer's traces in "+recordedTraces)

func TestFullFormat3TicksAsInBehaviorTreeCPP3(t *testing.T) {
	const trees = 2000
	if os.Getenv("SAPWOOD_BTCPP3") == "" {
		t.Skip("set SAPWOOD_BTCPP3 to BehaviorTree.CPP 3.8's driver; see docs/xml.md")
	}
	var input strings.Builder
	for seed := range trees {
		steps, source := randomFormat3(seed)
		fmt.Fprintln(&input, steps, source)
	}
	driver := exec.Command(os.Getenv("SAPWOOD_BTCPP3"))
	driver.Stdin = strings.NewReader(input.String())
	traces := strings.Split(string(must(driver.Output())), " \n")
	for seed := range trees {
		compareFormat3(t, seed, traces[seed])
	}
	if *update {
		if err := os.WriteFile(recordedTraces, []byte(strings.Join(traces[:recordedSeeds], "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}
