package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/node"
)

type roundAction func(context.Context, *api.Client, chain.CID) error

// withRound makes an action that only reads the round named by its one argument.
func (c *cli) withRound(do roundAction) action {
	return c.withTarget(func(node.Candidate) error { return nil }, do)
}

// withRequest makes an action that signs for a request, or fetches its code.
// A stranger can have the node hold a look-alike of a request that it lacks, so
// a prefix stands only for a round that this node has chosen before.
func (c *cli) withRequest(do roundAction) action {
	return c.withTarget(func(found node.Candidate) error {
		if found.Round.Standing != harmony.Outside {
			return nil
		}
		return fault.Invalid.Errorf("give the whole CID until this node has joined the round, since anyone can publish a request "+
			"that starts like another. Compare this with the one that you were given:%s", describeCandidates(found))
	}, do)
}

func (c *cli) withTarget(accept func(node.Candidate) error, do roundAction) action {
	return func(ctx context.Context, args []string) error {
		target, notCID := api.ParseTarget(args[0])
		prefix, notPrefix := chain.ParsePrefix(strings.TrimSpace(args[0]))
		if notCID != nil && notPrefix != nil {
			return notCID
		}
		return c.withNode(func(ctx context.Context, client *api.Client, _ []string) error {
			if notCID != nil {
				found, err := c.resolve(ctx, client, prefix)
				if err == nil {
					err = accept(found)
				}
				if err != nil {
					return err
				}
				target = found.CID
			}
			return do(ctx, client, target)
		})(ctx, args)
	}
}

// expandTarget makes a prefix given to verify or link into a CID. Only the auditor's own
// node is asked, since another could choose what the prefix means.
func (c *cli) expandTarget(ctx context.Context, target string, peers []string) (string, error) {
	_, notPrefix := chain.ParsePrefix(target)
	if _, noFile := os.Stat(target); notPrefix != nil || noFile == nil {
		return target, nil
	}
	if _, err := c.dir().Daemon(); err != nil || len(peers) > 0 {
		return "", fault.Invalid.Errorf("%s is only the start of a CID, which needs your own running node and no --peer: give all 59 characters", target)
	}
	err := c.withRound(func(_ context.Context, _ *api.Client, whole chain.CID) error {
		target = whole.String()
		return nil
	})(ctx, []string{target})
	return target, err
}

func (c *cli) resolve(ctx context.Context, client *api.Client, prefix chain.Prefix) (node.Candidate, error) {
	list, err := client.Resolve(ctx, prefix)
	switch {
	case err != nil:
		return node.Candidate{}, err
	case len(list.Candidates) == 0:
		return node.Candidate{}, fault.NotFound.Errorf("this node holds no request or record that starts with %s: give the whole CID, and it asks its peers", prefix)
	case len(list.Candidates) > 1:
		listing := describeCandidates(list.Candidates...)
		if list.More {
			listing += "\n  and more"
		}
		return node.Candidate{}, fault.Invalid.Errorf("%s is ambiguous: give more of one of these:%s", prefix, listing)
	}
	c.note("%s is %s.", prefix, list.Candidates[0].CID)
	return list.Candidates[0], nil
}

func describeCandidates(candidates ...node.Candidate) string {
	var lines strings.Builder
	for _, candidate := range candidates {
		kind := "record "
		if candidate.CID == candidate.Round.Request {
			kind = "request"
		}
		fmt.Fprintf(&lines, "\n  %s  %s  researcher %s  %.80s", candidate.CID, kind, candidate.Round.Researcher, candidate.Round.URL)
	}
	return lines.String()
}
