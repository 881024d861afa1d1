package scenario

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/p2p"
)

const (
	floodBatch = 256
	// floodCalls is twice what a node serves at once for one peer.
	floodCalls = 32
	// maxFloodedMiB is what "bounded" means here.
	maxFloodedMiB = 300
)

// flood times honest rounds alone, and then while one peer publishes to every
// node as fast as they will read: valid actions, invalid ones, and both. Last, a
// slyer peer stays just within the limit. That it does to one node only, since
// here they all share the cores that each would have to itself.
func flood(ctx context.Context, env Env) (figures Figures, err error) {
	phase := sized(env, 30*time.Second, 4*time.Second)
	f := &fleet{env: env}
	defer f.stop(&err)
	if err := f.growOnNewNetwork(ctx, 5); err != nil {
		return nil, err
	}
	honest := load{members: f.members(), seats: 3, inFlight: 1, every: 50 * time.Millisecond, random: env.random(0)}
	quiet, err := honest.during(ctx, func(ctx context.Context) error {
		pause(ctx, phase)
		return nil
	})
	if err != nil {
		return nil, err
	}
	figures.rounds("quiet_", quiet)

	var missed error
	for _, kind := range []struct {
		name         string
		invalidEvery int
		victims      []*process
		pace         rate.Limit
	}{
		{"valid", 0, f.processes, rate.Inf},
		{"mixed", 2, f.processes, rate.Inf},
		{"invalid", 1, f.processes, rate.Inf},
		{"paced", 0, f.processes[:1], 0.95 * dht.ItemsPerSecond},
	} {
		// Signing ahead leaves the flooder's own work out of the timing. This is more than a node will take.
		batches, err := floodBatches(f.network, dht.ItemsPerSecond*int(phase/time.Second+2), kind.invalidEvery)
		if err != nil {
			return figures, err
		}
		var answered int
		var peak float64
		flooded, err := honest.during(ctx, func(ctx context.Context) (err error) {
			if answered, err = sendAll(ctx, phase, kind.victims, kind.pace, f.network, batches); err != nil {
				return err
			}
			for _, m := range f.members() {
				used, usageErr := readUsage(ctx, m)
				peak, err = max(peak, used.residentMiB), errors.Join(err, usageErr)
			}
			return err
		})
		if err != nil {
			return figures, err
		}
		slowdown := float64(quantile(roundTimes(flooded), 0.5)) / float64(quantile(roundTimes(quiet), 0.5))
		figures.rounds(kind.name+"_", flooded)
		figures.add(kind.name+"_slowdown", slowdown)
		figures.add(kind.name+"_items_answered_per_node_s", float64(answered)/phase.Seconds()/float64(len(kind.victims)))
		figures.add(kind.name+"_most_resident_mib", peak)
		missed = errors.Join(missed,
			env.target(slowdown <= 2, "under the %s flood, rounds took %.1f times as long", kind.name, slowdown),
			env.target(peak <= maxFloodedMiB, "under the %s flood, a node took %.0f MiB", kind.name, peak))
	}
	return figures, missed
}

// floodBatches returns publish calls of distinct requests, each asking for all
// its places. Every invalidEvery-th has a bad signature, which is found out last.
func floodBatches(network harmony.Network, n, invalidEvery int) (calls [][]byte, err error) {
	rules, err := harmony.NewRules(network)
	if err != nil {
		return nil, err
	}
	key, now := chain.NewKey(), chain.At(time.Now())
	header := chain.Header{Network: rules.ID(), Time: now, Kind: harmony.KindRequest}
	var items []dht.Item
	for i := range n {
		signed, err := chain.Sign(key, header, harmony.Encode(&harmony.Request{
			DataHash: randomHash(), URL: "https://example.org/flood", Validators: 1, Tier: harmony.Basic, Discipline: harmony.Economics,
			CommitBy: now.Add(time.Hour), RevealBy: now.Add(2 * time.Hour),
		}))
		var a *harmony.Action
		if err == nil {
			a, err = rules.Read(signed)
		}
		if err != nil {
			return nil, err
		}
		item := dht.Item{Data: a.Bytes}
		for _, filing := range a.Filings() {
			item.Bases = append(item.Bases, filing.Basis)
		}
		if invalidEvery > 0 && i%invalidEvery == 0 {
			item.Data[len(item.Data)-20] ^= 1
		}
		header.Seq, header.Prev, items = header.Seq+1, a.CID, append(items, item)
	}
	for batch := range slices.Chunk(items, floodBatch) {
		calls = append(calls, canon.Marshal(&struct {
			Items []dht.Item `msgpack:"items"`
		}{batch}))
	}
	return calls, nil
}

// sendAll makes the calls, over and over, to every victim at once, and returns how
// many items got an answer in the time given.
func sendAll(ctx context.Context, lasting time.Duration, victims []*process, pace rate.Limit, network harmony.Network, calls [][]byte) (int, error) {
	const opPublish = 1
	host, err := p2p.NewHost(p2p.Config{})
	if err != nil {
		return 0, err
	}
	defer func() { _ = host.Close() }()
	ctx, cancel := context.WithTimeout(ctx, lasting)
	client := p2p.NewClient(ctx, host, dht.Prefix(network.ID())+"/hold/1", p2p.MaxRequestSize)
	var answered atomic.Int64
	var sending sync.WaitGroup
	defer sending.Wait()
	defer cancel()
	for _, p := range victims {
		info, err := p2p.ParsePeer(p.addr)
		if err == nil {
			err = host.Connect(ctx, info)
		}
		if err != nil {
			return 0, err
		}
		next, limiter := new(atomic.Int64), rate.NewLimiter(pace, floodBatch)
		for range floodCalls {
			sending.Go(func() {
				for limiter.WaitN(ctx, floodBatch) == nil {
					if _, err := client.Call(ctx, info.ID, opPublish, calls[next.Add(1)%int64(len(calls))], 2*lasting); err == nil {
						answered.Add(floodBatch)
					}
				}
			})
		}
	}
	if <-ctx.Done(); answered.Load() == 0 {
		return 0, errors.New("no node answered the flood, so it tested nothing")
	}
	return int(answered.Load()), nil
}
