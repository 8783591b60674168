// Package keeper runs a program so that nothing which it starts is left behind.
//
// A process that gets SIGKILL can clean up nothing, and the kernel's parent-death signal
// reaches neither grandchildren nor those that start a session of their own. So each
// program runs below a keeper: a second copy of this executable, which this package's init
// takes over before main. The keeper adopts the program's orphans, and ends them all
// when the program exits, when it is told to, or when its socket to us closes.
//
//	this process ── socket ── keeper ── program ── its children
package keeper

import (
	"io"
	"os"
	"time"
)

// A Command is a program to run.
type Command struct {
	Args           []string // the first is the program's path
	Dir            string
	Env            []string
	Stdin          *os.File
	Stdout, Stderr io.Writer
	Grace          time.Duration // from SIGTERM to SIGKILL
}

// An Outcome says how a program ended.
type Outcome struct {
	Code   int    // its exit status, or -1 if it has none
	Cause  string // the same in words, as in "exited with status 3"
	Forced bool   // whether it, or something that it started, outlasted the grace
}
