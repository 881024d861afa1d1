package canon_test

import (
	"errors"
	"fmt"

	"example.org/valid/chain/canon"
)

func Example() {
	type round struct {
		Seats uint64 `msgpack:"n"`
	}
	fmt.Printf("% x\n", canon.Marshal(round{Seats: 3}))

	// This is MessagePack for the same value, with the 3 in two bytes.
	err := canon.Unmarshal([]byte{0x81, 0xa1, 'n', 0xcc, 0x03}, new(round))
	fmt.Println(errors.Is(err, canon.ErrMalformed))
	// Output:
	// 81 a1 6e 03
	// true
}
