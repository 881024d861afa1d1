package chain_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/sha512"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/libp2p/go-libp2p/core/crypto"
	"github.com/libp2p/go-libp2p/core/peer"
	"github.com/oasisprotocol/curve25519-voi/curve"
	"github.com/oasisprotocol/curve25519-voi/curve/scalar"

	"example.org/valid/chain"
)

var (
	key     = chain.KeyFromSeed([32]byte{1})
	network = chain.Hash{2}
)

func sign(t testing.TB, h chain.Header, entry string) *chain.Action {
	t.Helper()
	h.Network, h.Kind = network, "note"
	a, err := chain.Sign(key, h, []byte(entry))
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestTheStandardLibraryVerifiesAnAction(t *testing.T) {
	a := sign(t, chain.Header{Time: 5}, "hello")
	agent, n := key.Agent(), len(a.Bytes)
	if !ed25519.Verify(agent[:], append([]byte("valid/action/1\x00"), a.Bytes[:n-66]...), a.Bytes[n-64:]) {
		t.Error("the signature is not over the documented bytes")
	}
	parsed, err := chain.Parse(a.Bytes)
	if err != nil || parsed.Header != a.Header || string(parsed.Entry) != "hello" || parsed.CID != chain.Sum(a.Bytes) {
		t.Errorf("got %+v, %v", parsed, err)
	}
}

func TestEveryBitIsSigned(t *testing.T) {
	a := sign(t, chain.Header{Seq: 1, Prev: chain.CID{3}, Time: 5}, "hello")
	for bit := range 8 * len(a.Bytes) {
		changed := bytes.Clone(a.Bytes)
		changed[bit/8] ^= 1 << (bit % 8)
		if _, err := chain.Parse(changed); err == nil {
			t.Fatalf("bit %d can be changed", bit)
		}
	}
}

// With a small-order key, one fixed signature fits many messages.
func TestSmallOrderKeysAreRefused(t *testing.T) {
	honest, agent := sign(t, chain.Header{}, "hello"), key.Agent()
	fooled := 0
	for _, point := range curve.EIGHT_TORSION {
		weak, _ := point.MarshalBinary()
		if _, err := chain.ParseAgent(chain.Agent(weak).String()); err == nil {
			t.Errorf("%x passes as an agent", weak)
		}
		for _, r := range curve.EIGHT_TORSION {
			forged := bytes.Replace(honest.Bytes, agent[:], weak, 1)
			n := len(forged)
			encoded, _ := r.MarshalBinary()
			copy(forged[n-64:], append(encoded, make([]byte, 32)...))
			if ed25519.Verify(weak, append([]byte("valid/action/1\x00"), forged[:n-66]...), forged[n-64:]) {
				fooled++
			}
			if _, err := chain.Parse(forged); !errors.Is(err, chain.ErrBadSignature) {
				t.Errorf("key %x: got %v", weak, err)
			}
		}
	}
	if fooled == 0 {
		t.Error("no forgery fools the standard library, so this test shows nothing")
	}
}

// A key with a part of small order can meet the equation with any R of small order.
func TestSmallOrderRIsRefused(t *testing.T) {
	secret := scalar.NewFromUint64(7)
	point := curve.NewEdwardsPoint().MulBasepoint(curve.ED25519_BASEPOINT_TABLE, secret)
	mixed, _ := point.Add(point, curve.EIGHT_TORSION[1]).MarshalBinary()
	agent := key.Agent()
	for _, point := range curve.EIGHT_TORSION {
		r, _ := point.MarshalBinary()
		for try := 0; ; try++ {
			if try == 500 {
				t.Fatalf("no signature with R %x passes the standard library, so this test shows nothing", r)
			}
			forged := bytes.Replace(sign(t, chain.Header{}, fmt.Sprint(try)).Bytes, agent[:], mixed, 1)
			n := len(forged)
			message := append([]byte("valid/action/1\x00"), forged[:n-66]...)
			digest := sha512.Sum512(slices.Concat(r, mixed, message))
			k, _ := scalar.NewFromBytesModOrderWide(digest[:])
			s, _ := k.Mul(k, secret).MarshalBinary()
			if copy(forged[n-64:], slices.Concat(r, s)); !ed25519.Verify(mixed, message, forged[n-64:]) {
				continue
			}
			if _, err := chain.Parse(forged); !errors.Is(err, chain.ErrBadSignature) {
				t.Errorf("R %x: got %v", r, err)
			}
			break
		}
	}
}

func TestLimits(t *testing.T) {
	for reason, c := range map[string]struct {
		header chain.Header
		size   int
	}{
		"over the limit":    {chain.Header{Kind: "note"}, chain.MaxActionSize},
		"prev must be zero": {chain.Header{Kind: "note", Seq: 1}, 1},
		"seq":               {chain.Header{Kind: "note", Seq: 1 << 53, Prev: chain.CID{1}}, 1},
		"time":              {chain.Header{Kind: "note", Time: chain.MaxTime + 1}, 1},
		"kind":              {chain.Header{}, 1},
	} {
		if _, err := chain.Sign(key, c.header, make([]byte, c.size)); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want %q", err, reason)
		}
	}
}

func TestAnAgentIsItsPeerID(t *testing.T) {
	private, err := crypto.UnmarshalEd25519PrivateKey(key.Private())
	if err != nil {
		t.Fatal(err)
	}
	id, _ := peer.IDFromPrivateKey(private)
	agent, err := chain.ParseAgent(id.String())
	if err != nil || agent != key.Agent() || agent.String() != id.String() || peer.ID(agent.PeerID()) != id {
		t.Errorf("got %s, %v; libp2p has %s", agent, err, id)
	}
	if got := fmt.Sprint(key); got != id.String() {
		t.Errorf("a key prints as %s", got)
	}
}

func TestCIDText(t *testing.T) {
	// What `ipfs add --cid-version 1` gives for an empty file.
	const empty = "bafkreihdwdcefgh4dqkjv67uzcmw7ojee6xedzdetojuzjevtenxquvyku"
	for _, text := range []string{empty, strings.ToUpper(empty)} {
		if c, err := chain.ParseCID(text); err != nil || c != chain.Sum(nil) || c.String() != empty {
			t.Errorf("%s: got %s, %v", text, c, err)
		}
	}
	for _, text := range []string{"", empty[:40], "QmdfTbBqBPQ7VNxZEYEj14VmRuZBkqFbiwReogJgS1zR1n"} {
		if _, err := chain.ParseCID(text); err == nil {
			t.Errorf("%q passes as a CID", text)
		}
	}
}

func FuzzParse(f *testing.F) {
	genuine := sign(f, chain.Header{}, "hello")
	f.Add(genuine.Bytes)
	f.Fuzz(func(t *testing.T, data []byte) {
		if a, err := chain.Parse(data); err == nil && a.CID != genuine.CID {
			t.Fatalf("forged %x", data)
		}
	})
}
