package keeper

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// keeperName is a keeper's first argument. It lacks the project's name, so that ending
	// every process of that name spares the keepers.
	keeperName = "(program keeper)"
	socketFD   = 3
	// orphanGrace is enough to cut a motor, and too little to meet a restarted tree's programs.
	orphanGrace = 250 * time.Millisecond
	// searchDelay lets a halted program have the CPU before the search for those outside its group does.
	searchDelay = 10 * time.Millisecond
)

func init() {
	isPrivileged := os.Getuid() != os.Geteuid() || os.Getgid() != os.Getegid() // whoever starts us chooses the arguments
	if len(os.Args) < 4 || os.Args[0] != keeperName || isPrivileged {
		return
	}
	syscall.CloseOnExec(socketFD)
	socket := os.NewFile(socketFD, "socket")
	grace, _ := time.ParseDuration(os.Args[1]) // Run wrote it
	outcome := keep(socket, grace, os.Args[2], os.Args[3:])
	_ = json.NewEncoder(socket).Encode(outcome) // there may be nobody left to read it
	syscall.Exit(0)                             // os.Exit would run the hooks of the race detector and of coverage
}

// keep is the whole life of a keeper. It runs on the main thread, as every init does,
// which the parent-death signal needs.
func keep(socket *os.File, grace time.Duration, dir string, args []string) Outcome {
	terminated := make(chan os.Signal, 1)
	signal.Notify(terminated, syscall.SIGTERM) // as from a service manager, which signals every process
	pid, err := start(dir, args)
	if err != nil {
		return Outcome{Code: -1, Cause: "did not start: " + err.Error()}
	}
	halted := make(chan struct{})
	halt := sync.OnceFunc(func() {
		close(halted)
		_ = syscall.Kill(-pid, syscall.SIGTERM) // it may have gone by now
	})
	go func() {
		<-terminated
		halt()
	}()
	orphaned := make(chan struct{})
	go listen(socket, halt, orphaned)
	exited := make(chan struct{})
	gone := make(chan struct{})
	var status syscall.WaitStatus
	go func() {
		defer close(gone)
		reap(pid, &status, exited)
	}()

	select {
	case <-halted:
		select {
		case <-gone:
		case <-time.After(searchDelay):
			signalDescendants(syscall.SIGTERM, pid)
		}
	case <-exited:
		signalDescendants(syscall.SIGTERM, 0)
	case <-gone:
	}
	forced := killAfter(grace, orphaned, gone)
	select {
	case <-halted: // even if it has exited with 0, it has not done its work
		return Outcome{-1, "was stopped", forced}
	default:
	}
	if status.Signaled() {
		return Outcome{-1, fmt.Sprintf("was ended by %s (%v)", unix.SignalName(status.Signal()), status.Signal()), forced}
	}
	return Outcome{status.ExitStatus(), fmt.Sprint("exited with status ", status.ExitStatus()), forced}
}

// listen takes a byte for a halt, and the socket's end for the death of its other side.
func listen(socket *os.File, halt func(), orphaned chan<- struct{}) {
	for {
		_, err := socket.Read(make([]byte, 1))
		halt()
		if err != nil {
			time.Sleep(orphanGrace)
			close(orphaned)
			return
		}
	}
}

func start(dir string, args []string) (pid int, err error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return 0, os.NewSyscallError("prctl", err)
	}
	pid, err = syscall.ForkExec(args[0], args, &syscall.ProcAttr{
		Dir:   dir,
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL},
	})
	if err == nil {
		killGroupAtExit(pid)
	}
	return pid, err
}

// killGroupAtExit is for a keeper that is itself killed. When one end of a pipe closes, the
// kernel signals the owner of the other, and the owner can be a group and the signal SIGKILL.
// It is a second line of defence, so the program goes on if the kernel refuses.
func killGroupAtExit(group int) {
	ends := make([]int, 2)
	if syscall.Pipe2(ends, syscall.O_CLOEXEC) != nil {
		return
	}
	for _, end := range ends {
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETOWN, -group)
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETSIG, int(unix.SIGKILL))
		_, _ = unix.FcntlInt(uintptr(end), unix.F_SETFL, unix.O_ASYNC)
	}
}

// reap returns when no child is left. It closes exited if the program leaves some behind.
func reap(program int, status *syscall.WaitStatus, exited chan<- struct{}) {
	for options := 0; ; {
		var ended syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &ended, options, nil)
		switch {
		case errors.Is(err, syscall.ECHILD):
			return
		case pid == program:
			*status = ended
			options = syscall.WNOHANG
		case pid == 0:
			close(exited)
			options = 0
			program = 0 // its number may be used again
		}
	}
}

// killAfter returns when all have gone, and reports whether that took SIGKILL.
func killAfter(grace time.Duration, orphaned, gone <-chan struct{}) bool {
	select {
	case <-gone:
		return false
	case <-time.After(grace):
	case <-orphaned:
	}
	for { // one may fork while the others are being found
		signalDescendants(syscall.SIGKILL, 0)
		select {
		case <-gone:
			return true
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// signalDescendants signals every process below this one, but for those of one group.
func signalDescendants(signal syscall.Signal, sparedGroup int) {
	type process struct{ pid, group int }
	children := map[int][]process{}
	entries, _ := os.ReadDir("/proc") // we were started through it
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		// It reads "PID (NAME) STATE PARENT GROUP ...", and NAME may hold anything.
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat")
		afterName := string(stat[bytes.LastIndexByte(stat, ')')+1:])
		var state string
		var parent, group int
		if _, err := fmt.Sscan(afterName, &state, &parent, &group); err == nil {
			children[parent] = append(children[parent], process{pid, group})
		}
	}
	for found := children[os.Getpid()]; len(found) > 0; found = found[1:] {
		next := found[0]
		found = append(found, children[next.pid]...)
		if next.group != sparedGroup {
			_ = syscall.Kill(next.pid, signal) // it may have gone by now
		}
	}
}
