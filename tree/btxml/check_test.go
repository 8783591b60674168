package btxml

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/fstest"
)

func check(text string) error {
	document, err := parse(text)
	if err != nil {
		return err
	}
	return robot(nil).Check(document)
}

func TestAMistakeGivesFileLineAndCause(t *testing.T) {
	const leaf = "<AlwaysSuccess/>"
	for _, test := range [][2]string{
		{wrap("\n<Fallbak>" + leaf + "</Fallbak>"), "2: unknown node Fallbak; did you mean Fallback? If not, register it, or declare it in a <TreeNodesModel>"},
		{wrap("<Subtree ID='S'/>"), "1: unknown node Subtree; did you mean SubTree? If not, register it, or declare it in a <TreeNodesModel>"},
		{wrap("<Teleport/>"), "1: unknown node Teleport; register it, or declare it in a <TreeNodesModel>"},
		{wrap("<Dock/>", named("Dock", leaf)), `1: unknown node Dock; to use the tree of that name, write <SubTree ID="Dock"/>`},
		{wrap("<Action/>"), "1: <Action> needs an ID, to say which node it is"},
		{wrap("<Repeat name='a\nb'\n num_cyles='1'>" + leaf + "</Repeat>"), "3: Repeat has no port num_cyles; did you mean num_cycles?"},
		{wrap("<Sleep msec='1' colour='red'/>"), "1: Sleep has no port colour; it has msec"},
		{wrap("<Sleep msec='1' a.b='c'/>"), "1: Sleep has no port a.b; it has msec"},
		{wrap("<Sleep/>"), "1: Sleep needs the port msec"},
		{wrap("<Sleep msec='1,5'/>"), `1: port msec of Sleep: "1,5" is not a number`},
		{wrap("<Sleep msec='-1'/>"), "1: msec is -1, which is no length of time"},
		{wrap("<Sleep msec='1' _skipif='x'/>"), "1: unknown attribute _skipif; did you mean _skipIf?"},
		{wrap("<Sleep msec='1' msec='2'/>"), "1: <Sleep> has the attribute msec twice"},
		{wrap("<Time in='5'/>"), `1: port in of Time: "5" is not a time with a unit, such as 500ms or 2s`},
		{wrap("<Text in='{goal'/>"), `1: port in of Text: "{goal" lacks a brace; an entry is written {name}`},
		{wrap("<Sleep msec='1' _while='a >'/>"), "1: script in _while: the script ends where it needs a value"},
		{wrap("<Script code='{reply}'/>"), "1: port code of Script: it takes a literal, not the entry {reply}"},
		{wrap("<Inverter>" + leaf + leaf + "</Inverter>"), "1: Inverter takes one child, and has 2"},
		{wrap("<Sequence/>"), "1: Sequence needs at least one child"},
		{wrap("<RecoveryNode>" + leaf + "</RecoveryNode>"), "1: RecoveryNode takes 2 children, and has 1"},
		{wrap("<Parallel success_count='2'>" + leaf + "</Parallel>"), "1: success_count is 2, and there are only 1 children"},
		{wrap("<Select input='x' descriptions='a;b'>" + leaf + "</Select>"), "1: Select has 2 descriptions and 1 children; describe each child, or all but the last"},
		{wrap("<RateController hz='-1'>" + leaf + "</RateController>"), "1: hz is -1; give a positive rate"},
		{wrap("<History input='a' history='{h}' limit='0'>" + leaf + "</History>"), "1: limit is 0; say how many values to keep"},
		{wrap("<Sequence>" + leaf + "\nSleep msec='1'/>\n</Sequence>"), "2: /> ends no element; look for a missing <"},
		{wrap("<Text in='{a} and {b}'/>"), `1: port in takes one entry, and not "{a} and {b}"; a script can join them into one`},
		{wrap("<SubTree ID='S' gaol='a'/>", named("S", "<Text in='{goal}'/>"), "<TreeNodesModel><SubTree ID='S'><input_port name='goal' default='b'/></SubTree></TreeNodesModel>"), "1: subtree S has no port gaol; did you mean goal?"},
		{wrap(leaf + leaf), "1: a <BehaviorTree> holds one node, and this has 2; a Sequence can hold several"},
		{wrap("<Sequence><PutPose out='{p}'/><SubTree ID='S' q='{p}'/></Sequence>", named("S", "\n<Int in='{q}'/>")), "2: port in takes {q} as int, but port out at a.xml:1 makes it btxml.pose"},
		{wrap("<SubTree ID='S' n='many'/>", named("S", "\n<Int in='{n}'/>")), `1: port n of the subtree is used at a.xml:2: "many" is not a number`},
		{wrap("<SubTree ID='Dok'/>", named("Dock", leaf)), `1: there is no tree "Dok"; did you mean Dock?`},
		{wrap("<SubTree ID='S' gaol='a'/>", named("S", leaf), "<TreeNodesModel><SubTree ID='S'><input_port name='goal'/></SubTree></TreeNodesModel>"), "1: subtree S needs the port goal; is gaol meant to be that?"},
		{wrap("<Sequence><SubTree ID='S'/><SubTree ID='S'/></Sequence>", named("S", "<Sleep/>")), "1: Sleep needs the port msec"},
		{wrap(leaf, "\n"+named("Unused", "<Sleep/>")), "2: Sleep needs the port msec"},
		{wrap(leaf, "\n"+named("Main", leaf)), `2: the tree of line 1 has the ID "Main" too; give each its own`},
		{wrap(leaf, "<BehaviourTree/>"), "1: <root> cannot hold <BehaviourTree>; did you mean BehaviorTree?"},
		{wrap(leaf, "\n<include path='b.xml'/>"), "2: cannot include: open b.xml: file does not exist"},
		{wrap("<Sequence>\n" + leaf + "\n"), "3: </BehaviorTree> comes while the <Sequence> of line 1 is still open"},
		{wrap("\n<Text in=a/>"), "2: malformed XML: unquoted or missing attribute value in element; look for a missing quote or bracket"},
		{"<root>\n<BehaviorTree>", "2: <BehaviorTree> is never closed"},
		{"<launch/>", `1: the outermost element is <launch>; a tree's file has <root BTCPP_format="4">`},
		{"", `1: there is no XML here; a tree's file starts with <root BTCPP_format="4">`},
		{"<root/>", "1: there is no <BehaviorTree>"},
		{wrap("\n<Text in='caf\xe9'/>"), `2: this is not UTF-8; save the file as UTF-8, or declare its encoding, as in <?xml version="1.0" encoding="ISO-8859-1"?>`},
	} {
		err := check(test[0])
		if _, located := errors.AsType[*Error](err); !located || err.Error() != "a.xml:"+test[1] {
			t.Errorf("%s\ngot  %v\nwant a.xml:%s", test[0], err, test[1])
		}
	}
}

func TestAllMistakesComeInOrderUpToALimit(t *testing.T) {
	if got := check(wrap("<Sequence>\n<Script code='1 +'/>\n<Sleep/></Sequence>")).Error(); !strings.HasPrefix(got, "a.xml:2: script") || !strings.Contains(got, "\na.xml:3: Sleep") {
		t.Errorf("got %s", got)
	}
	if got := check(wrap("<Sequence>" + strings.Repeat("<Sleep/>\n", 5000) + "</Sequence>")).Error(); strings.Count(got, "\n") != maxErrors {
		t.Errorf("got %d lines", strings.Count(got, "\n")+1)
	}
}

func TestLimits(t *testing.T) {
	nest := func(depth int) string {
		return wrap(strings.Repeat("<Inverter>", depth-1) + "<AlwaysSuccess/>" + strings.Repeat("</Inverter>", depth-1))
	}
	chain := func(length int, format string) string {
		var trees []string
		for i := range length {
			trees = append(trees, named(fmt.Sprint(i), fmt.Sprintf(format, i+1)))
		}
		return wrap(`<SubTree ID="0"/>`, append(trees, named(fmt.Sprint(length), "<AlwaysSuccess/>"))...)
	}
	const doubling = `<Sequence><SubTree ID="%[1]d"/><SubTree ID="%[1]d"/></Sequence>`
	for want, text := range map[string]string{
		"circle: Main → S → Main":   wrap(`<SubTree ID="S"/>`, named("S", `<SubTree ID="Main"/>`)),
		"circle: a.xml → a.xml":     wrap("<AlwaysSuccess/>", `<include path="./x/../a.xml"/>`),
		"limit of 8 MiB":            wrap("<AlwaysSuccess/>", strings.Repeat(" ", maxBytes)),
		"nest deeper than":          nest(maxDepth + 1),
		"nests deeper than":         chain(5000, `<SubTree ID="%d"/>`),
		"the limit of 100000 nodes": chain(80, doubling),
		"expanded, this is larger":  chain(14, `<Sequence name="`+strings.Repeat("n", 1000)+`"`+doubling[len("<Sequence"):]),
		"more than 1000 tokens":     wrap(`<Script code="` + strings.Repeat("(", 1e5) + `"/>`),
	} {
		if err := check(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
	for _, text := range []string{nest(maxDepth), chain(14, doubling)} {
		if _, err := robot(nil).Build(must(parse(text)), ""); err != nil {
			t.Errorf("within the limits: %v", err)
		}
	}
	files := fstest.MapFS{}
	for i := range maxFiles + 1 {
		files[fmt.Sprint(i)] = &fstest.MapFile{Data: fmt.Appendf(nil, `<root><include path="%d"/></root>`, i+1)}
	}
	if _, err := ReadFS(files, "0"); err == nil || !strings.Contains(err.Error(), "limit of 1000 files") {
		t.Errorf("got %v", err)
	}
}

func TestADamagedFileIsRefusedOrSurvivesWriting(t *testing.T) {
	random, source, accepted := rand.New(rand.NewPCG(1, 2)), example(t, "orders.xml"), 0
	pieces := []string{"<", ">", `"`, "'", "&", "{", "}", ";", "/", "--", "<!--", "<![CDATA[", "<?", "<!", "\n", "=", "<Sequence>", ""}
	for range 600 {
		at := random.IntN(len(source) - 8)
		text := source[:at] + pieces[random.IntN(len(pieces))] + source[at+random.IntN(8):]
		document, err := parse(text)
		if err == nil {
			if once := written(t, document); once != written(t, must(parse(once))) {
				t.Fatalf("writing changed\n%s", once)
			}
			accepted++
			err = robot(nil).Check(document)
		}
		if _, located := errors.AsType[*Error](err); err != nil && !located {
			t.Fatalf("%v\n%s", err, text)
		}
	}
	if accepted < 50 {
		t.Errorf("only %d files were read", accepted)
	}
}
