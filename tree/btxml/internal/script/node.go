package script

import (
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/internal/port"
)

// Nodes has the two nodes that are a file's way to write a function. They take their code
// only as a literal, so that no text on the blackboard, such as a model's reply, is ever run.
var Nodes = tree.Catalog{Traits: port.Traits{Origin: port.BehaviorTreeCPP}}

var code = tree.Port[*Script]{Spec: port.Script[*Script]("code", "The script.")}

var _ = Nodes.Declare(tree.ActionNode, "Script", "Runs a script, and succeeds.", func(e *tree.Element) tree.Node {
	script := code.Value(e)
	return tree.Action("", func(place *tree.Place) (tree.Status, error) {
		_, err := script.Run(place.Board())
		return tree.Success, err
	})
}, code)

var _ = Nodes.Declare(tree.ConditionNode, "ScriptCondition", "Succeeds if a script holds.", func(e *tree.Element) tree.Node {
	script := code.Value(e)
	return tree.Action("", func(place *tree.Place) (tree.Status, error) {
		if holds, err := script.Holds(place); !holds {
			return tree.Failure, err
		}
		return tree.Success, nil
	})
}, code)
