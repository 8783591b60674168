package btxml

import "github.com/sapwood/sapwood/tree"

// The names with which a program declares its nodes for a [Registry]. Package tree describes them.
type (
	Model       = tree.Model
	Element     = tree.Element
	Category    = tree.Category
	Port[T any] = tree.Port[T]
	AnyPort     = tree.AnyPort
)

// The categories of a [Model].
const (
	Action    = tree.ActionNode
	Condition = tree.ConditionNode
	Decorator = tree.DecoratorNode
	Control   = tree.ControlNode
)

// Input is [tree.Input].
func Input[T any](name, description string) Port[T] { return tree.Input[T](name, description) }

// Output is [tree.Output].
func Output[T any](name, description string) Port[T] { return tree.Output[T](name, description) }

// InOut is [tree.InOut].
func InOut[T any](name, description string) Port[T] { return tree.InOut[T](name, description) }

// Constant is [tree.Constant].
func Constant[T any](name, description string) Port[T] { return tree.Constant[T](name, description) }
