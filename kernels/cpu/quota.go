package cpu

import (
	"io/fs"
	"math"
	"os"
	"path"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// defaultThreads is GOMAXPROCS, but no more than the whole CPUs of the process's quota.
// Go rounds a quota up, to at least 2, and reads only the innermost cgroup's. Workers that
// spin spend such a quota early, and the kernel then stops the whole process, its tree
// included, for the rest of the period.
func defaultThreads(root fs.FS) int {
	threads := runtime.GOMAXPROCS(0)
	if os.Getenv("GOMAXPROCS") != "" {
		return threads
	}
	return max(1, min(threads, quota(root)))
}

// quota returns the whole CPUs that the tightest cgroup around the process allows.
func quota(root fs.FS) int {
	read := func(name ...string) string {
		data, _ := fs.ReadFile(root, path.Join(name...)) // what is missing sets no limit
		return string(data)
	}
	cpus := math.MaxInt
	for line := range strings.Lines(read("proc/self/cgroup")) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		controllers := strings.Split(fields[1], ",")
		// A container may see its own cgroup at the root, and none of the path to it.
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			if fields[1] == "" { // version 2
				cpus = min(cpus, wholeCPUs(read("sys/fs/cgroup", group, "cpu.max")))
			} else if slices.Contains(controllers, "cpu") {
				folder := path.Join("sys/fs/cgroup/cpu", group)
				cpus = min(cpus, wholeCPUs(read(folder, "cpu.cfs_quota_us")+" "+read(folder, "cpu.cfs_period_us")))
			}
			if group == "/" {
				break
			}
		}
	}
	return cpus
}

// wholeCPUs reads a quota and its period. A quota of "max" or -1 is none.
func wholeCPUs(limit string) int {
	fields := strings.Fields(limit)
	if len(fields) != 2 {
		return math.MaxInt
	}
	allowed, _ := strconv.Atoi(fields[0])
	period, _ := strconv.Atoi(fields[1])
	if allowed <= 0 || period <= 0 {
		return math.MaxInt
	}
	return allowed / period
}
