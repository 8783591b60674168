package btxml

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/tree"
)

// echo builds a node that notes its inputs, and writes 3.0 to its outputs.
func echo(inputs *[]string) func(*Element) tree.Node {
	return func(e *Element) tree.Node {
		return tree.Action("", func(place *tree.Place) (tree.Status, error) {
			for _, p := range e.JSONPorts() {
				encoded, err := p.Read(place.Board())
				if p.Input && encoded != nil {
					*inputs = append(*inputs, p.Name+"="+string(encoded))
				}
				if err == nil && p.Output {
					err = p.Write(place.Board(), json.RawMessage("3.0"))
				}
				if err != nil {
					return tree.Failure, err
				}
			}
			return tree.Success, nil
		})
	}
}

func TestABoundNodeHasItsModelsPortsAndItsElements(t *testing.T) {
	const models = `<TreeNodesModel><Action ID="Drive"><input_port name="room" type="std::string"/>
<input_port name="laps" type="int" default="2"/><input_port name="gear" type="int" default="std::nullopt"/>
<output_port name="took" type="int"/><output_port name="far" type="double"/></Action></TreeNodesModel>`
	for _, c := range []struct{ nodes, inputs, warning string }{
		{`<Drive room="101"/>`, `room="101" laps=2`, ""},
		{`<Drive laps="1" slack="0.2"/>`, `laps=1 slack=0.2`, "the model of Drive has no port slack"},
		{`<Drive laps="many"/>`, `laps="many"`, "port laps of Drive does not fit its model"},
		{`<Drive><AlwaysFailure/></Drive>`, `laps=2`, "Drive is a leaf"},
		{`<Drive took="{t}"/><Drive room="{t}" laps="{t}"/>`, `laps=2 room="3" laps=3`, ""},
		{`<Drive took="{t}"/><Drive far="{t}"/><Speak it="{t}"/>`, `laps=2 laps=2 it=3`, "port far takes {t} as float64"},
		{`<Speak phrase="007" loud="true" at='json:{"x": 1}'/>`, `phrase="007" loud=true at={"x":1}`, ""},
		{`<Speak said="{s}"/><Speak again="{s}"/><Speak/>`, `again=3`, ""},
	} {
		var inputs []string
		var warnings string
		registry := Registry{OnWarning: func(warning *Error) { warnings += warning.Cause }}
		registry.Add(Agent{}.Models()...)
		registry.Bind("Drive", echo(&inputs))
		registry.Bind("Speak", echo(&inputs))
		root, err := registry.Build(must(parse(wrap("<Sequence>"+c.nodes+"</Sequence>", models))), "")
		if err != nil {
			t.Fatal(err)
		}
		if _, err := tree.New(root, nil).Run(t.Context(), 1); err != nil || strings.Join(inputs, " ") != c.inputs {
			t.Errorf("%s is given %v, %v; want %s", c.nodes, inputs, err, c.inputs)
		}
		if !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
			t.Errorf("%s warns %q, want %q", c.nodes, warnings, c.warning)
		}
	}
}

func TestAStarStandsInForARobotsOwnNodeThatHasOneOfOurNames(t *testing.T) {
	for node, isOwn := range map[string]bool{
		`<Speak phrase="Lunch"/>`: true, `<Speak/>`: true, `<Sleep seconds="5"/>`: true, `<Say text="Lunch"/>`: false, `<Sleep msec="5"/>`: false,
	} {
		warned := false
		stoodIn := false
		registry := robot(nil)
		registry.OnWarning = func(*Error) { warned = true }
		registry.StandIn("*", func(*Element) tree.Node {
			stoodIn = true
			return tree.AlwaysSuccess("")
		})
		if err := registry.Check(must(parse(wrap(node)))); err != nil || stoodIn != isOwn || warned != isOwn {
			t.Errorf("%s: stood in for: %t, warned of: %t, %v", node, stoodIn, warned, err)
		}
	}
}
