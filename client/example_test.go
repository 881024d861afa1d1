package client_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"example.org/valid/chain"
	"example.org/valid/client"
	"example.org/valid/harmony"
	"example.org/valid/testnet"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func Example() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	// Two nodes in this process stand in for two `valid daemon`s.
	cluster := testnet.NewCluster(must(os.MkdirTemp("", "valid")))
	defer func() { _ = errors.Join(cluster.Close(), os.RemoveAll(cluster.Root)) }()
	researcher := must(client.Open(string(must(cluster.Add(ctx, nil)).Dir)))
	validator := must(client.Open(string(must(cluster.Add(ctx, nil)).Dir)))

	submission := client.Submission{DataHash: "not a hash", URL: "https://example.org/deposit.zip", Validators: 1}
	_, err := researcher.Submit(ctx, submission)
	if problem, ok := errors.AsType[*client.Problem](err); ok {
		fmt.Println(problem.Status, problem.Errors[0].Location)
	}

	submission.DataHash = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
	request := must(researcher.Submit(ctx, submission)).Request
	must(validator.Commit(ctx, client.Commit{Request: request.String(), Outcome: "Reproduced"}))

	auditor := client.New(researcher.URL, "")
	must(auditor.Wait(ctx, request))
	verified := must(harmony.Verify(must(auditor.Proof(ctx, request)), chain.At(time.Now())))
	fmt.Println(verified.Result.Record.Outcome)
	// Output:
	// 400 body.data_hash_hex
	// Reproduced
}
