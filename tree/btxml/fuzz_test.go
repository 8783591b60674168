package btxml

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/sapwood/sapwood/internal/testkit/frugal"
)

// FuzzDocument gives every mistake its line, and writes what it reads so that it reads the same again.
func FuzzDocument(f *testing.F) {
	plain, _ := filepath.Glob("../../examples/xml/*.xml")
	dialogues, _ := filepath.Glob("../../examples/dialog/*/tree.xml")
	for _, name := range append(plain, dialogues...) {
		f.Add(string(must(os.ReadFile(name))))
	}
	f.Add(`<?xml version="1.0" encoding="latin1"?><!-- a--b -->` + wrap(
		`<Parallel success_count="-1"><Pose in="1;2" _skipIf="a < b && c"/><SubTree ID="S" n="{@a}" _autoremap="true"/><Switch2 variable="{a}" case_1="RED" case_2="1">`+
			`<Sleep msec="1"/><Script code="a := 1"/><Action ID="Dock"/></Switch2></Parallel>`, named("S", `<LoopInt queue="1;2" value="{n}"><Int in="{n}"/></LoopInt>`),
		`<TreeNodesModel><Action ID="Dock"><input_port name="a" type="double" default="1"><![CDATA[<a>]]></input_port></Action></TreeNodesModel>`))
	registry := robot(nil)
	f.Fuzz(func(t *testing.T, text string) {
		frugal.Within(t, 512)
		document, err := parse(text)
		if err == nil {
			once := written(t, document)
			if again, err := parse(once); err != nil || written(t, again) != once {
				t.Fatalf("%v, after writing\n%s", err, once)
			}
			for _, format := range []string{"text", "mermaid", "svg"} {
				_ = registry.Draw(io.Discard, document, "", format) // it may refuse, and may not panic
			}
			err = registry.Check(document)
		}
		if _, located := errors.AsType[*Error](err); err != nil && !located {
			t.Errorf("%v has no line", err)
		}
	})
}
