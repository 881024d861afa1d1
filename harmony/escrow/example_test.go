package escrow_test

import (
	"fmt"
	"log"

	"example.org/valid/harmony/escrow"
)

func Example() {
	drand := escrow.NewSigner([32]byte{42}) // stands in for a beacon
	locked, err := escrow.Lock(drand.PublicKey(), 1000, []byte("Reproduced"))
	if err != nil {
		log.Fatal(err)
	}
	for round := uint64(999); round <= 1000; round++ {
		secret, err := escrow.Open(drand.Sign(round), locked)
		fmt.Printf("%d: %q, %v\n", round, secret, err)
	}
	// Output:
	// 999: "", the escrow does not open
	// 1000: "Reproduced", <nil>
}
