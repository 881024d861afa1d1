package escrow_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"

	"pgregory.net/rapid"

	"example.org/valid/harmony"
	"example.org/valid/harmony/escrow"
	"example.org/valid/internal/vectors"
)

func TestQuicknetsOwnSignaturesOpenEscrows(t *testing.T) {
	var quicknet struct {
		Info struct {
			harmony.Beacon
			Scheme string `json:"schemeID"`
		}
		Beacons []struct {
			Round     uint64
			Signature harmony.HexBytes
		}
	}
	if err := json.Unmarshal(vectors.Bytes(t, "drand", "quicknet.json"), &quicknet); err != nil || len(quicknet.Beacons) < 3 {
		t.Fatalf("%d beacons: %v", len(quicknet.Beacons), err)
	}
	published, ours := quicknet.Info.Beacon, harmony.Quicknet()
	published.Scheme = quicknet.Info.Scheme
	if (harmony.Network{Beacon: &published}).ID() != (harmony.Network{Beacon: ours}).ID() {
		t.Errorf("quicknet is %+v, not %+v", published, ours)
	}
	secret := []byte("a verdict")
	for i, b := range quicknet.Beacons {
		other := quicknet.Beacons[(i+1)%len(quicknet.Beacons)]
		if escrow.Verify(ours.PublicKey, b.Round, b.Signature) != nil || escrow.Verify(ours.PublicKey, b.Round, other.Signature) == nil {
			t.Errorf("round %d takes the wrong signatures", b.Round)
		}
		locked, err := escrow.Lock(ours.PublicKey, b.Round, secret)
		if opened, _ := escrow.Open(b.Signature, locked); err != nil || !bytes.Equal(opened, secret) {
			t.Errorf("round %d gives %q: %v", b.Round, opened, err)
		}
		if _, err := escrow.Open(other.Signature, locked); !errors.Is(err, escrow.ErrEmpty) {
			t.Errorf("round %d opens the escrow of round %d", other.Round, b.Round)
		}
	}
}

var beacon = escrow.NewSigner([32]byte{1})

func TestAnEscrowHasOneSizeAndNoByteOfItCanChange(t *testing.T) {
	key, signature := beacon.PublicKey(), beacon.Sign(7)
	rapid.Check(t, func(t *rapid.T) {
		fill := rapid.SampledFrom([]byte{0, 'x'}).Draw(t, "fill")
		secret := bytes.Repeat([]byte{fill}, rapid.IntRange(0, escrow.MaxSecretSize).Draw(t, "size"))
		locked, err := escrow.Lock(key, 7, secret)
		if opened, _ := escrow.Open(signature, locked); err != nil || len(locked) != escrow.Size || !bytes.Equal(opened, secret) {
			t.Fatalf("%d bytes open to %d: %v", len(locked), len(opened), err)
		}
		locked[rapid.IntRange(0, escrow.Size-1).Draw(t, "at")] ^= 1 << rapid.IntRange(0, 7).Draw(t, "bit")
		if _, err := escrow.Open(signature, locked); err == nil {
			t.Fatal("a changed escrow opens")
		}
	})
}

func TestWhatCannotBeLocked(t *testing.T) {
	infinity := append([]byte{0xc0}, make([]byte, escrow.PublicKeySize-1)...)
	for _, key := range [][]byte{nil, infinity, bytes.Repeat([]byte{0x81}, escrow.PublicKeySize)} {
		if _, err := escrow.Lock(key, 1, nil); err == nil || escrow.Verify(key, 1, infinity[:escrow.SignatureSize]) == nil {
			t.Errorf("the key %x is taken", key)
		}
	}
	if _, err := escrow.Lock(beacon.PublicKey(), 1, make([]byte, escrow.MaxSecretSize+1)); err == nil {
		t.Error("a secret over the limit is taken")
	}
}

func FuzzOpen(f *testing.F) {
	signature := beacon.Sign(1)
	locked, err := escrow.Lock(beacon.PublicKey(), 1, []byte("secret"))
	if err != nil {
		f.Fatal(err)
	}
	f.Add(locked[:160])
	f.Add(append([]byte{0xc0}, make([]byte, 159)...))
	f.Fuzz(func(t *testing.T, start []byte) {
		changed := bytes.Clone(locked)
		copy(changed, start)
		if _, err := escrow.Open(signature, changed); err == nil && !bytes.Equal(changed, locked) {
			t.Fatal("a changed escrow opens")
		}
	})
}

func BenchmarkLock(b *testing.B) {
	key := beacon.PublicKey()
	for b.Loop() {
		_, _ = escrow.Lock(key, 1, []byte("secret"))
	}
}
