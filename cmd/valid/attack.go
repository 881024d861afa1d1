package main

import (
	"context"
	"fmt"
	"strings"

	"example.org/valid/internal/fault"
	"example.org/valid/testnet"
)

func attackList() string {
	var lines []string
	for _, attack := range testnet.Attacks() {
		lines = append(lines, fmt.Sprintf("%-16s %s", attack.Name, attack.Cheat))
	}
	return strings.Join(lines, "\n")
}

func findAttack(name string) (testnet.Attack, error) {
	for _, attack := range testnet.Attacks() {
		if attack.Name == name {
			return attack, nil
		}
	}
	return testnet.Attack{}, fault.Invalid.Errorf("--attack: there is no attack %.40q. These are the ones:\n%s", name, attackList())
}

func (c *cli) playAttack(ctx context.Context, attack testnet.Attack, dir string) error {
	result, err := attack.Play(ctx, dir, c.stderr)
	if err != nil {
		return err
	}
	c.note("")
	return c.result(result, func(p *page) {
		if result.Report != nil {
			printReport(p, result.Report)
		} else {
			p.line("The auditor refuses it: %s", result.Refusal)
		}
		p.line("\nThe attack was stopped. `valid verify %s` exits %d: %s.", result.ProofFile, result.ExitCode, result.ExitCode.Meaning())
		if result.HonestFile != result.ProofFile {
			p.line("That is the cheat's proof. An honest node's is in %s.", result.HonestFile)
		}
	})
}
