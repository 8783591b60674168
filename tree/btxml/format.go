package btxml

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sapwood/sapwood/tree/internal/port"
)

const howToConvert = "convert it with BehaviorTree.CPP's script: python3 convert_v3_to_v4.py -i OLD.xml -o NEW.xml"

// What format 3 has and format 4 does not.
var (
	oldNodes = map[string]string{
		"SequenceStar": "SequenceWithMemory", "FallbackStar": "Fallback", "SubTreePlus": subTree,
		"RetryUntilSuccesful": "RetryUntilSuccessful",
		"BlackboardCheckInt":  "Precondition", "BlackboardCheckDouble": "Precondition",
		"BlackboardCheckString": "Precondition", "BlackboardCheckBool": "Precondition",
	}
	oldAttributes = []string{"__shared_blackboard", "__autoremap", "success_threshold", "failure_threshold", "threshold"}
)

// checkFormat refuses format 3. A file that does not state its format is taken as
// 4, unless something in it would mean another thing, or nothing, in format 4.
func checkFormat(root *tag) (err error) {
	switch format, stated := root.find("BTCPP_format"); {
	case strings.HasPrefix(format.value, "4"):
		return nil
	case strings.HasPrefix(format.value, "3"):
		return format.errorf("this file is in format 3; %s", howToConvert)
	case stated:
		return format.errorf("BTCPP_format is %q, and only format 4 is known", format.value)
	}
	root.walk(func(t *tag) {
		if sign := signOfFormat3(t); sign != "" && err == nil {
			err = t.errorf(`this looks like format 3, from %s; %s. If it is format 4, add BTCPP_format="4" to <root>`, sign, howToConvert)
		}
	})
	return err
}

func signOfFormat3(t *tag) string {
	if oldNodes[t.id()] != "" {
		return "<" + t.id() + ">"
	}
	for _, a := range t.attributes {
		// Format 3 remapped a subtree's ports without braces.
		remaps := t.name == subTree && isPortName(a.name) && port.Entry(a.name, a.value) == ""
		if remaps || (t.name == subTree || t.id() == "Parallel") && slices.Contains(oldAttributes, a.name) {
			return fmt.Sprintf("%s=%.40q on <%s>", a.name, a.value, t.name)
		}
	}
	return ""
}
