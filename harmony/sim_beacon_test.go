package harmony_test

import (
	"encoding/binary"
	"errors"
	"sync"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/harmony/escrow"
	"example.org/valid/internal/roundtest"
)

var simRules = sync.OnceValues(func() (plain, timeLocked *harmony.Rules) {
	network := roundtest.TimeLocked()
	network.Skew, network.Grace = harmony.Span(simSkew), harmony.Span(simGrace)
	timeLocked, err := harmony.NewRules(network)
	assume(err)
	network.Beacon = nil
	plain, err = harmony.NewRules(network)
	assume(err)
	return plain, timeLocked
})

var simBeaconKey = sync.OnceValue(func() escrow.Signer { return escrow.NewSigner(chain.Sum([]byte("beacon"))) })

// A simBeacon is also an ideal time lock: an escrow is only a ticket for a
// secret that the beacon keeps, so there is nothing in it to peek at.
type simBeacon struct {
	genesis, period chain.Time
	deposits        []lockedSecret
	// opensAt is when the first escrow can really be read.
	opensAt chain.Time
}

type lockedSecret struct {
	round  uint64
	secret []byte
}

func (w *world) chooseBeacon() {
	plain, timeLocked := simRules()
	if !w.realLock && w.chance(25) {
		w.rules = plain
		w.saw(noBeacon, true)
		return
	}
	b := &simBeacon{genesis: chain.Time(timeLocked.Beacon.GenesisSecs * 1000), period: chain.Time(timeLocked.Beacon.PeriodSecs * 1000)}
	w.rules, w.beacon = timeLocked, b
	if !w.realLock {
		w.rules = timeLocked.WithTimeLock(b)
	}
	if w.chance(60) { // no slack between reveal_by and the beacon's round
		w.terms.RevealBy = w.escrowsDue()
	}
	b.opensAt = w.escrowsDue()
}

// escrowsDue is when the beacon signs its first round at or after reveal_by.
func (w *world) escrowsDue() chain.Time {
	b := w.beacon
	if b == nil {
		return w.terms.RevealBy
	}
	return w.terms.RevealBy + (b.period-(w.terms.RevealBy-b.genesis)%b.period)%b.period
}

func (b *simBeacon) timeOf(round uint64) chain.Time { return b.genesis + chain.Time(round-1)*b.period }

// fetchPulse returns nil until the beacon has signed the round that r waits for.
func (w *world) fetchPulse(r *harmony.Round) *deed {
	round, _, _ := r.AwaitsPulse()
	if round == 0 || w.now < w.beacon.timeOf(round) {
		return nil
	}
	if w.pulse == nil {
		signature := binary.BigEndian.AppendUint64(nil, round)
		if w.realLock {
			signature = simBeaconKey().Sign(round)
		}
		pulse, err := r.NewPulse(signature)
		assume(err)
		w.audit(w.enter(nil, pulse))
	}
	return w.pulse
}

func (b *simBeacon) Lock(round uint64, secret []byte) ([]byte, error) {
	b.deposits, b.opensAt = append(b.deposits, lockedSecret{round, secret}), min(b.opensAt, b.timeOf(round))
	ticket := make([]byte, escrow.Size)
	binary.BigEndian.PutUint64(ticket, uint64(len(b.deposits)))
	return ticket, nil
}

func (*simBeacon) Verify(round uint64, signature []byte) error {
	if len(signature) != 8 || binary.BigEndian.Uint64(signature) != round {
		return errors.New("not the beacon's signature")
	}
	return nil
}

func (b *simBeacon) Open(signature, ticket []byte) ([]byte, error) {
	if i := binary.BigEndian.Uint64(ticket) - 1; i < uint64(len(b.deposits)) && b.Verify(b.deposits[i].round, signature) == nil {
		return b.deposits[i].secret, nil
	}
	return nil, escrow.ErrEmpty
}
