package harmony_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

type (
	script     = *roundtest.Script
	validators = []*roundtest.Validator
)

func commitAll(v validators) {
	for _, validator := range v {
		validator.Commit(R)
	}
}

// Each case starts with three seats filled, and its last action must be refused.
func TestInvalidActions(t *testing.T) {
	seat := func(s script, by string, e harmony.Seat) {
		e.Request = s.Request.CID
		s.Sign(by, &e)
	}
	for _, c := range []struct {
		name, reason string
		play         func(script, validators)
	}{
		{"the researcher offers", "may hold no seat", func(s script, _ validators) { s.Offer("researcher") }},
		{"a stranger seats", "only the convener", func(s script, v validators) { seat(s, "stranger", harmony.Seat{Offer: v[0].Offer.CID}) }},
		{"a fourth seat", "no seat 3", func(s script, _ validators) { s.Seat("extra", 3) }},
		{"a seat for no offer", "not an offer", func(s script, _ validators) { seat(s, "researcher", harmony.Seat{Offer: s.Request.CID}) }},
		{"a seat taken away", "holder's own abstention", func(s script, v validators) {
			next := v[1].Replace("next", 1)
			seat(s, "researcher", harmony.Seat{Offer: next.Offer.CID, Replaces: v[0].Grant.CID, Abstention: v[1].Abstention.CID})
		}},
		{"a vacancy used for another seat", "not a grant of seat 0", func(_ script, v validators) { v[1].Replace("next", 0) }},
		{"abstaining for another", "not its author's offer", func(s script, v validators) {
			s.Sign("v1", &harmony.Abstention{Request: s.Request.CID, Offer: v[0].Offer.CID})
		}},
		{"committing without a seat", "does not seat its author", func(s script, _ validators) { s.Offer("stranger").Commit(R) }},
		{"committing from another's seat", "does not seat its author", func(_ script, v validators) {
			v[0].Grant = v[1].Grant
			v[0].Commit(R)
		}},
		{"committing late", "after commit_by", func(s script, v validators) {
			s.Now = s.Terms.CommitBy - 1
			v[0].Commit(R) // at commit_by exactly, which is in time
			v[1].Commit(R)
		}},
		{"closing early", "2 of 3 commitments before commit_by", func(s script, v validators) {
			commitAll(v)
			s.Now = s.Terms.CommitBy - 2
			v[0].Close(v[0], v[1])
		}},
		{"citing one commitment three times", "in seat order", func(_ script, v validators) { v[0].Commit(R).Close(v[0], v[0], v[0]) }},
		{"citing an offer", "not a commitment", func(_ script, v validators) {
			commitAll(v)
			v[2].Commitment = v[2].Offer
			v[0].Close(v...)
		}},
		{"revealing with no close", "do not open the window", func(_ script, v validators) { v[0].Commit(R).Reveal() }},
		{"revealing on one's own close, twice over", "do not open the window", func(s script, v validators) {
			v[0].Commit(R)
			s.Now = s.Terms.CommitBy
			v[0].Close(v[0]).Reveal(v[0], v[0])
		}},
		{"changing the verdict", "was sealed", func(_ script, v validators) {
			commitAll(v)
			v[0].Opening = v[0].Seal(harmony.Attestation{Outcome: F})
			v[0].Close(v...).Reveal(v[0])
		}},
		{"copying a commitment", "names another request or validator", func(_ script, v validators) {
			commitAll(v[1:])
			v[0].CommitTo(v[1].Opening).Close(v...).Reveal(v[0])
		}},
		{"reusing another round's verdict", "names another request or validator", func(_ script, v validators) {
			commitAll(v[1:])
			v[0].CommitTo(v[0].Seal(harmony.Attestation{Request: chain.CID{9}, Outcome: R})).Close(v...).Reveal(v[0])
		}},
		{"revealing for another", "another author", func(_ script, v validators) {
			commitAll(v)
			v[0].Close(v...)
			v[0].Commitment, v[0].Opening = v[1].Commitment, v[1].Opening
			v[0].Reveal(v[0])
		}},
		{"moving the end of the attestation into the nonce", "the nonce has 33 bytes", func(_ script, v validators) {
			commitAll(v)
			o, last := v[0].Opening, len(v[0].Opening.Attestation)-1
			v[0].Opening = harmony.Opening{Attestation: o.Attestation[:last], Nonce: append([]byte{o.Attestation[last]}, o.Nonce...)}
			v[0].Close(v...).Reveal(v[0])
		}},
		{"swapping the report", "the report is not the one", func(_ script, v validators) {
			commitAll(v[1:])
			long := func(c string) harmony.Opening {
				return v[0].Seal(harmony.Attestation{Outcome: R, Notes: harmony.Notes{Details: strings.Repeat(c, 2000)}})
			}
			v[0].CommitTo(long("a")).Close(v...).Opening.Report = long("b").Report
			v[0].Reveal(v[0])
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s, v := seated(t, 3)
			c.play(s, v)
			last := s.Actions[len(s.Actions)-1]
			s.Actions = s.Actions[:len(s.Actions)-1]
			wantError(t, s.Round().Check(last), c.reason)
		})
	}
}

func TestReservedSeats(t *testing.T) {
	s := roundtest.New(t, 2, roundtest.Options{Terms: func(r *harmony.Request) { r.Panel = []chain.Agent{agent("named")} }})
	s.Offer("named")
	round := s.Round()
	if holdings := round.Holdings(); len(holdings) != 1 || holdings[0].Validator != agent("named") || round.FreeSeats() != 1 {
		t.Errorf("a named validator's offer must fill its seat: %v", holdings)
	}
	for reason, v := range map[string]*roundtest.Validator{"is reserved": s.Seat("stranger", 0), "only the seat reserved": s.Seat("named", 1)} {
		_, refused := round.Add(v.Offer, v.Grant)
		wantError(t, refused[v.Grant.CID], reason)
	}
}

func TestInvalidRequests(t *testing.T) {
	s, _ := seated(t, 3)
	for reason, edit := range map[string]func(*harmony.Request){
		"all zeros":                 func(r *harmony.Request) { r.DataHash = chain.Hash{} },
		"URL is empty":              func(r *harmony.Request) { r.URL = "" },
		"not 0":                     func(r *harmony.Request) { r.Validators = 0 },
		"not 65":                    func(r *harmony.Request) { r.Validators = 65 },
		"unknown tier":              func(r *harmony.Request) { r.Tier = "basic" },
		"unknown discipline":        func(r *harmony.Request) { r.Discipline = "Alchemy" },
		"only the discipline Other": func(r *harmony.Request) { r.Field = "Alchemy" },
		"control characters":        func(r *harmony.Request) { r.Institution = "\x1b[2J" },
		"over the limit of 2048":    func(r *harmony.Request) { r.URL = strings.Repeat("a", 2049) },
		"already passed":            func(r *harmony.Request) { r.CommitBy = roundtest.Epoch },
		"more than 4s after":        func(r *harmony.Request) { r.RevealBy = r.CommitBy + 4000 },
		"out of range":              func(r *harmony.Request) { r.RevealBy = math.MaxInt64 },
		"twice":                     func(r *harmony.Request) { r.Panel = []chain.Agent{agent("a"), agent("a")} },
		"2 validators for 1":        func(r *harmony.Request) { r.Validators, r.Panel = 1, []chain.Agent{agent("a"), agent("b")} },
		"names the researcher":      func(r *harmony.Request) { r.Panel = []chain.Agent{agent("researcher")} },
		"or the convener":           func(r *harmony.Request) { r.Panel, r.Convener = []chain.Agent{agent("a")}, agent("a") },
	} {
		terms := s.Terms
		edit(&terms)
		signed, err := chain.Sign(roundtest.Key("researcher"), s.Request.Header, harmony.Encode(&terms))
		must(t, err)
		_, err = s.Rules.Parse(signed.Bytes)
		wantError(t, err, reason)
	}
}

func TestAnActionBelongsToOneNetworkRoundAndTime(t *testing.T) {
	s, v := seated(t, 1)
	elsewhere, err := harmony.NewRules(harmony.DefaultNetwork())
	must(t, err)
	_, err = elsewhere.Parse(s.Request.Bytes)
	wantError(t, err, "belongs to network")

	other, _ := seated(t, 2)
	wantError(t, other.Round().Check(v[0].Offer), "another round")

	if s.Rules.CheckDate(s.Request, s.Request.Time-1000) != nil || !errors.Is(s.Rules.CheckDate(s.Request, s.Request.Time-1001), harmony.ErrFromFuture) {
		t.Error("an action may be ahead by the skew, and no more")
	}
}

func TestHoldersKeepTwoASlotAndWhateverIsCited(t *testing.T) {
	s, v := seated(t, 1)
	round := s.Round()
	var commitments []*harmony.Action
	for _, outcome := range []harmony.Outcome{R, P, F} {
		commitments = append(commitments, v[0].Commit(outcome).Commitment)
	}
	if added, refused := round.Add(commitments...); len(added) != 2 || !errors.Is(refused[commitments[2].CID], harmony.ErrNoRoom) {
		t.Fatalf("added %d, refused %v", len(added), refused)
	}
	// A citation that is itself invalid buys nothing.
	if added, _ := round.Add(commitments[2], s.Offer("stranger").Close(v[0]).Closed); len(added) != 0 {
		t.Errorf("added %d", len(added))
	}
	if added, refused := round.Add(v[0].Close(v[0]).Closed, commitments[2]); len(added) != 2 || added[0] != commitments[2] {
		t.Errorf("added %d, refused %v", len(added), refused)
	}
}

func TestOffersAreCappedButCannotCrowdOutASeat(t *testing.T) {
	s := roundtest.New(t, 2, roundtest.Options{Terms: func(r *harmony.Request) { r.Panel = []chain.Agent{agent("named")} }})
	round := s.Round()
	for i := range harmony.MaxOffers + 10 {
		s.Offer(fmt.Sprint("sybil", i))
	}
	if added, _ := round.Add(s.Actions...); len(added) != harmony.MaxOffers {
		t.Errorf("kept %d offers", len(added))
	}
	honest := s.Seat("honest", 1)
	if _, refused := round.Add(honest.Offer, honest.Grant, s.Offer("named").Offer); len(refused) > 0 {
		t.Errorf("refused %v", refused)
	}

	for i := range harmony.MaxOffers + 10 {
		round.Add(s.Sign(fmt.Sprint("sybil", i), &harmony.Abstention{Request: s.Request.CID, Offer: s.Actions[1+i].CID}))
	}
	if _, refused := round.Add(s.Offer("latecomer").Offer); len(refused) > 0 {
		t.Errorf("withdrawn offers still take up room: %v", refused)
	}
}

func TestSealRefusesWhatCouldNotBeOpened(t *testing.T) {
	for reason, a := range map[string]harmony.Attestation{
		"unknown outcome":    {Outcome: "Maybe"},
		"unknown confidence": {Outcome: R, Confidence: "Total"},
		"finite":             {Outcome: R, Observed: new(math.NaN())},
		"not UTF-8":          {Outcome: R, Notes: harmony.Notes{Details: "\xff"}},
		"over the limit":     {Outcome: R, Notes: harmony.Notes{Details: strings.Repeat("a", harmony.MaxNotesSize)}},
	} {
		_, err := harmony.Seal(a, nil, [harmony.NonceSize]byte{})
		wantError(t, err, reason)
	}
}

func TestWordsAsPeopleTypeThem(t *testing.T) {
	for _, text := range []string{"FailedToReproduce", "failed-to-reproduce", "FAILED_TO_REPRODUCE", " failed to reproduce\r\n"} {
		if got, err := harmony.ParseOutcome(text); got != F {
			t.Errorf("%q: got %q, %v", text, got, err)
		}
	}
	_, err := harmony.ParseDiscipline("astrology")
	wantError(t, err, "MachineLearning")
}
