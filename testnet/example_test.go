package testnet_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"example.org/valid/client"
	"example.org/valid/testnet"
)

// A researcher and three validators play a round on real nodes in this process.
func ExampleCluster() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	ctx := context.Background()
	root, err := os.MkdirTemp("", "valid")
	check(err)
	cluster := testnet.NewCluster(root)
	defer func() { check(errors.Join(cluster.Close(), os.RemoveAll(root))) }()
	check(cluster.Grow(ctx, 4))

	researcher, validators := cluster.Nodes[0], cluster.Nodes[1:]
	submitted, err := researcher.Submit(ctx, client.Submission{
		DataHash: "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08", URL: "https://example.org/deposit.zip", Validators: 3,
	})
	check(err)
	for i, outcome := range []string{"Reproduced", "Reproduced", "FailedToReproduce"} {
		_, err := validators[i].Commit(ctx, client.Commit{Request: submitted.Request.String(), Outcome: outcome})
		check(err)
	}
	round, err := researcher.Wait(ctx, submitted.Request)
	check(err)
	fmt.Println(round.Phase, round.Outcome, round.Agreement)
	// Output: complete Reproduced DirectionalMatch
}
