package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"example.org/valid/prml"
)

func (c *cli) prmlChainCommand() *cobra.Command {
	return c.command(cobra.Command{
		Use:   "chain FILE...",
		Short: "Check a manifest and its amendments",
		Long: `Order manifests by created_at, check that each amends the one before it and
matches any sidecar that it has, and print the chain's hash.

Exit codes: 0 OK; 2 bad input; 3 TAMPERED; 11 the first manifest is missing.`,
		Example: "  valid prml chain claim*.prml.yaml",
		Args:    cobra.MinimumNArgs(1),
	}, func(_ context.Context, paths []string) error {
		a := answer{}
		return c.conclude(a, c.checkAmendments(paths, a))
	})
}

func (c *cli) checkAmendments(paths []string, a answer) ending {
	var members []*prml.Manifest
	var unreadable error
	pathOf := map[*prml.Manifest]string{}
	for _, path := range paths {
		m, err := c.readManifest(path)
		members, pathOf[m], unreadable = append(members, m), path, errors.Join(unreadable, err)
	}
	if unreadable != nil {
		return badInput(unreadable)
	}
	amendments, err := prml.NewChain(members...)
	if err != nil {
		return badInput(err)
	}

	var text strings.Builder
	var listed []answer
	for i, m := range amendments {
		listed = append(listed, answer{"spec": pathOf[m], "created_at": m.CreatedAt, "sha256": m.HexHash()})
		fmt.Fprintf(&text, "%d  %s  %s  %s\n", i+1, m.CreatedAt, m.HexHash(), pathOf[m])
		if !strings.EqualFold(m.ClaimID, amendments[0].ClaimID) {
			c.note("%s has another claim_id than %s, though an amendment should keep it.", pathOf[m], pathOf[amendments[0]])
		}
	}
	a["members"] = listed

	newest := amendments[len(amendments)-1]
	for _, m := range amendments {
		switch end := checkLock(pathOf[m], m, "", answer{}); {
		case end.code == exitCannotTell && m == newest:
			c.note("%s has no lock, and no later member vouches for it.", pathOf[m])
		case end.code == exitTampered || end.code == exitBadInput:
			end.text = text.String() + end.text
			return end
		}
	}
	if err := amendments.Check(); errors.Is(err, prml.ErrIncomplete) {
		return ending{status: "INCOMPLETE", code: exitCannotTell, text: text.String() + "INCOMPLETE\n", err: err}
	} else if err != nil {
		return ending{status: "TAMPERED", code: exitTampered, text: text.String() + "TAMPERED\n", err: err}
	}
	a["spec"], a["sha256"], a["chain_sha256"] = pathOf[newest], newest.HexHash(), fmt.Sprintf("%x", amendments.Hash())
	fmt.Fprintf(&text, "OK: %s is in force, with %s\n  chain sha256: %s\n", pathOf[newest], newest.Bar(), a["chain_sha256"])
	return ending{status: "OK", text: text.String()}
}
