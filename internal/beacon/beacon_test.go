package beacon_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony/escrow"
	"example.org/valid/internal/beacon"
	"example.org/valid/testnet"
)

func TestOnlyAVerifiedSignatureIsTaken(t *testing.T) {
	honest := testnet.StartBeacon(chain.Hash{1})
	defer honest.Close()
	liar := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"round": 5, "signature": "%x"}`, escrow.NewSigner([32]byte{2}).Sign(5))
	}))
	defer liar.Close()

	if _, err := (&beacon.Client{Beacon: honest.Info, Relays: []string{liar.URL}}).Fetch(t.Context(), 5); err == nil {
		t.Error("another key's signature is taken")
	}
	client := &beacon.Client{Beacon: honest.Info, Relays: []string{liar.URL, honest.Info.Relays[0] + "/"}}
	if signature, err := client.Fetch(t.Context(), 5); err != nil || escrow.Verify(honest.Info.PublicKey, 5, signature) != nil {
		t.Errorf("got %x, %v", signature, err)
	}
}

func TestItRestsAfterAFailureButNotAfterBeingEarly(t *testing.T) {
	relay := testnet.StartBeacon(chain.Hash{1})
	defer relay.Close()
	client := &beacon.Client{Beacon: relay.Info, Relays: relay.Info.Relays, Rest: time.Hour}
	if _, err := client.Fetch(t.Context(), relay.Info.RoundAt(chain.At(time.Now().Add(time.Hour)))); !errors.Is(err, beacon.ErrNotYet) {
		t.Errorf("a round to come gives %v", err)
	}
	relay.Down.Store(true)
	for range 3 {
		if _, err := client.Fetch(t.Context(), 5); err == nil || errors.Is(err, beacon.ErrNotYet) {
			t.Errorf("a relay that is down gives %v", err)
		}
	}
	if asked := relay.Asked.Load(); asked != 2 {
		t.Errorf("the relay was asked %d times", asked)
	}
}
