package harmony_test

import (
	"fmt"
	"log"
	"os"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
)

func ExampleVerify() {
	file, err := os.ReadFile("testdata/demo.proof")
	if err != nil {
		log.Fatal(err)
	}
	verified, err := harmony.Verify(file, chain.At(time.Now()))
	if err != nil {
		log.Fatal(err)
	}
	if result := verified.Result; result != nil && len(verified.Round.Conflicts()) == 0 {
		fmt.Println(result.Record.Outcome, result.Record.Agreement, len(result.Verdicts))
	}
	// Output: Reproduced ExactMatch 3
}
