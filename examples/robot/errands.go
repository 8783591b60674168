package main

import (
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/dialog"
)

// errands is the robot as a dialogue, which runs one errand after another. An order that is
// given on the way waits its turn, but "stop" pre-empts: it halts the drive, which brakes.
func (r *robot) errands(channel dialog.Channel) tree.Node {
	errand := func(name string, to spot, examples ...string) tree.Node {
		return dialog.On(dialog.Match{Intent: dialog.Intent{Name: name, Examples: examples}},
			tree.Sequence(name, dialog.Tell("Off to "+to.name+"."), tree.SetBlackboard("aim", goal, to), r.drive()))
	}
	stop := dialog.Intent{Name: "stand still", Examples: []string{"stop", "halt", "freeze", "hold it right there", "don't move"}}
	return tree.Parallel("live", 1, 1, r.simulate(),
		dialog.Conversation("errands", channel, &dialog.Options{Chooser: r.model},
			dialog.Question("order", &dialog.QuestionOptions{Loop: true},
				dialog.On(dialog.Match{Intent: stop, Preempt: true}, dialog.Tell("Stopped.")),
				errand("recharge", charger, "your battery is low", "go back to your dock"),
				errand("go to the kitchen", kitchen, "come to the kitchen", "I need you by the stove"),
				errand("answer the door", door, "someone is knocking", "go to the entrance"),
				dialog.OnUnsure(dialog.Tell("Did you mean: {{ context.guess }}?")),
				dialog.Helper(dialog.Tell("I did not understand that.")),
			),
		),
	)
}
