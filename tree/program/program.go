// Package program binds a tree's leaves to other programs, in any language.
//
//	lift, err := program.Action([]string{"./lift.py"}, nil)
//	registry.Bind("Lift", lift)
//
// For <Lift to="0.4" height="{height}"/>, lift.py then reads the line {"to":0.4} on its standard
// input, prints lines such as {"height": 0.2}, and exits with 0 for Success or 1 for Failure.
// A [Condition] and a [Sensor] stay running from one tick to the next. docs/programs.md has the rules.
//
// No shell is involved, and no tick waits for a program. Nothing that a program starts outlives
// it, or this process. For that, each runs below a second copy of this executable, which is taken
// over before main, though perhaps after other packages' init functions. It needs Linux.
package program

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/sapwood/sapwood/tree"
)

// Options configure a binding. The zero value works, and so does nil.
type Options struct {
	// Dir is where the program runs, and what a relative path to it starts from. By
	// default it is the present working directory.
	Dir string
	// Grace is the time from SIGTERM to SIGKILL, by default 2 s.
	Grace time.Duration
	// Timeout is how long an action may go without a line on either stream or an exit, by default a minute.
	// For a condition or a sensor it is how long the node may be Running, by default 2 s.
	Timeout time.Duration
	// StartTimeout takes Timeout's place until a condition's or a sensor's first line. By
	// default it is 30 s, since Python can take that long over its imports.
	StartTimeout time.Duration
	// MaxAge is how long an answer stands, by default 250 ms for a condition and 2 s for a sensor.
	MaxAge time.Duration
	// AllowLag lets a condition's answer stand although its inputs have changed since, as a
	// pose does on every tick.
	AllowLag bool
	// Report gets feedback, standard error and warnings, a line at a time, from other
	// goroutines than the one that ticks. By default they go to [slog.Info].
	Report func(id, line string)
}

// Action returns a builder, for btxml.Registry.Bind or a [tree.Model], whose nodes run a command
// each time that they start. The error says why the command could not be run.
func Action(command []string, options *Options) (func(*tree.Element) tree.Node, error) {
	return bind(command, options, Options{Timeout: time.Minute}, (*program).action)
}

// Condition is like [Action], but each node keeps one process until the tree is halted, and asks
// it again on every tick. The process answers each line with one that has "success": true or false.
// The node gives the last answer, and is Running while it has none that is fresh.
func Condition(command []string, options *Options) (func(*tree.Element) tree.Node, error) {
	return bind(command, options, Options{Timeout: 2 * time.Second, MaxAge: 250 * time.Millisecond}, (*program).condition)
}

// Sensor is like [Condition], but the process reads one line, and then prints at its own pace.
// A tick writes its latest outputs, and succeeds while they are fresh.
func Sensor(command []string, options *Options) (func(*tree.Element) tree.Node, error) {
	return bind(command, options, Options{Timeout: 2 * time.Second, MaxAge: 2 * time.Second}, (*program).sensor)
}

// A program is a binding, which all the nodes of one ID share.
type program struct {
	Options
	name string   // as the user wrote it
	args []string // with the absolute path first

	listing   sync.Mutex
	processes []*process // those that have not gone yet
}

type builder = func(*tree.Element) tree.Node

func bind(command []string, options *Options, defaults Options, form func(*program, *tree.Element) tree.Node) (builder, error) {
	if len(command) == 0 || command[0] == "" {
		return nil, errors.New("the command is empty")
	}
	p := &program{name: command[0], args: slices.Clone(command)}
	if options != nil {
		p.Options = *options
	}
	if least := min(p.Grace, p.Timeout, p.StartTimeout, p.MaxAge); least < 0 {
		return nil, fmt.Errorf("the time %v is negative", least)
	}
	p.Grace = cmp.Or(p.Grace, 2*time.Second)
	p.Timeout = cmp.Or(p.Timeout, defaults.Timeout)
	p.StartTimeout = cmp.Or(p.StartTimeout, 30*time.Second)
	p.MaxAge = cmp.Or(p.MaxAge, defaults.MaxAge)
	if p.Report == nil {
		p.Report = func(id, line string) { slog.Info(line, "node", id) }
	}
	var err error
	if p.args[0], err = locate(p.Dir, p.name); err != nil {
		return nil, err
	}
	return func(e *tree.Element) tree.Node {
		e.NeedChildren(0, 0)
		return form(p, e)
	}, nil
}
