package prml_test

import (
	"fmt"
	"log"

	"example.org/valid/prml"
)

func Example() {
	m, err := prml.Parse([]byte(`
version: prml/0.1
claim_id: 019b7a2e-5c40-7d11-9a3b-6f0e4c2d8b71
created_at: "2027-01-02T09:30:00Z"
metric: accuracy
comparator: ">="
threshold: 0.9
dataset:
  id: digits
  hash: 9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08
seed: 42
producer: {id: lab.example}
`), prml.YAML)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.HexHash()) // publish this before the run

	passed, err := m.Passes(0.93)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(m.Bar(), passed)
	// Output:
	// 70f66cf58ed8403167395983d627d84bf47896c728f6180091e575a15d97b6b1
	// accuracy >= 0.9 true
}
