package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"example.org/valid/internal/backup"
	"example.org/valid/internal/fault"
)

const (
	passphraseVariable = "VALID_PASSPHRASE"
	maxPassphraseSize  = 4096
)

// workFactor is zero, for age's own, except in this package's tests.
var workFactor int

// A passphraseSource is a file, the environment or the terminal, in that
// order. It is never an argument, which other users can see.
type passphraseSource struct {
	out  *output
	file string
}

// withPassphrase is command for one that takes a FILE and may need a passphrase.
func (c *cli) withPassphrase(cmd cobra.Command, do func(ctx context.Context, file string, p *passphraseSource) error) *cobra.Command {
	p := &passphraseSource{out: &c.output}
	cmd.Args = cobra.ExactArgs(1)
	command := c.command(cmd, func(ctx context.Context, args []string) error { return do(ctx, args[0], p) })
	command.Flags().StringVar(&p.file, "passphrase-file", "", "read the passphrase from the first line of `FILE` (default $"+passphraseVariable+", or ask)")
	return command
}

// isGiven counts an empty variable too, so that a script's slip leaves no backup unencrypted.
func (p *passphraseSource) isGiven() bool {
	_, isSet := os.LookupEnv(passphraseVariable)
	return isSet || p.file != ""
}

func (p *passphraseSource) read(ctx context.Context) (text string, err error) {
	switch {
	case p.file != "":
		text, err = firstLine(p.file)
	case p.isGiven():
		text = os.Getenv(passphraseVariable)
	default:
		text, err = p.prompt(ctx, "Passphrase: ")
	}
	if err == nil && text == "" {
		err = fmt.Errorf("the passphrase is empty: give one at the prompt, in --passphrase-file or in %s", passphraseVariable)
	}
	return text, fault.Invalid.Wrap(err)
}

func (p *passphraseSource) asker(ctx context.Context) backup.Ask {
	return func() (string, error) { return p.read(ctx) }
}

// readNew has a passphrase typed twice, since a slip would lose the file.
func (p *passphraseSource) readNew(ctx context.Context) (backup.Passphrase, error) {
	text, err := p.read(ctx)
	if err == nil && !p.isGiven() {
		var again string
		if again, err = p.prompt(ctx, "The same again: "); err == nil && again != text {
			err = fault.Invalid.Errorf("the two passphrases differ, so nothing was written: try again")
		}
	}
	return backup.Passphrase{Text: text, WorkFactor: workFactor}, err
}

func (p *passphraseSource) prompt(ctx context.Context, question string) (string, error) {
	terminal := int(os.Stdin.Fd())
	state, err := term.GetState(terminal)
	if err != nil {
		return "", fmt.Errorf("a passphrase is needed, and there is no terminal to ask on: give --passphrase-file FILE, or set %s", passphraseVariable)
	}
	_, _ = io.WriteString(p.out.stderr, question)
	defer p.out.note("")
	var typed []byte
	done := make(chan error, 1)
	go func() {
		var err error
		typed, err = term.ReadPassword(terminal)
		done <- err
	}()
	select {
	case err := <-done:
		return string(typed), err
	case <-ctx.Done():
		_ = term.Restore(terminal, state) // or it would stay without echo
		return "", errors.New("interrupted before a passphrase was given")
	}
}

func firstLine(path string) (string, error) {
	data, err := readText(path, maxPassphraseSize)
	if err != nil {
		return "", fmt.Errorf("--passphrase-file: %w", err)
	}
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSuffix(line, "\r"), nil
}
