package main

import (
	"context"
	"fmt"

	"example.org/valid/internal/api"
	"example.org/valid/internal/backup"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/store"
)

// verifyOwn checks this node's whole store, and its chain as that has it.
func (c *cli) verifyOwn(ctx context.Context) error {
	ctx, cancel := c.boundedIfAsked(ctx)
	defer cancel()
	var report store.Report
	err := backup.WithStore(c.dir(), func(s backup.Store) (err error) {
		if daemon, isRunning := s.(*api.Client); isRunning {
			// This fetches any fork from the chain's holders. If damage fails it, the check says more.
			wait, cancel := c.bounded(ctx)
			page, _ := daemon.Chain(wait, "", "")
			cancel()
			c.noteStale(page.Stale)
		}
		defer busy("Checking the store")()
		report, err = s.CheckStore(ctx)
		return err
	})
	if err != nil {
		return err
	}
	own, problem := report.Chain, report.Err()
	switch {
	case problem != nil:
		problem = fmt.Errorf("%w\n%s", problem, store.Remedy)
	case own.Fork != "":
		problem = fault.Tampered.Errorf("the store is sound, but %s. Two nodes have used this key: stop both, and make a new node", own.Fork)
	case own.Gap != "":
		problem = fmt.Errorf("the store is sound, but %s, so the chain cannot be checked whole", own.Gap)
	}
	err = c.result(struct {
		store.OwnChain
		Store store.Report `json:"store"`
	}{own, report}, func(p *page) {
		if problem == nil {
			printSoundChain(p, own.Agent, own.Length)
			p.line("The store is sound: %s, %s, and every index entry and counter.", plural(report.Values, "value"), plural(report.Seals, "seal"))
		}
	})
	if problem != nil {
		return problem
	}
	return err
}
