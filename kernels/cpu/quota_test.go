package cpu

import (
	"runtime"
	"testing"
	"testing/fstest"
)

func TestThreadsStayWithinTheCPUQuota(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(4))
	t.Setenv("GOMAXPROCS", "")
	system := func(cgroups string, files ...string) fstest.MapFS {
		root := fstest.MapFS{"proc/self/cgroup": {Data: []byte(cgroups + "\n")}}
		for i := 0; i < len(files); i += 2 {
			root["sys/fs/cgroup/"+files[i]] = &fstest.MapFile{Data: []byte(files[i+1] + "\n")}
		}
		return root
	}
	oneCPU := system("0::/", "cpu.max", "100000 100000")
	for name, c := range map[string]struct {
		root fstest.MapFS
		want int
	}{
		"no cgroups":     {fstest.MapFS{}, 4},
		"no quota":       {system("0::/", "cpu.max", "max 100000"), 4},
		"one CPU":        {oneCPU, 1},
		"half of one":    {system("0::/", "cpu.max", "50000 100000"), 1},
		"two and a half": {system("0::/", "cpu.max", "250000 100000"), 2},
		"plenty":         {system("0::/", "cpu.max", "800000 100000"), 4},
		"a parent's":     {system("0::/robot.slice/a.service", "robot.slice/cpu.max", "100000 100000", "robot.slice/a.service/cpu.max", "max 100000"), 1},
		"version 1":      {system("3:cpuset:/\n2:cpu,cpuacct:/docker/1f\n0::/", "cpu/cpu.cfs_quota_us", "100000", "cpu/cpu.cfs_period_us", "100000"), 1},
		"version 1, off": {system("1:cpu:/", "cpu/cpu.cfs_quota_us", "-1", "cpu/cpu.cfs_period_us", "100000"), 4},
	} {
		if got := defaultThreads(c.root); got != c.want {
			t.Errorf("%s: got %d threads, want %d", name, got, c.want)
		}
	}
	t.Setenv("GOMAXPROCS", "4")
	if got := defaultThreads(oneCPU); got != 4 {
		t.Errorf("with GOMAXPROCS set, got %d threads", got)
	}
}
