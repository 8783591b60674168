package binding

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/kballard/go-shellquote"
	"go.yaml.in/yaml/v4"

	"github.com/sapwood/sapwood/tree/program"
	"github.com/sapwood/sapwood/tree/ros"
)

// A file is what a file of bindings says.
type file struct {
	Programs map[string]programBinding `yaml:"programs"`
	ROS      ros.Config                `yaml:"ros"`
}

// A programBinding is a command alone, or has settings.
type programBinding struct{ settings }

type settings struct {
	Action       command       `yaml:"action"`
	Condition    command       `yaml:"condition"`
	Sensor       command       `yaml:"sensor"`
	Grace        time.Duration `yaml:"grace"`
	Timeout      time.Duration `yaml:"timeout"`
	StartTimeout time.Duration `yaml:"start_timeout"`
	MaxAge       time.Duration `yaml:"max_age"`
	AllowLag     bool          `yaml:"allow_lag"`
}

// UnmarshalYAML has the form that keeps the loader's check for unknown names.
func (b *programBinding) UnmarshalYAML(decode func(any) error) error {
	var mapping map[string]any
	if decode(&mapping) == nil {
		return decode(&b.settings)
	}
	return decode(&b.Action)
}

// A command is written as a list of words, or as one text.
type command []string

func (c *command) UnmarshalYAML(node *yaml.Node) (err error) {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(c))
	}
	*c, err = split(node.Value)
	return err
}

var (
	shellSyntax = regexp.MustCompile(`[|&;<>$]|(^|\s)~`)
	quoted      = regexp.MustCompile(`'[^']*'|"(\\.|[^"\\])*"|\\.`)
)

// split takes a shell's quotes, and refuses the rest of its syntax, which would reach the program as words.
func split(text string) (command, error) {
	if found := shellSyntax.FindString(quoted.ReplaceAllString(text, "_")); found != "" {
		found = strings.TrimSpace(found)
		return nil, fmt.Errorf("no shell runs the command, so %q means nothing; put the command in a script, or quote the word", found)
	}
	words, err := shellquote.Split(text)
	if err != nil {
		return nil, fmt.Errorf("the command has an %s", strings.ToLower(err.Error()))
	}
	return words, nil
}

func (s settings) builder(dir string, report func(id, line string)) (builder, error) {
	options := &program.Options{
		Dir: dir, Report: report, Grace: s.Grace, Timeout: s.Timeout, StartTimeout: s.StartTimeout, MaxAge: s.MaxAge, AllowLag: s.AllowLag,
	}
	given := slices.DeleteFunc([]command{s.Action, s.Condition, s.Sensor}, func(c command) bool { return len(c) == 0 })
	switch {
	case len(given) != 1:
		return nil, errors.New("give it one command, alone or as its action, condition or sensor")
	case len(s.Condition) > 0:
		return program.Condition(s.Condition, options)
	case s.AllowLag:
		return nil, errors.New("allow_lag is for a condition")
	case len(s.Sensor) > 0:
		return program.Sensor(s.Sensor, options)
	case s.MaxAge != 0 || s.StartTimeout != 0:
		return nil, errors.New("max_age and start_timeout are for a condition or a sensor")
	}
	return program.Action(s.Action, options)
}
