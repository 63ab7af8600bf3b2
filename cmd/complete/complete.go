// Package complete finishes a command line for bash, zsh and fish. The script for
// a shell passes the words so far to the program, which works the rest out from its commands.
package complete

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/tsalps/tsalps/cmd/display"
)

// filesMark is the answer that has the shell complete the name of a file.
const filesMark = ":files"

// Line is what has been typed.
type Line struct {
	Command   *cli.Command
	Arguments []string
	// Word is the one at hand, as far as it goes.
	Word string
	// Flags has the values of those that take one, by their first name.
	Flags map[string]string
}

// next returns the placeholder of the argument that comes next, if any does.
func (l *Line) next() string {
	for i, placeholder := range strings.Fields(l.Command.ArgsUsage) {
		if placeholder, repeats := strings.CutSuffix(strings.Trim(placeholder, "[]"), "..."); repeats || i == len(l.Arguments) {
			return placeholder
		}
	}
	return ""
}

// Lookup returns what may stand for a placeholder in a command's help: NAME for an argument, or --NAME for a flag's value.
type Lookup func(placeholder string, line Line) []string

// Answer returns a line for each way to finish the last of some words, with any description after a tab.
func Answer(commands []*cli.Command, words []string, lookup Lookup) []string {
	word := words[len(words)-1]
	line, pending := parse(&cli.Command{Subcommands: commands}, words[:len(words)-1])
	line.Word = word
	var candidates []string
	switch name, _, joined := strings.Cut(word, "="); {
	case pending != nil:
		candidates = values(placeholderOf(pending), "", line, lookup)
	case joined && valued(line.Command, name) != nil:
		candidates = values(placeholderOf(valued(line.Command, name)), name+"=", line, lookup)
	case strings.HasPrefix(word, "-"):
		candidates = flagsOf(line.Command)
	case line.next() != "":
		candidates = values(line.next(), "", line, lookup)
	case len(line.Arguments) == 0:
		for _, command := range line.Command.VisibleCommands() {
			candidates = append(candidates, command.Name+"\t"+command.Usage)
		}
	}
	return slices.DeleteFunc(candidates, func(candidate string) bool {
		return candidate != filesMark && !strings.HasPrefix(candidate, word)
	})
}

// parse also returns a flag that still lacks its value.
func parse(root *cli.Command, words []string) (line Line, pending cli.DocGenerationFlag) {
	line = Line{Command: root, Flags: map[string]string{}}
	// The flags of client commands may come before the command's name.
	var early []string
	for _, word := range words {
		name, value, joined := strings.Cut(word, "=")
		switch flag, command := valued(line.Command, name), line.Command.Command(word); {
		case pending != nil:
			line.Flags[pending.Names()[0]], pending = word, nil
		case command != nil && len(early) > 0:
			return parse(root, slices.Concat([]string{word}, early, words[len(early)+1:]))
		case command != nil:
			line.Command = command
		case line.Command == root && (len(early) > 0 || strings.HasPrefix(word, "-")):
			early = append(early, word)
		case flag != nil && joined:
			line.Flags[flag.Names()[0]] = value
		case flag != nil:
			pending = flag
		case !strings.HasPrefix(word, "-"):
			line.Arguments = append(line.Arguments, word)
		}
	}
	return line, pending
}

// valued returns the flag that a word names, if it takes a value.
func valued(command *cli.Command, word string) cli.DocGenerationFlag {
	for _, flag := range command.Flags {
		documented, ok := flag.(cli.DocGenerationFlag)
		if ok && documented.TakesValue() && strings.HasPrefix(word, "-") && slices.Contains(flag.Names(), strings.TrimLeft(word, "-")) {
			return documented
		}
	}
	return nil
}

func flagsOf(command *cli.Command) []string {
	candidates := []string{"--help\tshow help"}
	for _, flag := range command.VisibleFlags() {
		if documented, ok := flag.(cli.DocGenerationFlag); ok && flag != cli.HelpFlag {
			candidates = append(candidates, fmt.Sprintf("--%s\t%s", flag.Names()[0], strings.ReplaceAll(documented.GetUsage(), "`", "")))
		}
	}
	return candidates
}

// placeholderOf returns the word that a flag's help has in backquotes.
func placeholderOf(flag cli.DocGenerationFlag) string {
	_, rest, _ := strings.Cut(flag.GetUsage(), "`")
	placeholder, _, _ := strings.Cut(rest, "`")
	return "--" + placeholder
}

func values(placeholder, prefix string, line Line, lookup Lookup) (candidates []string) {
	switch strings.TrimPrefix(placeholder, "--") {
	case "FILE", "FILE|URL", "DIR", "PATH", "GLOB", "PROGRAM", "SAMPLE", "TRACE.csv":
		return []string{filesMark}
	}
	for _, value := range lookup(placeholder, line) {
		// A shell shows its candidates as they are.
		if value == display.Inert(value) {
			candidates = append(candidates, prefix+value)
		}
	}
	return candidates
}
