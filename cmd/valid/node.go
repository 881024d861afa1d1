package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/node"
	"example.org/valid/internal/nodedir"
)

func (c *cli) idCommand() *cobra.Command {
	return c.command(cobra.Command{
		Use:   "id",
		Short: "Show this node's agent, its addresses, and the command that joins its network",
	}, func(ctx context.Context, args []string) error {
		err := c.withNode(func(ctx context.Context, client *api.Client, _ []string) error {
			identity, err := client.Identity(ctx)
			if err != nil {
				return err
			}
			return c.printID(identity)
		})(ctx, args)
		if errors.Is(err, nodedir.ErrNoDaemon) {
			return c.printStoppedID()
		}
		return err
	})
}

func (c *cli) printStoppedID() error {
	key, err := c.dir().Key()
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s has no key yet: `valid daemon --dir %[1]s` makes one", c.dir())
	}
	settings, settingsErr := c.dir().Settings()
	if err := errors.Join(err, settingsErr); err != nil {
		return err
	}
	network := harmony.DefaultNetwork()
	if settings.Network != nil {
		network = *settings.Network
	}
	c.note("The daemon is not running, so the node has no addresses.")
	return c.printID(node.NewIdentity(key.Agent(), network, nil))
}

func (c *cli) printID(identity node.Identity) error {
	answer := struct {
		node.Identity
		Join string `json:"join,omitempty"`
	}{identity, commandToJoin(identity)}
	return c.result(answer, func(p *page) {
		printIdentity(p, identity)
		if answer.Join != "" {
			p.line("\nTo join this node's network:\n  %s", answer.Join)
		}
	})
}

// commandToJoin spells the network out, since a node never takes one from a peer.
func commandToJoin(identity node.Identity) string {
	if len(identity.Addrs) == 0 {
		return ""
	}
	command := "valid daemon"
	if identity.NetworkID != harmony.DefaultNetwork().ID() {
		definition, _ := json.Marshal(identity.Network) // it has only plain fields
		command += " --network '" + strings.ReplaceAll(string(definition), "'", `\u0027`) + "'"
	}
	return command + " --peer " + identity.Addrs[0]
}

func printIdentity(p *page, identity node.Identity) {
	p.line("agent\t%s", identity.Agent)
	p.line("network\t%s (DHT prefix %s)", identity.Network.Name, identity.DHTPrefix)
	for _, addr := range identity.Addrs {
		p.line("address\t%s", addr)
	}
}

func (c *cli) statusCommand() *cobra.Command {
	return c.command(cobra.Command{
		Use:   "status",
		Short: "Show what this node is doing, and what it owes",
	}, c.withNode(func(ctx context.Context, client *api.Client, _ []string) error {
		status, err := client.Status(ctx)
		if err != nil {
			return err
		}
		return c.result(status, func(p *page) {
			p.line("api\t%s", client.URL)
			printStatus(p, status)
		})
	}))
}

func printStatus(p *page, status node.Status) {
	p.line("agent\t%s", status.Agent)
	p.line("network\t%s", status.Network.Name)
	if status.Ready {
		p.line("peers\t%d", status.Peers)
	} else {
		p.line("peers\t%d, and still trying", status.Peers)
	}
	p.line("chain\t%s", plural(int(status.ChainLength), "action"))
	p.line("reachable\t%s", either(status.Reachable, "yes", "no: it takes part over the connections that it makes", "not known until a peer has tried"))
	p.line("caught up\t%s", either(&status.CaughtUp, "yes", "no: it has yet to compare its chain or a round with a peer"))
	switch {
	case status.Replicated:
		p.line("replicated\tyes")
	case status.Outbox > 0:
		p.line("replicated\tno: %d still to be placed with peers", status.Outbox)
	case status.Peers == 0:
		p.line("replicated\tno: it has no peers")
	default:
		p.line("replicated\tnot yet: peers have come or gone, and it is handing on copies")
	}
	p.line("storage\t%s of %s", nodedir.Size(status.StoredBytes), nodedir.Size(status.MaxBytes))
	p.line("owes\t%s", plural(status.VerdictsOwed, "verdict"))
	printList(p, "Problems:", status.Problems, func(problem string) { p.line("  %s", problem) })
	if len(status.Rounds) > 0 {
		p.line("\nRounds:")
	}
	for _, round := range status.Rounds {
		p.line("  %s\t%s\t%s", round.Request, round.Phase, round.Duty())
	}
}

func (c *cli) peersCommand() *cobra.Command {
	return c.command(cobra.Command{
		Use:   "peers",
		Short: "List this node's peers; exits 0 once the daemon has tried them",
	}, c.withNode(func(ctx context.Context, client *api.Client, _ []string) error {
		peers, err := client.Peers(ctx)
		if err != nil {
			return err
		}
		for _, peer := range peers.Unreached {
			c.note("Cannot join %s: %s", peer.Agent, peer.Error)
		}
		err = c.result(peers, func(p *page) {
			for _, peer := range peers.Peers {
				p.line("%s\t%s", peer.Agent, peer.Addr)
			}
		})
		if !peers.Ready {
			return errors.New("the daemon is still trying its peers")
		}
		if len(peers.Peers) == 0 {
			c.note("No peers. Give another node the command that `valid id` prints, or restart this one with --peer.")
		}
		return err
	}))
}
