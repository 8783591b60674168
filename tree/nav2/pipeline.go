package nav2

import (
	"fmt"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/port"
)

var catalog = tree.Catalog{Traits: port.Traits{Origin: port.Sapwood}}

// Models returns the models of this package's nodes.
func Models() []tree.Model { return catalog.Models() }

const pipelineKind = "PipelineSequence"

var pipelineModel = catalog.Declare(tree.ControlNode, pipelineKind, "A Sequence whose earlier children keep working.", func(e *tree.Element) tree.Node {
	return e.Define(func() tree.Behavior { return &pipeline{} })
})

// PipelineSequence is a sequence whose earlier children keep working. Each tick
// starts at the first child, and passes over a running one that lies before the
// furthest child reached. So a planner can plan again while its path is followed.
func PipelineSequence(name string, children ...tree.Node) tree.Node {
	return pipelineModel.New(name, children)
}

type pipeline struct{ furthest int }

func (p *pipeline) Tick(place *tree.Place) (tree.Status, error) {
	if place.Status() != tree.Running {
		p.furthest = 0
	}
	result := tree.Skipped
	for i, child := range place.Children() {
		status, err := child.Tick()
		switch {
		case err != nil, status == tree.Failure:
			return status, err
		case status == tree.Running && i >= p.furthest:
			p.furthest = i
			return status, nil
		case status != tree.Skipped:
			result = tree.Success
		}
	}
	return result, nil
}

func (*pipeline) Halt(*tree.Place) {}

// A Rate is a frequency in hertz, in one of the forms of a [tree.Count].
type Rate interface {
	int | float64 | tree.Key[float64] | func(*tree.Place) (float64, error)
}

var hertz = tree.Parameter[float64]("hz", "How many times a second.").Default("10")

var rateModel = catalog.Declare(tree.DecoratorNode, "RateController", "Runs its child at a rate, under a PipelineSequence.", func(e *tree.Element) tree.Node {
	read := hertz.Reader(e, func(hz float64) error {
		if !(hz >= 0) {
			return fmt.Errorf("hz is %v; give a positive rate", hz)
		}
		return nil
	})
	return e.Define(func() tree.Behavior { return &rate{read: read} })
}, hertz)

// RateController runs its child when it starts. As the child of a
// [PipelineSequence], it is then Running until a period has passed since the child
// last succeeded, and runs it again. Any other parent starts it afresh each time.
func RateController[R Rate](name string, hz R, child tree.Node) tree.Node {
	if whole, isWhole := any(hz).(int); isWhole {
		return RateController(name, float64(whole), child)
	}
	return rateModel.New(name, []tree.Node{child}, hertz.Is(hz))
}

type rate struct {
	read      func(*tree.Place) (float64, error)
	hz        float64
	since     time.Time // when the child last succeeded
	parentRun uint64    // in which it did
}

func (r *rate) Tick(place *tree.Place) (status tree.Status, err error) {
	child := place.Children()[0]
	if !r.resumes(place) {
		if r.hz, err = r.read(place); err != nil {
			return tree.Idle, err
		}
	} else if child.Status() != tree.Running && place.Now().Sub(r.since).Seconds() < 1/r.hz {
		return tree.Running, nil
	}
	status, err = child.Tick()
	if status == tree.Success && place.Parent() != nil {
		r.since = place.Now()
		r.parentRun = place.Parent().Runs()
	}
	return status, err
}

func (*rate) Halt(*tree.Place) {}

// resumes reports whether a place goes on from its last tick. A pipeline does not
// start its children afresh when they succeed.
func (r *rate) resumes(place *tree.Place) bool {
	if parent := place.Parent(); place.Status() == tree.Success && parent != nil {
		return parent.Runs() == r.parentRun && parent.Node().Kind() == pipelineKind
	}
	return place.Status() == tree.Running
}
