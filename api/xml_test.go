package api

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sapwood/sapwood/tree/btxml"
)

func TestXMLKeepsItsNodesAndPorts(t *testing.T) {
	var registry btxml.Registry
	registry.Add(btxml.Agent{}.Models()...)
	var lines []string
	for _, model := range registry.Models() {
		// A new required port breaks saved files, so it must change a line.
		var required []string
		for _, port := range model.Ports {
			form, _, _ := strings.Cut(port.String()+": ", "): ") // before its description
			lines = append(lines, model.ID+"."+form+")")
			if strings.HasSuffix(form, ", required") {
				required = append(required, strings.Fields(form)[0])
			}
		}
		lines = append(lines, fmt.Sprintf("%s %s, requires %v", model.ID, model.Category, slices.Sorted(slices.Values(required))))
	}
	manual := readManual(t)
	check(t, "xml.txt", lines, func(line string) bool {
		name, _, _ := strings.Cut(line, " ") // such as On.again
		return manual.shows(strings.Split(name, ".")...)
	})
}
