package btxml_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"testing/fstest"
	"time"

	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/btxml"
)

func Example() {
	files := fstest.MapFS{"patrol.xml": {Data: []byte(`
		<root BTCPP_format="4">
		  <BehaviorTree ID="Patrol">
		    <LoopString queue="hall;dock" value="{place}">
		      <Drive goal="{place}" _onSuccess="last := place"/>
		    </LoopString>
		  </BehaviorTree>
		</root>`)}}

	goal := btxml.Input[string]("goal", "Where to go.")
	speed := btxml.Input[float64]("speed", "Metres a second.").Default("0.5")
	var registry btxml.Registry
	registry.Add(btxml.Model{ID: "Drive", Ports: []btxml.AnyPort{goal, speed}, Build: func(e *btxml.Element) tree.Node {
		return tree.Background("", func(_ context.Context, board *tree.Blackboard) (tree.Status, error) {
			fmt.Println("to the", goal.Key(e).Get(board), "at", speed.Key(e).Get(board))
			return tree.Success, nil
		})
	}})

	document, err := btxml.ReadFS(files, "patrol.xml")
	if err != nil {
		log.Fatal(err)
	}
	root, err := registry.Build(document, "")
	if err != nil {
		log.Fatal(err)
	}
	patrol := tree.New(root, nil)
	status, err := patrol.Run(context.Background(), time.Millisecond)
	fmt.Println(status, err, tree.NewKey[string]("last", "").Get(patrol.Board()))
	// Output:
	// to the hall at 0.5
	// to the dock at 0.5
	// success <nil> dock
}

func ExampleWrite() {
	goal := tree.Input[string]("goal", "Where to go.")
	drive := tree.Model{ID: "Drive", Ports: []tree.AnyPort{goal}, Build: func(e *tree.Element) tree.Node {
		return tree.Call("", goal.Key(e), tree.Key[bool]{}, func(context.Context, string) (bool, error) { return true, nil })
	}}
	root := tree.Retry("go home", 3, tree.Timeout("", 5*time.Second, drive.New("", nil, goal.Is("dock"))))

	if err := btxml.Draw(os.Stdout, root, "text"); err != nil {
		log.Fatal(err)
	}
	if err := btxml.Write(os.Stdout, root); err != nil {
		log.Fatal(err)
	}
	// Output:
	// RetryUntilSuccessful "go home" num_attempts=3
	// └─ Timeout msec=5000
	//    └─ Drive goal=dock
	// <?xml version="1.0" encoding="UTF-8"?>
	// <root BTCPP_format="4" main_tree_to_execute="Main">
	//   <BehaviorTree ID="Main">
	//     <RetryUntilSuccessful name="go home" num_attempts="3">
	//       <Timeout msec="5000">
	//         <Drive goal="dock"/>
	//       </Timeout>
	//     </RetryUntilSuccessful>
	//   </BehaviorTree>
	//   <TreeNodesModel>
	//     <Action ID="Drive">
	//       <input_port name="goal" type="std::string">Where to go.</input_port>
	//     </Action>
	//   </TreeNodesModel>
	// </root>
}
