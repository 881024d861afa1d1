package main

import (
	"strings"

	"github.com/spf13/cobra"
)

// examples has the arguments of an example or two for each command that has
// none beside its own help.
var examples = map[string][]string{
	"prml hash":         {"claim.prml.yaml"},
	"prml lock":         {"claim.prml.yaml"},
	"prml register":     {"claim.prml.yaml"},
	"bundle hash":       {"bundle.json"},
	"round":             {"bafkrei…", "bafkrei… --wait --timeout 2h"},
	"requests":          {"--discipline machine-learning"},
	"join":              {"bafkrei…"},
	"abstain":           {`bafkrei… --reason "No GPU this month."`},
	"credential add":    {"my.credential"},
	"credential revoke": {`validator.credential --reason "The key was stolen."`},
	"agent":             {"12D3KooW… --limit 500"},
	"chain show":        {"12D3KooW…"},
	"chain verify":      {"12D3KooW…"},
	"id":                {"", "--json"},
	"status":            {"", "--dir /var/lib/valid"},
	"peers":             {"--timeout 10s"},
	"backup":            {"node.backup"},
	"restore":           {"node.backup --dir restored"},
	"key export":        {"node.key"},
	"key import":        {"node.key --dir imported"},
	"testnet up":        {"--nodes 5 --root /tmp/net"},
	"testnet scenario":  {"", "crash --short"},
	"version":           {"--json"},
}

func addExamples(root *cobra.Command) {
	eachCommand(root, func(cmd *cobra.Command) {
		if cmd.Example != "" {
			return
		}
		var lines []string
		for _, args := range examples[strings.TrimPrefix(cmd.CommandPath(), "valid ")] {
			lines = append(lines, "  "+strings.TrimSpace(cmd.CommandPath()+" "+args))
		}
		cmd.Example = strings.Join(lines, "\n")
	})
}
