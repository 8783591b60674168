package keeper

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// Run returns when a program and all that it started have gone. If ctx ends first, they
// get SIGTERM, and SIGKILL after the grace.
func Run(ctx context.Context, command Command) (Outcome, error) {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return Outcome{}, os.NewSyscallError("socketpair", err)
	}
	ours := os.NewFile(uintptr(ends[0]), "keeper")
	theirs := os.NewFile(uintptr(ends[1]), "keeper")
	defer ours.Close()

	keeper := exec.Cmd{
		Path:       "/proc/self/exe", // valid even if an upgrade has replaced the file
		Args:       append([]string{keeperName, command.Grace.String(), command.Dir}, command.Args...),
		Env:        command.Env,
		Stdin:      command.Stdin,
		Stdout:     command.Stdout,
		Stderr:     command.Stderr,
		ExtraFiles: []*os.File{theirs},
		// A terminal's Ctrl-C, and a signal to our group, must reach only us.
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
		// Only if the keeper itself is killed can a process be left to hold the pipes open.
		WaitDelay: 10 * time.Second,
	}
	err = keeper.Start()
	theirs.Close()
	if err != nil {
		return Outcome{}, err
	}
	stop := context.AfterFunc(ctx, func() { _, _ = ours.Write([]byte{0}) }) // it may have gone already
	defer stop()

	err = keeper.Wait()
	var outcome Outcome
	if json.NewDecoder(ours).Decode(&outcome) != nil {
		return outcome, fmt.Errorf("its keeper process ended without a report (%v)", keeper.ProcessState)
	}
	return outcome, err
}
