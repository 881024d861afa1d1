package main

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/chain"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
)

func (c *cli) requestsCommand() *cobra.Command {
	var discipline, dataHash string
	var limit int
	cmd := c.command(cobra.Command{
		Use:   "requests",
		Short: "List the open requests that this node may join",
	}, c.withNode(func(ctx context.Context, client *api.Client, _ []string) error {
		next := func(cursor string) (node.RoundList, error) { return client.Requests(ctx, discipline, cursor) }
		if dataHash != "" {
			hash, err := chain.ParseHash(strings.TrimSpace(dataHash))
			if err != nil {
				return fault.Invalid.Wrap(err)
			}
			next = func(cursor string) (node.RoundList, error) { return client.RoundsFor(ctx, hash, cursor) }
		}
		return c.listRequests(max(limit, 1), next)
	}))
	cmd.Flags().StringVar(&discipline, "discipline", "", "only this discipline")
	cmd.Flags().StringVar(&dataHash, "data-hash", "", "instead, every request for the deposit with this SHA-256 in `HEX`")
	cmd.Flags().IntVar(&limit, "limit", 100, "the most to list")
	cmd.MarkFlagsMutuallyExclusive("discipline", "data-hash")
	return cmd
}

func (c *cli) listRequests(limit int, next func(cursor string) (node.RoundList, error)) error {
	answer := struct {
		Requests []node.Summary `json:"requests"`
		More     bool           `json:"more"`
	}{Requests: []node.Summary{}, More: true}
	for cursor := ""; answer.More && len(answer.Requests) < limit; {
		list, err := next(cursor)
		if err != nil {
			return err
		}
		c.noteStale(list.Stale)
		answer.Requests, answer.More, cursor = append(answer.Requests, list.Rounds...), list.Next != "", list.Next
	}
	if len(answer.Requests) > limit {
		answer.Requests, answer.More = answer.Requests[:limit], true
	}
	if len(answer.Requests) == 0 {
		c.note("No requests were found.")
	}
	if answer.More {
		defer c.note("There are more: raise --limit.")
	}
	return c.result(answer, func(p *page) {
		for _, r := range answer.Requests {
			state := plural(r.FreeSeats, "seat") + " free"
			switch {
			case r.Phase.Ended():
				state = strings.TrimSpace(string(r.Phase) + " " + string(r.Outcome))
				if r.InDoubt {
					state += ", in doubt"
				}
			case r.FreeSeats == 0:
				state = string(r.Phase)
			}
			p.line("%s\t%s\t%s\tdue %s\t%s", r.Request, discipline(&r.Terms), state, r.CommitBy, r.URL)
		}
	})
}

func (c *cli) noteStale(reason string) {
	if reason != "" {
		c.note("This is only what the node holds itself, since no peer could be asked: %s.", reason)
	}
}
