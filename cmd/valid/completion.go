package main

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/valid/bundle"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/testnet"
	"example.org/valid/testnet/scenario"
)

// completionWait keeps a slow node from freezing the shell.
const completionWait = time.Second

// addCompletions goes by names, so that a flag completes alike in every command.
func (c *cli) addCompletions(root *cobra.Command) {
	var attacks, scenarios []string
	for _, attack := range testnet.Attacks() {
		attacks = append(attacks, cobra.CompletionWithDesc(attack.Name, attack.Cheat))
	}
	for _, s := range scenario.All {
		scenarios = append(scenarios, cobra.CompletionWithDesc(s.Name, s.Summary))
	}
	values := map[string][]string{
		"outcome": words(harmony.Outcomes()), "discipline": words(harmony.Disciplines()), "tier": words(harmony.Tiers()),
		"confidence": words(harmony.Confidences()), "min-agreement": words(harmony.Agreements()),
		"kind": words(harmony.HolderKinds()), "format-version": words(bundle.Versions()),
		"as": {"prml", "test-result"}, "attack": attacks,
	}
	_ = root.MarkPersistentFlagDirname("dir")
	eachCommand(root, func(cmd *cobra.Command) {
		for flag, choices := range values {
			// This fails for a flag that the command lacks.
			_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp))
		}
		switch {
		case cmd.Name() == "scenario":
			cmd.ValidArgsFunction = cobra.FixedCompletions(scenarios, cobra.ShellCompDirectiveNoFileComp)
		case strings.HasPrefix(cmd.Use, cmd.Name()+" REQUEST"):
			cmd.ValidArgsFunction = c.completeRequest
		}
	})
}

// completeRequest offers only the rounds in which the node has a part, for the
// reason that withRequest gives.
func (c *cli) completeRequest(cmd *cobra.Command, args []string, _ string) (requests []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveDefault
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), completionWait)
	defer cancel()
	if client, err := api.Open(c.dir()); err == nil {
		status, _ := client.Status(ctx) // a shell has nowhere to show an error
		for _, r := range status.Rounds {
			requests = append(requests, cobra.CompletionWithDesc(r.Request.String(), string(r.Discipline)+", "+string(r.Phase)))
		}
	}
	return requests, cobra.ShellCompDirectiveNoFileComp
}

func eachCommand(cmd *cobra.Command, visit func(*cobra.Command)) {
	visit(cmd)
	for _, child := range cmd.Commands() {
		eachCommand(child, visit)
	}
}

func words[W ~string](list []W) []string {
	texts := make([]string, len(list))
	for i, w := range list {
		texts[i] = string(w)
	}
	return texts
}
