package program

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/program/internal/keeper"
)

// A process is one run of a program. Its own goroutines do all the reading, writing and
// converting, and the goroutine that ticks only trades finished values with them.
type process struct {
	*program
	id         string
	ports      []tree.JSONPort
	first      question
	isResident bool
	questions  chan question // a condition's, after the first
	silence    *time.Timer   // an action's, which each line sets back

	halted <-chan struct{}
	gone   chan struct{}

	// These belong to the goroutines that read the program's output.
	staging                tree.Blackboard // with the types of the real entries
	stdoutRate, stderrRate meter
	unknown                map[string]bool

	mutex      sync.Mutex // guards these, and is never held for long
	stop       context.CancelFunc
	failure    error
	unanswered *question
	answer     answer
	outputs    map[string]tree.Entry // by entry, since the last tick
	written    map[string]bool       // the ports that it has ever written

	tailMutex sync.Mutex // apart, so that no tick waits for a program that logs much
	tail      []byte     // of standard error
}

// An answer is the last word of a condition or a sensor. Its status is Idle before the first.
type answer struct {
	question
	status tree.Status
	took   time.Duration
}

func (p *program) newProcess(id string, ports []tree.JSONPort, board *tree.Blackboard) *process {
	c := &process{
		program: p, id: id, ports: ports, first: question{readInputs(ports, board), time.Now()},
		gone: make(chan struct{}), unknown: map[string]bool{}, outputs: map[string]tree.Entry{}, written: map[string]bool{},
	}
	c.unanswered = &c.first
	for _, port := range ports {
		if entry, exists := board.Lookup(port.Entry); exists && port.Output {
			_ = c.staging.Declare(port.Entry, entry.Type) // it can have no other type yet
		}
	}
	return c
}

// run returns when the program and all that it started have gone.
func (c *process) run(ctx context.Context) (keeper.Outcome, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	c.stop = stop
	c.halted = ctx.Done()
	c.enter()
	defer c.leave()

	firstLine, err := c.encode(c.first)
	if err != nil {
		return keeper.Outcome{}, err
	}
	if err := ctx.Err(); err != nil {
		return keeper.Outcome{}, err
	}
	stdin, feed, err := os.Pipe()
	if err != nil {
		return keeper.Outcome{}, err
	}
	var feeding sync.WaitGroup
	feeding.Go(func() { c.feed(feed, firstLine) })
	c.heard()

	stdout := &lineWriter{limit: maxLine, take: c.takeStdout}
	stderr := &lineWriter{limit: maxTail, take: c.takeStderr}
	outcome, err := keeper.Run(ctx, keeper.Command{
		Args: c.args, Dir: c.Dir, Grace: c.Grace, Stdin: stdin, Stdout: stdout, Stderr: stderr,
		Env: append(os.Environ(), "SAPWOOD_NODE="+c.id, "PYTHONUNBUFFERED=1"), // Python would hold its lines back from a pipe
	})
	stderr.flush()
	if outcome.Code == 0 || outcome.Code == 1 { // otherwise half a line is not the news
		stdout.flush()
	}
	if outcome.Forced {
		c.Report(c.id, fmt.Sprintf("error: %s, or a child of it, was still there %v after SIGTERM, and was killed", c.name, c.Grace))
	}
	interrupted := ctx.Err()
	stop()
	stdin.Close() // which ends a write that nobody has read
	feeding.Wait()

	c.mutex.Lock()
	defer c.mutex.Unlock()
	if err != nil {
		err = fmt.Errorf("run %s: %w", c.name, err)
	}
	return outcome, cmp.Or(c.failure, interrupted, err)
}

// enter waits for the program's halted processes, also those of other nodes, so that two
// never work one motor.
func (c *process) enter() {
	c.listing.Lock()
	others := slices.Clone(c.processes)
	c.processes = append(c.processes, c)
	c.listing.Unlock()
	for _, other := range others {
		if other.isStopping() {
			<-other.gone
		}
	}
}

func (c *process) leave() {
	c.listing.Lock()
	defer c.listing.Unlock()
	c.processes = slices.DeleteFunc(c.processes, func(other *process) bool { return other == c })
	close(c.gone)
}

func (c *process) isStopping() bool {
	select {
	case <-c.halted:
		return true
	default:
		return false
	}
}

func (c *process) heard() {
	if c.silence != nil {
		c.silence.Reset(c.Timeout)
	}
}

// fail stops the program, and has the next tick report why.
func (c *process) fail(err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.failure = cmp.Or(c.failure, err)
	c.stop()
}

// deliver writes the outputs that have come since the last tick.
func (c *process) deliver(board *tree.Blackboard) (answer, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.failure != nil {
		return answer{}, c.failure
	}
	defer clear(c.outputs)
	for name, output := range c.outputs {
		if output.Writes == 0 {
			c.unset(board, name)
		} else if err := board.Assign(name, output.Value); err != nil {
			return answer{}, fmt.Errorf("%s: %w", c.name, err)
		}
	}
	return c.answer, nil
}

// unset is for a null. In place of an image, that means that the camera has failed.
func (c *process) unset(board *tree.Blackboard, name string) {
	entry, _ := board.Lookup(name)
	if _, isImage := entry.Value.(sapwood.Image); isImage || entry.Lost != nil {
		board.Lose(name, fmt.Errorf("%s gave null for it", c.name))
		return
	}
	board.Unset(name)
}

// errorf puts the program's name before a cause, and the end of its standard error after.
func (c *process) errorf(format string, args ...any) error {
	err := fmt.Errorf("%s %w", c.name, fmt.Errorf(format, args...))
	if tail := c.stderrTail(); tail != "" {
		return fmt.Errorf("%w; its standard error ends:\n    %s", err, strings.ReplaceAll(tail, "\n", "\n    "))
	}
	return err
}
