package drawing

import (
	"encoding/xml"
	"io"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var awkward = []string{
	"<script>alert(1)</script>", `"] --> x["`, "`**a** _b_` $$x$$", "&lt; #35; ]]>", "%%{init: {}}%% fa:fa-car", "a direction LR", `\n 日本語`,
}

func draw(t *testing.T, format func(io.Writer, *Node) error, root *Node) string {
	t.Helper()
	var out strings.Builder
	if err := format(&out, root); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextStaysText(t *testing.T) {
	label := regexp.MustCompile(`(?m)^  n0\["<b>([^<>"]*)</b><br/><i>([^<>"]*)</i><br/><small>([^<>"]*)</small>"\]:::action$`)
	code, markup := regexp.MustCompile(`#\d+;`), regexp.MustCompile(`\$\$|\\n|fa:fa-`)
	for _, text := range awkward {
		root, want := &Node{Kind: text, Name: text, Ports: []Port{{"p", text}}}, []string{text, text, "p = " + text}
		var picture struct {
			Lines []string `xml:"g>text"`
			Title string   `xml:"g>title"`
		}
		if err := xml.Unmarshal([]byte(draw(t, SVG, root)), &picture); err != nil || !slices.Equal(picture.Lines, want) || !strings.HasSuffix(picture.Title, want[2]) {
			t.Errorf("the SVG has %q, %v; want %q", picture, err, want)
		}

		chart := draw(t, Mermaid, root)
		match := label.FindStringSubmatch(chart)
		if match == nil {
			t.Fatalf("the label is broken in\n%s", chart)
		}
		for i, line := range match[1:] {
			shown := code.ReplaceAllStringFunc(line, func(code string) string {
				number, _ := strconv.Atoi(strings.Trim(code, "#;"))
				return string(rune(number))
			})
			if strings.ReplaceAll(shown, "\u2060", "") != want[i] || markup.MatchString(shown) || strings.ContainsAny(code.ReplaceAllString(line, ""), "`*_$&#%:[]\\") || strings.Contains(line, "direction ") {
				t.Errorf("Mermaid has %q for %q", line, want[i])
			}
		}
	}
	if got := draw(t, Text, &Node{Kind: "a\u009b2J\n\u202eb"}); got != "a\ufffd2J \ufffdb\n" {
		t.Errorf("got %q", got)
	}
}

func TestBoxesNeverOverlapAndAllAreInThePicture(t *testing.T) {
	random, downs := rand.New(rand.NewPCG(5, 6)), map[int]bool{}
	for count := 1; count < 120; count++ {
		var nodes []*Node
		for i := range count {
			nodes = append(nodes, &Node{Kind: strings.Repeat("k", 1+random.IntN(50)), Ports: make([]Port, random.IntN(7))})
			if i > 0 {
				parent := nodes[random.IntN(i)]
				parent.Children = append(parent.Children, nodes[i])
			}
		}
		root, down, size := arrange(nodes[0])
		downs[down] = true
		boxes := []*box{root}
		for i := 0; i < len(boxes); i++ {
			b := boxes[i]
			boxes = append(boxes, b.children...)
			if min(b.at[0], b.at[1]) < 0 || b.at[0]+b.size[0] > size[0] || b.at[1]+b.size[1] > size[1] {
				t.Fatalf("of %d boxes, one at %v is outside %v", count, b.at, size)
			}
			for _, a := range boxes[:i] {
				meet := func(axis int) bool {
					return a.at[axis] < b.at[axis]+b.size[axis] && b.at[axis] < a.at[axis]+a.size[axis]
				}
				if meet(0) && meet(1) {
					t.Fatalf("of %d boxes, those at %v and %v overlap", count, a.at, b.at)
				}
			}
		}
	}
	if len(downs) != 2 {
		t.Error("large and small trees grow the same way")
	}
}
