package binding

import (
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v4"
)

// load reads YAML or JSON, and refuses a name that it does not know.
func load(text string, into any) error {
	err := yaml.Load([]byte(text), into, yaml.WithKnownFields())
	if several, ok := errors.AsType[*yaml.LoadErrors](err); ok {
		var mistakes []error
		for _, mistake := range several.Errors {
			mistakes = append(mistakes, reword(mistake))
		}
		return errors.Join(mistakes...)
	}
	if mistake, ok := errors.AsType[*yaml.LoadError](err); ok {
		return reword(mistake)
	}
	return err
}

// rewordings put the loader's messages for someone who does not know our Go types. The first that matches is used.
var rewordings = []struct {
	message *regexp.Regexp
	words   string
}{
	{regexp.MustCompile(`^field (.*) not found in type binding.file`), "a file has programs and ros at its top, and not $1"},
	{regexp.MustCompile(`^field (.*) not found in type binding.settings`),
		"a program has no $1; it has action, condition, sensor, grace, timeout, start_timeout, max_age and allow_lag"},
	{regexp.MustCompile(`^field (.*) not found in type ros.*`), "$1 is no setting here; docs/ros.md lists them"},
	{regexp.MustCompile(`^cannot construct \S+ ?(.*) into time.Duration`), "$1 is no time; give one with its unit, such as 500ms"},
	{regexp.MustCompile(`^cannot construct \S+ ?(.*) into bool`), "$1 is neither true nor false"},
	{regexp.MustCompile(`^cannot construct .* into string`), "a text belongs here; put quotes around one that has braces or a colon"},
	{regexp.MustCompile(`^cannot construct .*`), "names and values belong here, each as NAME: VALUE with a space after the colon"},
	{regexp.MustCompile(`^found character that cannot start.*`), "YAML allows no tab as an indent, and no ` or @ at the start of a word"},
	{regexp.MustCompile(`^mapping values are not allowed.*`),
		"a colon is out of place; look for a wrong indent, a // comment, a no-break space, or a text that needs quotes"},
	{regexp.MustCompile(`^yaml: no documents.*`), "it is empty"},
}

func reword(mistake *yaml.LoadError) error {
	message := mistake.Message
	for _, r := range rewordings {
		if r.message.MatchString(message) {
			message = r.message.ReplaceAllString(message, r.words)
			break
		}
	}
	return fmt.Errorf("line %d: %s", max(mistake.Mark.Line, 1), strings.TrimPrefix(message, "yaml: "))
}
