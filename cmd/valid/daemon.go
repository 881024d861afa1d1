package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.org/valid/internal/daemon"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/store"
)

// drainTime is how long a stopping node goes on placing its copies.
const drainTime = 2 * time.Second

type daemonFlags struct {
	set              *pflag.FlagSet
	given            nodedir.Layer
	once, signAnyway bool
}

func (c *cli) daemonCommand() *cobra.Command {
	var f daemonFlags
	cmd := c.command(cobra.Command{
		Use:   "daemon",
		Short: "Run a node",
		Long: `Run a node, making its key on first start.

The node remembers its flags, its peers and the ports that it got, so --dir
alone restarts it. It contacts nobody but the peers you name and those it
learns from them, and the beacon's relays when a validator has gone silent.

Each flag but --sign-anyway is also a variable, such as VALID_LOG_LEVEL, with
commas between the values of a list. A flag goes over its variable, and that
over config.json in the node's directory. Variables are not remembered.`,
		Example: `  valid daemon --listen /ip4/0.0.0.0/tcp/4001
  valid daemon --peer /ip4/192.0.2.7/tcp/4001/p2p/12D3KooW…`,
	}, func(ctx context.Context, _ []string) error { return c.runDaemon(ctx, &f) })

	f.set = cmd.Flags()
	for _, s := range nodedir.Table() {
		set := func(text string) error { return f.given.Set(s, text) }
		if s.Arg == "" {
			f.set.BoolFunc(s.Flag, s.Help, set)
		} else {
			f.set.Func(s.Flag, strings.Replace(s.Help, s.Arg, "`"+s.Arg+"`", 1), set)
		}
	}
	f.set.BoolVar(&f.once, "once", false, "sync, do what is due, and exit")
	f.set.BoolVar(&f.signAnyway, "sign-anyway", false, "let a restored node sign though its chain's holders have not answered, at the risk of a fork")
	return cmd
}

func (c *cli) runDaemon(ctx context.Context, f *daemonFlags) error {
	environment, err := nodedir.Environment(os.Getenv)
	if err != nil {
		return err
	}
	if !f.set.Changed("once") {
		if f.once, err = nodedir.ParseSwitch(cmp.Or(os.Getenv("VALID_ONCE"), "false")); err != nil {
			return fault.Invalid.Errorf("VALID_ONCE: %w", err)
		}
	}
	d, err := daemon.Start(daemon.Options{
		Dir: c.dir(), Environment: environment.Apply, Configure: f.given.Apply, NoHTTP: f.once, SignAnyway: f.signAnyway, LogTo: c.stderr,
	})
	if err != nil {
		return err
	}
	ctx, cancel := d.UntilFailure(ctx)
	defer cancel()
	if f.once {
		err = c.runOnce(ctx, d)
	} else {
		err = c.serve(ctx, d)
	}
	closed := d.Close()
	if errors.Is(closed, store.ErrFailed) {
		return d.Store.Failure() // all else followed from it
	}
	return errors.Join(err, closed)
}

func (c *cli) runOnce(ctx context.Context, d *daemon.Daemon) error {
	ctx, cancel := c.bounded(ctx)
	defer cancel()
	if err := d.Node.CatchUp(ctx); err != nil {
		return err
	}
	status, err := d.Node.Status()
	if err != nil {
		return err
	}
	return c.result(status, func(p *page) { printStatus(p, status) })
}

func (c *cli) serve(ctx context.Context, d *daemon.Daemon) error {
	if d.Node.Ready(ctx) == nil {
		if err := c.printReady(d); err != nil {
			return err
		}
	}
	<-ctx.Done()
	d.Log.Info("stopping")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	_ = d.Node.Drain(ctx) // what is left goes out at the next start
	return nil
}

func (c *cli) printReady(d *daemon.Daemon) error {
	ready := struct {
		node.Identity
		API     string `json:"api"`
		Gateway string `json:"gateway,omitempty"`
	}{d.Node.Identity(), d.API, d.Gateway}
	return c.result(ready, func(p *page) {
		printIdentity(p, ready.Identity)
		p.line("api\t%s", d.API)
		if d.Gateway != "" {
			p.line("gateway\t%s", d.Gateway)
		}
		p.line("Ready, with %s.", plural(len(d.Node.Peers().Peers), "peer"))
	})
}
