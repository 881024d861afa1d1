package testnet

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/harmony/escrow"
	"example.org/valid/internal/beacon"
)

// beaconGenesis is any time in the past, the same at each start.
const beaconGenesis = 1_600_000_000

// A Beacon is a drand chain of one signer with a round each second, served on
// loopback as drand's relays serve theirs.
type Beacon struct {
	// Info is what a network's definition says of it.
	Info *harmony.Beacon
	// Down makes it answer 503.
	Down atomic.Bool
	// Asked counts the calls for a round.
	Asked atomic.Int64

	signer escrow.Signer
	server *httptest.Server
}

func newBeaconSeed() (seed chain.Hash) {
	rand.Read(seed[:])
	return seed
}

// StartBeacon serves the beacon of a seed until Close.
func StartBeacon(seed chain.Hash) *Beacon {
	b := &Beacon{signer: escrow.NewSigner(seed)}
	key := b.signer.PublicKey()
	b.Info = &harmony.Beacon{Chain: sha256.Sum256(key), Scheme: escrow.Scheme, PublicKey: key, GenesisSecs: beaconGenesis, PeriodSecs: 1}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /"+b.Info.Chain.String()+"/info", b.serveInfo)
	mux.HandleFunc("GET /"+b.Info.Chain.String()+"/public/{round}", b.serveRound)
	b.server = httptest.NewServer(mux)
	b.Info.Relays = []string{b.server.URL}
	return b
}

// Close stops the beacon.
func (b *Beacon) Close() { b.server.Close() }

func (b *Beacon) serveInfo(w http.ResponseWriter, _ *http.Request) {
	serveJSON(w, map[string]any{
		"public_key": b.Info.PublicKey, "period": b.Info.PeriodSecs, "genesis_time": b.Info.GenesisSecs,
		"hash": b.Info.Chain, "schemeID": b.Info.Scheme, "metadata": map[string]string{"beaconID": "testnet"},
	})
}

func (b *Beacon) serveRound(w http.ResponseWriter, r *http.Request) {
	b.Asked.Add(1)
	latest := b.Info.RoundAt(chain.At(time.Now())+1) - 1
	round, err := strconv.ParseUint(r.PathValue("round"), 10, 64)
	if r.PathValue("round") == "latest" {
		round, err = latest, nil
	}
	switch {
	case b.Down.Load():
		http.Error(w, "the beacon is down", http.StatusServiceUnavailable)
	case err != nil || round == 0:
		http.Error(w, "that is no round", http.StatusBadRequest)
	case round > latest:
		http.Error(w, "that round has not come", http.StatusTooEarly)
	default:
		signature := b.signer.Sign(round)
		randomness := sha256.Sum256(signature)
		serveJSON(w, beacon.Reply{Round: round, Randomness: randomness[:], Signature: signature})
	}
}

func serveJSON(w http.ResponseWriter, v any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(v) // fails only if the caller has gone
}
