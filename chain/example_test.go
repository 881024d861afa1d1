package chain_test

import (
	"errors"
	"fmt"
	"log"
	"time"

	"example.org/valid/chain"
)

// Two actions at one position prove that their author forked its chain.
func Example() {
	key := chain.NewKey()
	walk := chain.Walk{Agent: key.Agent()}
	for _, entry := range []string{"heads", "tails"} {
		signed, err := chain.Sign(key, chain.Header{Seq: 0, Time: chain.At(time.Now()), Kind: "call"}, []byte(entry))
		if err != nil {
			log.Fatal(err)
		}
		// A reader has only the bytes. Parse checks their signature.
		action, err := chain.Parse(signed.Bytes)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s, forked: %t\n", action.Entry, errors.Is(walk.Step(action), chain.ErrFork))
	}
	// Output:
	// heads, forked: false
	// tails, forked: true
}
