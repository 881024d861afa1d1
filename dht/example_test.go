package dht_test

import (
	"context"
	"fmt"
	"log"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/internal/mempeer"
)

// One peer publishes a value under a basis, and one that joins later finds it there.
func Example() {
	check := func(err error) {
		if err != nil {
			log.Panic(err)
		}
	}
	// A mempeer is a host from p2p.NewHost and a DHT from New, whose Ledger takes anything.
	start := func(seeds ...string) *mempeer.Peer {
		p, err := mempeer.Start(chain.NewKey(), chain.Hash{'n'}, new(mempeer.Ledger), seeds...)
		check(err)
		return p
	}
	ctx, topic := context.Background(), chain.Hash{'t'}
	holder := start()
	defer func() { check(holder.Stop()) }()

	author := start(holder.Addr)
	acks, err := author.Publish(dht.Push{Basis: topic, Values: []dht.Outgoing{{Item: dht.Item{Data: []byte("hello")}}}}).Acks(ctx)
	check(err)
	check(author.Stop())

	reader := start(holder.Addr)
	defer func() { check(reader.Stop()) }()
	check(reader.Sync(ctx, dht.Query{Basis: topic}))
	fmt.Printf("%d copy: %s\n", acks, reader.Ledger.Values())
	// Output: 1 copy: [hello]
}
