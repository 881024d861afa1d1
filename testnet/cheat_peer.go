package testnet

import (
	"errors"
	"strings"
	"sync/atomic"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/mempeer"
	"example.org/valid/p2p"
)

// A rogue is the cheats' peer. It knows only what the network tells it.
type rogue struct {
	stage *stage
	peer  *mempeer.Peer
	// parsed has nil for a value that is no action of this network.
	parsed map[chain.CID]*harmony.Action
	// answer is what it tells any auditor.
	answer atomic.Value
}

func (s *stage) startRogue(key chain.Key) *rogue {
	r := &rogue{stage: s, parsed: map[chain.CID]*harmony.Action{}}
	ledger := &mempeer.Ledger{Answer: func(chain.CID) []byte {
		proof, _ := r.answer.Load().([]byte)
		return proof
	}}
	r.peer = must(mempeer.Start(key, s.rules.ID(), ledger, s.bystander.Addr))
	s.cleanups = append(s.cleanups, r.peer.Stop)
	return r
}

func (r *rogue) serve(proof *harmony.Proof) { r.answer.Store(proof.Encode()) }

func (r *rogue) basis() chain.Hash { return harmony.RoundBasis(r.stage.request) }

// follow has the holders send what they have of the round, and what is to come.
func (r *rogue) follow() { check(r.peer.Watch(r.basis()).Sync(r.stage.ctx, 0, 0)) }

// publish files an action wherever an honest node would, and holds it there itself.
// It returns once every honest node has it in its round.
func (r *rogue) publish(a *harmony.Action) chain.CID {
	for _, filing := range append([]harmony.Filing{a.RoundFiling()}, a.Listings()...) {
		r.peer.Ledger.Put(a.Bytes, filing.Basis)
		must(r.peer.Push(r.stage.ctx, filing.Basis, a.Bytes))
	}
	// A push does not wait for slow holders, and a script's next step may ask one.
	for r.stage.lacks(a) {
		check(r.stage.ctx.Err())
		must(r.peer.Push(r.stage.ctx, a.RoundFiling().Basis, a.Bytes))
	}
	return a.CID
}

// wantRefused sends a value to the round's holders. None may take it.
func (r *rogue) wantRefused(value []byte, reason string) {
	acks, err := r.peer.Push(r.stage.ctx, r.basis(), value)
	refusal, refused := errors.AsType[p2p.Refusal](err)
	require(acks == 0, "%d holders took what they should have refused with %q", acks, reason)
	require(refused && strings.Contains(string(refusal), reason), "the holders answered %q, not %q", err, reason)
	r.stage.say("Every holder refuses: %s", r.stage.named(string(refusal)))
}

// await returns a matching action once the peer holds one.
func (r *rogue) await(what string, matches func(*harmony.Action) bool) (found *harmony.Action) {
	err := r.peer.Ledger.AwaitValues(r.stage.ctx, func(values map[chain.CID][]byte) bool {
		for c, data := range values {
			if _, tried := r.parsed[c]; !tried {
				r.parsed[c], _ = r.stage.rules.Parse(data)
			}
			if found = r.parsed[c]; found != nil && matches(found) {
				return true
			}
		}
		return false
	})
	require(err == nil, "waiting for %s: %w", what, err)
	return found
}

// awaitFrom returns an honest node's action of one kind in the round.
func (r *rogue) awaitFrom(n *Node, kind chain.Kind) *harmony.Action {
	return r.await("the "+string(kind)+" of "+r.stage.names[n.Agent], func(a *harmony.Action) bool {
		return a.Round == r.stage.request && a.Author == n.Agent && a.Kind == kind
	})
}

func (r *rogue) terms() *harmony.Request {
	return r.await("the request", func(a *harmony.Action) bool { return a.CID == r.stage.request }).Body.(*harmony.Request)
}

// read waits for the reveals of these validators, and returns their closes.
func (r *rogue) read(validators ...*Node) (closes []chain.CID) {
	for _, n := range validators {
		verdict := must(r.awaitFrom(n, harmony.KindReveal).Body.(*harmony.Reveal).Read())
		r.stage.say("the cheat reads the reveal of %s: %s", r.stage.names[n.Agent], verdict.Outcome)
		closes = append(closes, r.awaitFrom(n, harmony.KindClose).CID)
	}
	return closes
}
