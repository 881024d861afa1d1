package bundle_test

import (
	"fmt"
	"log"

	"example.org/valid/bundle"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func Example() {
	hashSamples := func(prove ...int) *bundle.Tree {
		tree := bundle.NewTree(bundle.V2, prove...)
		for _, sample := range []string{`{"id": 1, "correct": true}`, `{"id": 2, "correct": false}`, `{"id": 3, "correct": true}`} {
			tree.Add(must(bundle.V2.Leaf([]byte(sample))))
		}
		return tree
	}

	// The researcher publishes a bundle.
	draft := bundle.Draft{ModelID: "my/model", TaskID: "sums", Metrics: []bundle.Metric{{Key: "accuracy", Value: 2.0 / 3}}}
	published := must(bundle.New(draft, hashSamples())).Indented()

	// An auditor challenges it, and the researcher responds.
	b := must(bundle.Parse(published))
	challenge := must(b.NewChallenge(2))
	drawn := must(b.Draw(challenge))
	response := must(hashSamples(drawn...).Respond(challenge, drawn))

	fmt.Println(must(b.Metric("accuracy")), must(b.Check(challenge, response)).Level)
	// Output: 0.666667 hashes
}
