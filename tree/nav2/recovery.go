package nav2

import "github.com/sapwood/sapwood/tree"

var numberOfRetries = tree.Parameter[int]("number_of_retries", "How many times to recover and try again.").Default("1")

var recoveryModel = catalog.Declare(tree.ControlNode, "RecoveryNode", "Runs the first child, and after a failure the second and the first again.", func(e *tree.Element) tree.Node {
	e.NeedChildren(2, 2)
	limit := numberOfRetries.Reader(e)
	return e.Define(func() tree.Behavior { return &recoverer{limit: limit} })
}, numberOfRetries)

// RecoveryNode runs a task. If that fails, it runs the recovery, and if that
// succeeds it tries the task again, up to a number of retries. It fails if they
// are used up, or if the recovery fails or is skipped.
func RecoveryNode[N tree.Count](name string, retries N, task, recovery tree.Node) tree.Node {
	return recoveryModel.New(name, []tree.Node{task, recovery}, numberOfRetries.Is(retries))
}

// retriesPerTick keeps a tick short where both children finish at once: real
// trees write "endless" as 999999 retries.
const retriesPerTick = 100

type recoverer struct {
	limit   func(*tree.Place) (int, error)
	retries int
}

func (r *recoverer) Tick(place *tree.Place) (tree.Status, error) {
	limit, err := r.limit(place)
	if err != nil {
		return tree.Idle, err
	}
	if place.Status() != tree.Running {
		r.retries = 0
	}
	task, recovery := place.Children()[0], place.Children()[1]
	for range retriesPerTick {
		if recovery.Status() != tree.Running {
			status, err := task.Tick()
			if status != tree.Failure || limit != tree.Forever && r.retries >= limit {
				return status, err
			}
		}
		status, err := recovery.Tick()
		if status == tree.Skipped {
			return tree.Failure, nil
		}
		if status != tree.Success {
			return status, err
		}
		r.retries++
	}
	return tree.Running, nil
}

func (*recoverer) Halt(*tree.Place) {}

var wrapsAround = tree.Parameter[bool]("wrap_around", "Whether to go on from the last child to the first.").Default("false")

var roundRobinModel = catalog.Declare(tree.ControlNode, "RoundRobin", "A Fallback that starts after the child that last succeeded.", func(e *tree.Element) tree.Node {
	wraps := wrapsAround.Reader(e)
	return e.Define(func() tree.Behavior { return &roundRobin{wraps: wraps} })
}, wrapsAround)

// RoundRobin is a fallback that starts each run at the child after the one that
// last succeeded, so that each attempt at recovery tries something new. It fails
// when every child has failed in a row. After a failure or a halt it starts over.
//
// Without wrapAround, Nav2's default, it fails once its last child has finished,
// even if that child succeeded.
func RoundRobin[F tree.Flag](name string, wrapAround F, children ...tree.Node) tree.Node {
	return roundRobinModel.New(name, children, wrapsAround.Is(wrapAround))
}

type roundRobin struct {
	wraps        func(*tree.Place) (bool, error)
	next, failed int
}

func (r *roundRobin) Tick(place *tree.Place) (tree.Status, error) {
	wraps, err := r.wraps(place)
	if err != nil {
		return tree.Idle, err
	}
	if place.Status() != tree.Running {
		r.failed = 0
	}
	children := place.Children()
	skipped := 0
	for r.failed+skipped < len(children) {
		status, err := children[r.next].Tick()
		switch status {
		case tree.Idle, tree.Running:
			return status, err
		case tree.Failure:
			r.failed++
		case tree.Skipped:
			skipped++
		}
		r.next = (r.next + 1) % len(children)
		if r.next == 0 && !wraps {
			break
		}
		if status == tree.Success {
			return status, nil
		}
	}
	r.next = 0
	if skipped == len(children) {
		return tree.Skipped, nil
	}
	return tree.Failure, nil
}

func (r *roundRobin) Halt(*tree.Place) { r.next = 0 }
