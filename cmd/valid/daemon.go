package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.org/valid/internal/daemon"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
)

type daemonFlags struct {
	set     *pflag.FlagSet
	given   nodedir.Settings
	network string
	once    bool
}

func (c *cli) daemonCommand() *cobra.Command {
	var f daemonFlags
	cmd := c.command(cobra.Command{
		Use:   "daemon",
		Short: "Run a node",
		Long: `Run a node, making its key on first start.

The node remembers its flags, its peers and the ports that it got, so --dir
alone restarts it. It contacts nobody but the peers you name and those it
learns from them, and the beacon's relays when a validator has gone silent.`,
		Example: `  valid daemon --listen /ip4/0.0.0.0/tcp/4001
  valid daemon --peer /ip4/192.0.2.7/tcp/4001/p2p/12D3KooW…`,
	}, func(ctx context.Context, _ []string) error { return c.runDaemon(ctx, &f) })

	f.set = cmd.Flags()
	f.set.StringVar(&f.network, "network", "", "the network's definition: a JSON `FILE`, or the JSON itself")
	f.set.StringArrayVar(&f.given.Listen, "listen", nil, "`MULTIADDR` to listen on; repeatable (default TCP and QUIC on free ports)")
	f.set.StringArrayVar(&f.given.Announce, "announce", nil, "`MULTIADDR` to tell peers instead; repeatable")
	f.set.StringArrayVar(&f.given.Peers, "peer", nil, "`MULTIADDR` of a node to join through; repeatable")
	f.set.StringArrayVar(&f.given.Relays, "beacon", nil, "`URL` of a relay of the network's beacon, in place of its own; repeatable")
	f.set.StringVar(&f.given.API, "api", "", "`HOST:PORT` of the HTTP API (default a free port on 127.0.0.1)")
	f.set.StringVar(&f.given.Gateway, "gateway", "", "`HOST:PORT` on which to serve the public what needs no token")
	f.set.BoolVar(&f.given.Convene, "convene", false, "seat validators for researchers who name this node")
	f.set.BoolVar(&f.given.OpenSubmissions, "open-submissions", false, "take requests without a token, and mark them as relayed")
	f.set.BoolVar(&f.once, "once", false, "sync, do what is due, and exit")
	return cmd
}

// override puts the flags that were given over the remembered settings.
func (f *daemonFlags) override(s *nodedir.Settings) {
	f.set.Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "network":
			s.Network = f.given.Network
		case "listen":
			s.Listen = nonEmpty(f.given.Listen)
		case "announce":
			s.Announce = nonEmpty(f.given.Announce)
		case "peer":
			s.Peers = nonEmpty(f.given.Peers)
		case "beacon":
			s.Relays = nonEmpty(f.given.Relays)
		case "api":
			s.API = f.given.API
		case "gateway":
			s.Gateway = f.given.Gateway
		case "convene":
			s.Convene = f.given.Convene
		case "open-submissions":
			s.OpenSubmissions = f.given.OpenSubmissions
		}
	})
}

func (c *cli) runDaemon(ctx context.Context, f *daemonFlags) (err error) {
	if f.set.Changed("network") {
		network, err := nodedir.ReadNetwork(f.network)
		if err != nil {
			return err
		}
		f.given.Network = &network
	}
	log := slog.New(slog.NewTextHandler(c.stderr, nil))
	d, err := daemon.Start(daemon.Options{Dir: c.dir(), Configure: f.override, NoHTTP: f.once, Log: log})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, d.Close()) }()

	if f.once {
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
	if d.Node.Ready(ctx) == nil {
		err = c.printReady(d)
	}
	if err == nil {
		<-ctx.Done()
		log.Info("stopping")
	}
	return err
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
