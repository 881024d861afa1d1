package bench

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	kad "github.com/libp2p/go-libp2p-kad-dht"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/libp2p/go-libp2p/core/routing"
	ma "github.com/multiformats/go-multiaddr"
	"golang.org/x/sync/errgroup"

	"example.org/valid/p2p"
)

const (
	valueSize    = 512
	pollInterval = 50 * time.Millisecond
)

// textbook is the round as a tutorial would build it on stock Kademlia: a
// request, three commitments, three reveals and a record, each a signed PutValue
// that the others find by GetValue. It has the same hosts as valid. It knows its
// keys beforehand, seats nobody, has no escrow and writes nothing to disk.
type textbook struct{ nodes []textbookNode }

type textbookNode struct {
	*kad.IpfsDHT
	key ed25519.PrivateKey
}

func (t *textbook) start(ctx context.Context, o Options, w *wire) error {
	for range o.Nodes {
		if err := t.add(ctx, w); err != nil {
			return err
		}
	}
	// The first to join have still to learn of the last.
	for _, n := range t.nodes {
		if err := <-n.ForceRefresh(); err != nil {
			return err
		}
	}
	return nil
}

func (t *textbook) add(ctx context.Context, w *wire) error {
	_, key, _ := ed25519.GenerateKey(nil)
	h, err := p2p.NewHost(p2p.Config{Key: key, Wire: w.option})
	if err != nil {
		return err
	}
	dht, err := kad.New(h, kad.ProtocolPrefix("/textbook"), kad.Mode(kad.ModeServer), kad.Validator(signedValues{}), kad.DisableAutoRefresh())
	if err != nil {
		return errors.Join(err, h.Close())
	}
	t.nodes = append(t.nodes, textbookNode{dht, key})
	if _, err := p2p.Listen(h, ma.StringCast(w.listen)); err != nil || len(t.nodes) == 1 {
		return err
	}
	first := t.nodes[0].Host()
	if err := h.Connect(ctx, peer.AddrInfo{ID: first.ID(), Addrs: first.Network().ListenAddresses()}); err != nil {
		return err
	}
	_, _ = dht.RoutingTable().TryAddPeer(first.ID(), true, true) // or Kademlia has already
	_, err = dht.GetClosestPeers(ctx, string(h.ID()))
	return err
}

func (t *textbook) play(ctx context.Context, cast []int) (time.Duration, error) {
	round := "/round/" + rand.Text()
	request, record := round+"/request", round+"/record"
	var commitments, reveals []string
	for seat := range seats {
		commitments, reveals = append(commitments, fmt.Sprint(round, "/commitment", seat)), append(reveals, fmt.Sprint(round, "/reveal", seat))
	}
	researcher, started := t.nodes[cast[0]], time.Now()
	if err := researcher.put(ctx, request); err != nil {
		return 0, err
	}
	players, ctx := errgroup.WithContext(ctx)
	for seat, i := range cast[1:] {
		v := t.nodes[i]
		others := func(keys []string) []string { return slices.Delete(slices.Clone(keys), seat, seat+1) }
		players.Go(func() error {
			if err := v.answer(ctx, []string{request}, commitments[seat]); err != nil {
				return err
			}
			if err := v.answer(ctx, others(commitments), reveals[seat]); err != nil {
				return err
			}
			if err := v.find(ctx, others(reveals)); err != nil {
				return err
			}
			return v.find(ctx, []string{record})
		})
	}
	var took time.Duration
	players.Go(func() error {
		err := researcher.find(ctx, commitments)
		if err == nil {
			err = researcher.find(ctx, reveals)
		}
		// It could derive the record now, so its clock stops before it puts that.
		if took = time.Since(started); err != nil {
			return err
		}
		return researcher.put(ctx, record)
	})
	err := players.Wait()
	return took, err
}

// answer finds some values, and then puts one.
func (n textbookNode) answer(ctx context.Context, awaited []string, key string) error {
	if err := n.find(ctx, awaited); err != nil {
		return err
	}
	return n.put(ctx, key)
}

func (n textbookNode) put(ctx context.Context, key string) error {
	signed := make([]byte, valueSize-ed25519.SignatureSize)
	rand.Read(signed)
	copy(signed, n.key.Public().(ed25519.PublicKey))
	return n.PutValue(ctx, key, append(signed, ed25519.Sign(n.key, signed)...))
}

// find polls for each key at once, until it has them all.
func (n textbookNode) find(ctx context.Context, keys []string) error {
	var polls errgroup.Group
	for _, key := range keys {
		polls.Go(func() error {
			for {
				if _, err := n.GetValue(ctx, key); !errors.Is(err, routing.ErrNotFound) {
					return err
				}
				select {
				case <-time.After(pollInterval):
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		})
	}
	return polls.Wait()
}

// settle has nothing to wait for: a PutValue returns with its copies placed.
func (*textbook) settle(context.Context) error { return nil }

// upkeep is none, with the refreshing of tables off.
func (*textbook) upkeep() traffic { return traffic{} }

func (t *textbook) close() (err error) {
	for _, n := range t.nodes {
		err = errors.Join(err, n.Close(), n.Host().Close())
	}
	return err
}

// signedValues takes a value that starts with a key and ends with its signature.
type signedValues struct{}

func (signedValues) Validate(_ string, value []byte) error {
	const signed = valueSize - ed25519.SignatureSize
	if len(value) != valueSize || !ed25519.Verify(value[:ed25519.PublicKeySize], value[:signed], value[signed:]) {
		return errors.New("the value is not signed")
	}
	return nil
}

func (signedValues) Select(string, [][]byte) (int, error) { return 0, nil }
