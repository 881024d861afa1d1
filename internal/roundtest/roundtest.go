// Package roundtest scripts rounds for tests, action by action. It signs
// whatever it is told to, so a script can cheat. The same script always gives
// the same bytes, but for its escrows.
package roundtest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/harmony/escrow"
)

// T is the part of testing.TB that a script needs.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
}

// Epoch is when a script starts by default.
const Epoch chain.Time = 1_700_000_000_000

// Network is the network of a script by default.
var Network = harmony.Network{Name: "example", Skew: harmony.SpanOf(time.Second), Grace: harmony.SpanOf(2 * time.Second)}

var beaconKey = escrow.NewSigner(sha256.Sum256([]byte("beacon")))

// TimeLocked returns Network with a beacon, whose pulses a script can make.
func TimeLocked() harmony.Network {
	network := Network
	network.Beacon = &harmony.Beacon{
		Chain: sha256.Sum256([]byte("chain")), Scheme: escrow.Scheme, PublicKey: beaconKey.PublicKey(), GenesisSecs: 1_600_000_000, PeriodSecs: 3,
	}
	return network
}

// Pulse adds the beacon's signature that opens the round's escrows.
func (s *Script) Pulse() *harmony.Action {
	s.t.Helper()
	pulse, err := s.Round().NewPulse(beaconKey.Sign(s.Rules.Beacon.RoundAt(s.Terms.RevealBy)))
	if err != nil {
		s.t.Fatalf("pulse: %v", err)
	}
	s.Actions = append(s.Actions, pulse)
	return pulse
}

// Key returns the key whose seed is the SHA-256 of name.
func Key(name string) chain.Key { return chain.KeyFromSeed(sha256.Sum256([]byte(name))) }

// A Script is a round being written.
type Script struct {
	t     T
	Rules *harmony.Rules
	// Now dates the next action.
	Now     chain.Time
	Terms   harmony.Request
	Request *harmony.Action
	// SealedRun opens the request's run, in a Bound script.
	SealedRun harmony.Opening
	// Actions are all that have been signed, in order.
	Actions []*harmony.Action
	// Credentials has what each named key's offers carry.
	Credentials map[string]*harmony.Action
	heads       map[string]*harmony.Action
}

// Options change a script's defaults.
type Options struct {
	Network harmony.Network
	Start   chain.Time
	Terms   func(*harmony.Request)
}

// New starts a round of n seats by "researcher", with commit_by an hour on and
// reveal_by an hour after that.
func New(t T, n int, o Options) *Script {
	t.Helper()
	s := Empty(t, o)
	s.Open(n, o.Terms)
	return s
}

// Empty returns a script with no request yet.
func Empty(t T, o Options) *Script {
	t.Helper()
	rules, err := harmony.NewRules(cmp.Or(o.Network, Network))
	if err != nil {
		t.Fatalf("network: %v", err)
	}
	return &Script{t: t, Rules: rules, Now: cmp.Or(o.Start, Epoch), Credentials: map[string]*harmony.Action{}, heads: map[string]*harmony.Action{}}
}

// Open signs the request. terms, if not nil, may change it first.
func (s *Script) Open(n int, terms func(*harmony.Request)) {
	s.t.Helper()
	s.Terms = harmony.Request{
		DataHash: sha256.Sum256([]byte("deposit")), URL: "https://example.org/deposit.zip", Validators: n,
		Tier: harmony.Basic, Discipline: harmony.MachineLearning,
		CommitBy: s.Now.Add(time.Hour), RevealBy: s.Now.Add(2 * time.Hour),
	}
	if terms != nil {
		terms(&s.Terms)
	}
	s.Request = s.Sign("researcher", &s.Terms)
}

// Sign appends e to the named key's chain.
func (s *Script) Sign(name string, e harmony.Entry) *harmony.Action {
	s.t.Helper()
	s.Now++
	h := chain.Header{Network: s.Rules.ID(), Time: s.Now, Kind: e.Kind()}
	if head := s.heads[name]; head != nil {
		h.Seq, h.Prev = head.Seq+1, head.CID
	}
	signed, err := chain.Sign(Key(name), h, harmony.Encode(e))
	if err != nil {
		s.t.Fatalf("signing: %v", err)
	}
	a, err := s.Rules.Read(signed)
	if err != nil {
		s.t.Fatalf("reading: %v", err)
	}
	s.heads[name], s.Actions = a, append(s.Actions, a)
	return a
}

// Declare is Sign for an entry that is in no round.
func (s *Script) Declare(name string, e harmony.Entry) *harmony.Action {
	s.t.Helper()
	a := s.Sign(name, e)
	s.Actions = s.Actions[:len(s.Actions)-1]
	return a
}

// Vouch has "journal" issue the named key a credential for a day, which its offers then carry.
func (s *Script) Vouch(name, institution string) *harmony.Action {
	s.Credentials[name] = s.Declare("journal", &harmony.Credential{
		Subject: Key(name).Agent(), Institution: institution, Holder: harmony.Person, Expires: s.Now.Add(24 * time.Hour),
	})
	return s.Credentials[name]
}

// Rewind makes the named key's next action follow a, which forks its chain.
func (s *Script) Rewind(name string, a *harmony.Action) { s.heads[name] = a }

// A Validator is one key's part in a script.
type Validator struct {
	script *Script
	Name   string
	Agent  chain.Agent
	// These are the latest of each that it has.
	Offer, Grant, Abstention, Commitment, Closed, Revealed *harmony.Action
	Opening                                                harmony.Opening
}

// Offer has the named key make an Offer, which is its grant if it is named in
// the request.
func (s *Script) Offer(name string) *Validator {
	e := &harmony.Offer{Request: s.Request.CID}
	if credential := s.Credentials[name]; credential != nil {
		e.Credential = credential.Bytes
	}
	offer := s.Sign(name, e)
	return &Validator{script: s, Name: name, Agent: offer.Author, Offer: offer, Grant: offer}
}

// Seat has the named key make an Offer, and the researcher give it a seat.
func (s *Script) Seat(name string, index int) *Validator {
	v := s.Offer(name)
	v.Grant = s.Sign("researcher", &harmony.Seat{Request: s.Request.CID, Index: index, Offer: v.Offer.CID})
	return v
}

// SeatAll fills every seat, with "v0", "v1" and so on.
func (s *Script) SeatAll() []*Validator {
	panel := make([]*Validator, s.Terms.Validators)
	for i := range panel {
		panel[i] = s.Seat(fmt.Sprint("v", i), i)
	}
	return panel
}

// Replace has v abstain from its seat, and the researcher pass it to the named key.
func (v *Validator) Replace(name string, index int) *Validator {
	s := v.script
	v.Abstention = s.Sign(v.Name, &harmony.Abstention{Request: s.Request.CID, Offer: v.Offer.CID})
	next := s.Offer(name)
	next.Grant = s.Sign("researcher", &harmony.Seat{
		Request: s.Request.CID, Index: index, Offer: next.Offer.CID, Replaces: v.Grant.CID, Abstention: v.Abstention.CID,
	})
	return next
}

// Seal returns v's opening of an attestation, with the request and validator filled in.
func (v *Validator) Seal(a harmony.Attestation) harmony.Opening {
	a.Request, a.Validator = cmp.Or(a.Request, v.script.Request.CID), cmp.Or(a.Validator, v.Agent)
	opening, err := harmony.Seal(a, nil, sha256.Sum256([]byte("nonce of "+v.Name)))
	if err != nil {
		v.script.t.Fatalf("sealing: %v", err)
	}
	return opening
}

// Commit seals an outcome.
func (v *Validator) Commit(outcome harmony.Outcome) *Validator {
	return v.CommitTo(v.Seal(harmony.Attestation{Outcome: outcome, TimeSpentSecs: 60 * uint64(v.Agent[0])}))
}

// CommitTo seals an opening.
func (v *Validator) CommitTo(o harmony.Opening) *Validator {
	return v.CommitWithEscrow(o, o)
}

// CommitWithEscrow seals one opening, and puts another in the escrow.
func (v *Validator) CommitWithEscrow(o, escrowed harmony.Opening) *Validator {
	s := v.script
	locked, err := s.Rules.Escrow(&s.Terms, escrowed)
	if err != nil {
		s.t.Fatalf("escrow: %v", err)
	}
	v.Opening = o
	v.Commitment = s.Sign(v.Name, &harmony.Commitment{Request: s.Request.CID, Grant: v.Grant.CID, Hash: o.Hash(), Escrow: locked})
	return v
}

// Close cites the commitments of the given validators.
func (v *Validator) Close(cited ...*Validator) *Validator {
	e := &harmony.Close{Request: v.script.Request.CID, Grant: v.Grant.CID}
	for _, other := range cited {
		e.Cites = append(e.Cites, other.Commitment.CID)
	}
	v.Closed = v.script.Sign(v.Name, e)
	return v
}

// Reveal opens v's commitment, on the strength of the given validators' Closes.
func (v *Validator) Reveal(closers ...*Validator) *Validator {
	e := &harmony.Reveal{Request: v.script.Request.CID, Commitment: v.Commitment.CID, Opening: v.Opening}
	for _, other := range closers {
		e.Closes = append(e.Closes, other.Closed.CID)
	}
	v.Revealed = v.script.Sign(v.Name, e)
	return v
}

// Finish has a whole panel commit to the outcomes, close and reveal. An empty
// outcome is a validator that commits and closes, and never reveals.
func Finish(panel []*Validator, outcomes ...harmony.Outcome) {
	for i, v := range panel {
		v.Commit(cmp.Or(outcomes[i], harmony.Reproduced))
	}
	for i, v := range panel {
		if v.Close(panel...); outcomes[i] != "" {
			v.Reveal(v)
		}
	}
}

// Play scripts a round with a seat for each outcome, as Finish plays them.
func Play(t T, o Options, outcomes ...harmony.Outcome) (*Script, []*Validator) {
	t.Helper()
	s := New(t, len(outcomes), o)
	panel := s.SeatAll()
	Finish(panel, outcomes...)
	return s, panel
}

// Round returns a round with every action so far, which must all be valid.
func (s *Script) Round() *harmony.Round {
	s.t.Helper()
	round, err := s.Rules.NewRound(s.Request)
	for i := 0; i < len(s.Actions) && err == nil; i++ {
		err = round.Restore(s.Actions[i])
	}
	if err != nil {
		s.t.Fatalf("the script is not a valid round: %v", err)
	}
	return round
}

// Proof returns the proof of the round's fullest record once reveal_by has passed.
func (s *Script) Proof() *harmony.Proof {
	s.t.Helper()
	round := s.Round()
	return round.Proof(round.Fullest(s.Terms.RevealBy))
}
