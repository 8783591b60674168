package tree

import (
	"fmt"
	"strings"
)

// A Status is the result of a tick.
type Status uint8

// A tick gives Running, Success, Failure or Skipped. Skipped means that the node
// did not run, and its parent goes on as if it were not there. Idle is the status
// of a node that has not been ticked yet, was halted, or ended in an error.
const (
	Idle Status = iota
	Running
	Success
	Failure
	Skipped
)

func (s Status) finished() bool { return s == Success || s == Failure }

var statusNames = [...]string{Idle: "idle", Running: "running", Success: "success", Failure: "failure", Skipped: "skipped"}

func (s Status) String() string {
	if s > Skipped {
		return fmt.Sprintf("Status(%d)", uint8(s))
	}
	return statusNames[s]
}

// Set reads the result of a tick from its name, in any case.
func (s *Status) Set(name string) error {
	for status := Running; status <= Skipped; status++ {
		if strings.EqualFold(name, status.String()) {
			*s = status
			return nil
		}
	}
	return fmt.Errorf("%.60q is not SUCCESS, FAILURE, RUNNING or SKIPPED", name)
}

// statusPort writes its status in capitals, as BehaviorTree.CPP needs.
func statusPort(name, description string) Port[Status] {
	p := Parameter[Status](name, description)
	p.Format = func(status any) string { return strings.ToUpper(fmt.Sprint(status)) }
	return p
}
