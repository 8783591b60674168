package watch_test

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"time"

	"github.com/sapwood/sapwood"
	"github.com/sapwood/sapwood/internal/testkit/stub"
	"github.com/sapwood/sapwood/tree"
	"github.com/sapwood/sapwood/tree/agent"
	"github.com/sapwood/sapwood/tree/watch"
)

// agreeable stands in for a model from engine.Open.
var agreeable = stub.YesTo("Parcel")

func doorman(model sapwood.Chooser) *tree.Tree {
	heard := tree.NewKey[string]("heard", "what the visitor said")
	robot := tree.New(agent.Ask(model, heard, "Is this a delivery?"), nil)
	heard.Set(robot.Board(), "Parcel for you!")
	return robot
}

// A run is watched and recorded, and then run again without the model.
func Example() {
	var recording bytes.Buffer
	watcher := watch.New(&watch.Options{Record: &recording})
	url, err := watcher.Serve("")
	if err != nil {
		log.Fatal(err)
	}
	log.Print("watch at ", url)

	robot := doorman(watcher.Chooser(agreeable))
	if err := watcher.Attach(robot); err != nil {
		log.Fatal(err)
	}
	fmt.Println(robot.Run(context.Background(), 20*time.Millisecond))
	if err := watcher.Close(); err != nil {
		log.Fatal(err)
	}

	replay, err := watch.NewReplay(&recording)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(doorman(replay).Run(context.Background(), 20*time.Millisecond))
	// Output:
	// success <nil>
	// success <nil>
}
