package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/sapwood/sapwood/bench"
	"github.com/sapwood/sapwood/engine/speech"
	"github.com/sapwood/sapwood/internal/checkpoint/shape"
	"github.com/sapwood/sapwood/kernels/cpu"
	"github.com/sapwood/sapwood/models"
)

// A completer offers values.
type completer func(*cobra.Command) []string

// addCompletions tells the shell the values of a command's flags and arguments, and of
// those below it. What is not named here completes as a file.
func addCompletions(command *cobra.Command) {
	language := cached("language", defaultModel).orFile
	whisper := cached("whisper", "tiny", "base", "small").orFile
	flags := map[string]cobra.CompletionFunc{
		"model": language, "classifier": language, "summary-model": language, "recognizer": whisper,
		"voice":        cached("voice", speech.DefaultVoice).orFile,
		"bits":         oneOf("4", "8", "16").only,
		"device":       oneOf("auto", "cpu", "cuda").only,
		"kernels":      oneOf(append(cpu.Available(), "reference")...).only,
		"memory":       oneOf("summary", "window", "plain").only,
		"format":       oneOf("text", "mermaid", "svg").only,
		"shape":        oneOf(shape.Names()...).list,
		"only":         completer(benchRows).list,
		"microphone":   soundDevices(true).only,
		"sound-device": soundDevices(false).only,
		"wav-dir":      cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
	}
	switch strings.TrimPrefix(command.CommandPath(), "sapwood ") {
	case "transcribe":
		flags["model"] = whisper
	case "pull":
		command.ValidArgsFunction = cached("language whisper voice", defaultModel, speech.DefaultVoice, speech.DefaultRecognizer).only
	case "pack":
		command.ValidArgsFunction = func(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			return language(command, args, typed)
		}
	case "models remove":
		command.ValidArgsFunction = cached("").only
	case "tree check", "tree draw", "tree run":
		command.ValidArgsFunction = cobra.FixedCompletions([]string{"xml"}, cobra.ShellCompDirectiveFilterFileExt)
	case "tree nodes":
		command.ValidArgsFunction = completer(nodeIDs).only
	case "bench", "chat", "decide", "devices", "doctor", "generate", "models", "say", "score", "serve":
		command.ValidArgsFunction = cobra.NoFileCompletions
	}
	for name, complete := range flags {
		_ = command.RegisterFlagCompletionFunc(name, complete) // it fails where the command has no such flag
	}
	for _, below := range command.Commands() {
		addCompletions(below)
	}
}

// only offers the values that start as typed, and no file.
func (c completer) only(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	values := slices.DeleteFunc(c(command), func(value string) bool { return !strings.HasPrefix(value, typed) })
	slices.Sort(values)
	return slices.Compact(values), cobra.ShellCompDirectiveNoFileComp
}

// orFile leaves the shell to offer files where no value starts as typed.
func (c completer) orFile(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	values, _ := c.only(command, args, typed)
	return values, cobra.ShellCompDirectiveDefault
}

// list completes what follows the last comma.
func (c completer) list(command *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	start := strings.LastIndex(typed, ",") + 1
	values, directive := c.only(command, args, typed[start:])
	for i := range values {
		values[i] = typed[:start] + values[i]
	}
	return values, directive
}

func oneOf(values ...string) completer {
	return func(*cobra.Command) []string { return slices.Clone(values) }
}

// cached offers the usual names, and the cache's entries of these kinds, or of any for "".
func cached(kinds string, usual ...string) completer {
	return func(command *cobra.Command) []string {
		names := slices.Clone(usual)
		entries, _ := models.List(command.Context()) // a shell has nowhere to show an error
		for _, entry := range entries {
			if kinds == "" || strings.Contains(kinds, entry.Kind) {
				names = append(names, entry.Name)
			}
		}
		return names
	}
}

func soundDevices(microphones bool) completer {
	return func(*cobra.Command) (names []string) {
		for _, device := range speech.Devices() {
			if device.Microphone == microphones {
				names = append(names, printable(device.Name))
			}
		}
		return names
	}
}

func benchRows(*cobra.Command) []string {
	names := []string{"all", "default"}
	for line := range strings.Lines(bench.Rows()) {
		name, _, _ := strings.Cut(strings.TrimLeft(line, " *"), " ")
		names = append(names, name)
	}
	return names
}

func nodeIDs(*cobra.Command) (ids []string) {
	registry, _ := nodeFiles{}.registry() // it reads no file
	for _, model := range registry.Models() {
		ids = append(ids, model.ID)
	}
	return ids
}
