package main

import (
	"bytes"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

func TestEveryCommandHasAnExampleWhoseFlagsItTakes(t *testing.T) {
	eachCommand(new(cli).root(), func(cmd *cobra.Command) {
		if !cmd.HasSubCommands() && !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s has no example", cmd.CommandPath())
		}
		for line := range strings.Lines(cmd.Example) {
			args, isOwn := strings.CutPrefix(strings.TrimSpace(line), cmd.CommandPath()+" ")
			args, _, _ = strings.Cut(args, " -- ")
			for word := range strings.FieldsSeq(args) {
				if name, isFlag := strings.CutPrefix(word, "--"); isOwn && isFlag && cmd.Flag(name) == nil {
					t.Errorf("an example of %s has %s", cmd.CommandPath(), word)
				}
			}
		}
	})
}

func TestProgressHasNoColour(t *testing.T) {
	var terminal bytes.Buffer
	report, finish := progressBar(&terminal, "Hashing")
	report(1, 2)
	report(2, 2)
	finish()
	if shown := terminal.String(); !strings.Contains(shown, "Hashing") || strings.Contains(shown, "\x1b") {
		t.Errorf("got %q", shown)
	}
}
