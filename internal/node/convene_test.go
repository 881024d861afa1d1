package node

import (
	"fmt"
	"testing"

	"example.org/valid/chain"
)

func TestStrangersTakeOnlySoMuchOfAConvener(t *testing.T) {
	request := func(author byte, i int) chain.CID { return chain.Sum(fmt.Append(nil, author, "/", i)) }
	var c convened
	admitted := func(author byte) (n int) {
		for i := range maxConvenedPerAuthor + 10 {
			if c.admit(request(author, i), chain.Agent{author}) {
				n++
			}
		}
		return n
	}
	const authors = maxConvened / maxConvenedPerAuthor
	for author := range byte(authors) {
		if first, again := admitted(author), admitted(author); first != maxConvenedPerAuthor || again != first {
			t.Fatalf("author %d had %d rounds taken up, and then %d", author, first, again)
		}
	}
	if n := admitted(authors); n != 0 {
		t.Fatalf("a full convener took up %d more", n)
	}
	c.release(request(0, 0))
	if n := admitted(authors); n != 1 {
		t.Errorf("one round ended, and %d took its place", n)
	}
}
