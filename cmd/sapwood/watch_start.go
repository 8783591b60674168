package main

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/decision"
	"github.com/sapwood/sapwood/tree"
)

// steadyAfter is how long a tree must tick for an error not to be one of its start.
const steadyAfter = time.Second

// A start finds out whether a run has got going, and only then lets it replace an
// earlier recording or trace. The first tick is too soon to tell: a missing input
// fails a tick or two later, and a server with the wrong key at the first question.
//
// A model's first answer, or a run that ends well, begins both files. A trace is worth
// having without an answer, so it also begins once a tree is steady or has a result.
type start struct {
	recording, trace *runFile // either may be nil

	hasModel         bool
	ran, modelFailed atomic.Bool

	// These belong to the goroutine that ticks.
	steady     bool
	treeFailed bool // with Failure, which is a result and no error
	beginning  sync.WaitGroup
}

func (s *start) files() []*runFile {
	return slices.DeleteFunc([]*runFile{s.recording, s.trace}, func(file *runFile) bool { return file == nil })
}

func (s *start) beginBoth() {
	if !s.ran.Load() {
		return
	}
	for _, file := range s.files() {
		file.begin()
	}
}

// follow is called just before a tree's first tick.
func (s *start) follow(running *tree.Tree) {
	s.ran.Store(true)
	for _, file := range s.files() {
		if !file.earlier {
			file.begin()
		}
	}
	if s.trace == nil {
		return
	}
	root := running.Places()[0]
	var firstTick time.Time
	afterTick := func(status tree.Status, _ error) {
		s.treeFailed = status == tree.Failure
		if firstTick.IsZero() {
			firstTick = root.Now()
		}
		if s.steady || root.Now().Sub(firstTick) < steadyAfter {
			return
		}
		s.steady = true
		if !s.hasModel {
			s.beginning.Go(s.trace.begin) // a tick does not wait for a disk
		}
	}
	running.Observe(tree.Observer{AfterTick: afterTick})
}

// close is given the command's error, if it has one.
func (s *start) close(cause error) (err error) {
	s.beginning.Wait()
	if cause == nil {
		s.beginBoth()
	} else if s.treeFailed || s.steady && !s.modelFailed.Load() {
		s.trace.begin()
	}
	for _, file := range s.files() {
		if s.ran.Load() && !file.begun {
			notice("--%s left the earlier %s as it was, since this run had too little to replace it", file.flag, file.name)
		}
		closing(&err, file)
	}
	return err
}

// followModel returns a model whose first answer begins the files.
func (s *start) followModel(model *treeModel) *treeModel {
	if len(s.files()) == 0 {
		return model
	}
	s.hasModel = true
	m := startingModel{model, s}
	return &treeModel{m, m, m, m, m, model.engine}
}

// noteCall comes before the tree learns the answer, so a crash loses no decision that
// was acted on.
func (s *start) noteCall(ctx context.Context, err error) {
	if decision.IsWarming(ctx) {
		return
	}
	if err == nil {
		s.beginBoth()
	} else if ctx.Err() == nil {
		s.modelFailed.Store(true)
	}
}

type startingModel struct {
	model *treeModel
	start *start
}

func (m startingModel) Choose(ctx context.Context, request sapwood.ChooseRequest) (sapwood.Choice, error) {
	choice, err := m.model.Choose(ctx, request)
	m.start.noteCall(ctx, err)
	return choice, err
}

func (m startingModel) Decide(ctx context.Context, request sapwood.DecideRequest) (sapwood.Decision, error) {
	decided, err := m.model.Decide(ctx, request)
	m.start.noteCall(ctx, err)
	return decided, err
}

func (m startingModel) FirstRelease() decision.FirstRelease { return m.model.FirstRelease() }

func (m startingModel) Score(ctx context.Context, request sapwood.ScoreRequest) ([]sapwood.Score, error) {
	scores, err := m.model.Score(ctx, request)
	m.start.noteCall(ctx, err)
	return scores, err
}

func (m startingModel) Generate(ctx context.Context, request sapwood.GenerateRequest) (sapwood.Reply, error) {
	reply, err := m.model.Generate(ctx, request)
	m.start.noteCall(ctx, err)
	return reply, err
}

func (m startingModel) Likelihood(ctx context.Context, request sapwood.LikelihoodRequest) (sapwood.Score, error) {
	score, err := m.model.Likelihood(ctx, request)
	m.start.noteCall(ctx, err)
	return score, err
}
