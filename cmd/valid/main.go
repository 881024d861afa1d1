// Valid runs blind, independent validation of research results, and verifies
// the records that it leaves.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
)

// The exit codes, which are PRML's.
const (
	exitBadInput   = 2
	exitTampered   = 3
	exitNotPassed  = 10
	exitCannotTell = 11
)

const defaultTimeout = time.Minute

// An exit ends a command that has said all there is to say, with this code.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit code ", int(e)) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal stops the work in order, and a second kills it.
	context.AfterFunc(ctx, stop)
	os.Exit(run(ctx, os.Args[1:]))
}

// A cli holds the flags that every command takes.
type cli struct {
	output
	dirFlag string
	timeout duration
	// parsed is set once the command line has been accepted.
	parsed bool
}

func run(ctx context.Context, args []string) int {
	c := &cli{output: newOutput(os.Stdout, os.Stderr)}
	root := c.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	code, said := errors.AsType[exit](err)
	switch {
	case err == nil || said:
		return int(code)
	case !c.parsed:
		err = fault.Invalid.Errorf("%w\nSee `%s --help`.", err, cmd.CommandPath())
	}
	c.fail(err)
	switch fault.Of(err) {
	case fault.Invalid:
		return exitBadInput
	case fault.Tampered:
		return exitTampered
	default:
		return exitCannotTell
	}
}

func (c *cli) root() *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "valid",
		Short: "Blind, independent validation of research results",
		Long: `Blind, independent validation of research results. Start with ` + "`valid demo`" + `.

Exit codes: 0 done, or verified and Reproduced; 2 bad input; 3 tampered;
10 verified, but not Reproduced; 11 cannot tell (unreachable, not found,
no seat, unfinished or lapsed).`,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&c.dirFlag, "dir", "", "the node's directory (default $VALID_DIR, or valid in your data directory)")
	flags.BoolVar(&c.json, "json", false, "print one JSON value")
	flags.Var(&c.timeout, "timeout", "how long to wait (default 1m; no limit for round --wait, backup or a check of the store)")

	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Researchers:", []*cobra.Command{c.prmlCommand(), c.bundleCommand(), c.requestCommand(), c.roundCommand()}},
		{"Validators:", []*cobra.Command{c.requestsCommand(), c.joinCommand(), c.fetchCommand(), c.runCommand(), c.watchCommand(), c.commitCommand(), c.abstainCommand(), c.credentialCommand()}},
		{"Auditors:", []*cobra.Command{c.verifyCommand(), c.agentCommand(), c.chainCommand()}},
		{"Nodes:", []*cobra.Command{c.daemonCommand(), c.uiCommand(), c.idCommand(), c.statusCommand(), c.peersCommand(), c.backupCommand(), c.restoreCommand(), c.keyCommand()}},
		{"Trying it out:", []*cobra.Command{c.demoCommand(), c.testnetCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	root.AddCommand(c.versionCommand())
	root.Version = releaseVersion()
	addExamples(root)
	c.addCompletions(root)
	return root
}

type action func(ctx context.Context, args []string) error

// command completes cmd with what it does.
func (c *cli) command(cmd cobra.Command, do action) *cobra.Command {
	if cmd.Args == nil {
		cmd.Args = cobra.NoArgs
	}
	check := cmd.Args
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if err := check(cmd, args); err != nil {
			return fmt.Errorf("%w\nUsage: %s", err, cmd.UseLine())
		}
		return nil
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		c.parsed = true
		return do(cmd.Context(), args)
	}
	return &cmd
}

// parent returns a command that only holds others.
func parent(use, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.SuggestionsMinimumDistance = 2
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		err := cobra.NoArgs(cmd, args)
		if err == nil {
			return nil
		}
		if similar := cmd.SuggestionsFor(args[0]); len(similar) > 0 {
			return fmt.Errorf("%w: did you mean `%s %s`?", err, cmd.CommandPath(), similar[0])
		}
		return err
	}
	cmd.AddCommand(children...)
	return cmd
}

// withNode makes an action that talks to the daemon, within the timeout.
func (c *cli) withNode(do func(ctx context.Context, client *api.Client, args []string) error) action {
	return func(ctx context.Context, args []string) error {
		client, err := api.Open(c.dir())
		if err != nil {
			return err
		}
		ctx, cancel := c.bounded(ctx)
		defer cancel()
		return do(ctx, client, args)
	}
}

func (c *cli) dir() nodedir.Dir { return nodedir.Dir(c.dirFlag).OrDefault() }

func (c *cli) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, c.patience())
}

// boundedIfAsked is bounded for work that has no usual length.
func (c *cli) boundedIfAsked(ctx context.Context) (context.Context, context.CancelFunc) {
	if c.timeout == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeout(ctx, time.Duration(c.timeout))
}

func (c *cli) patience() time.Duration { return cmp.Or(time.Duration(c.timeout), defaultTimeout) }

// A duration is a flag that takes days and weeks too.
type duration time.Duration

func (d *duration) Set(s string) error {
	parsed, err := node.ParseDuration(s)
	if err != nil || parsed <= 0 {
		return errors.New("write a duration such as 30s, 5m or 2d")
	}
	*d = duration(parsed)
	return nil
}

func (*duration) Type() string { return "duration" }

func (d *duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}
