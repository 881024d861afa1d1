package chain_test

import (
	"fmt"
	"slices"
	"testing"

	"example.org/valid/chain"
)

func TestParseEachKeepsTheOrderAndGivesTheFirstError(t *testing.T) {
	var values [][]byte
	var sizes []int
	for size := range 2000 {
		values, sizes = append(values, make([]byte, size)), append(sizes, size)
	}
	upTo := func(limit int) ([]int, error) {
		return chain.ParseEach(values, func(value []byte) (int, error) {
			if len(value) >= limit {
				return 0, fmt.Errorf("value %d", len(value))
			}
			return len(value), nil
		})
	}
	if got, err := upTo(len(values)); err != nil || !slices.Equal(got, sizes) {
		t.Errorf("got %v, %v", got, err)
	}
	for _, limit := range []int{0, 1000, 1999} {
		if _, err := upTo(limit); fmt.Sprint(err) != fmt.Sprint("value ", limit) {
			t.Errorf("from %d on they fail, and the error is %v", limit, err)
		}
	}
}
