package node

import (
	"context"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
)

// Terms are what a request asks for.
type Terms = harmony.Request

// A Summary is a round at a glance.
type Summary struct {
	Request    chain.CID   `json:"request"`
	Researcher chain.Agent `json:"researcher"`
	Published  chain.Time  `json:"published"`
	Terms
	Phase     harmony.Phase     `json:"phase"`
	FreeSeats int               `json:"free_seats"`
	Record    *chain.CID        `json:"record"`
	Outcome   harmony.Outcome   `json:"outcome,omitempty"`
	Agreement harmony.Agreement `json:"agreement_level,omitempty"`
	// InDoubt says that the round's own evidence puts its record in doubt.
	InDoubt bool `json:"in_doubt,omitempty"`
	// Standing is where this node stands in the round.
	Standing harmony.Standing `json:"standing"`
}

func summarize(r *round, result *harmony.Result) Summary {
	request := r.Request()
	s := Summary{
		Request: request.CID, Researcher: request.Author, Published: request.Time, Terms: *r.Terms(),
		Phase: r.Phase(r.now()), FreeSeats: r.FreeSeats(), Standing: r.Standing(r.me.Agent),
	}
	if result != nil {
		s.Record, s.Outcome, s.Agreement = &result.CID, result.Record.Outcome, result.Record.Agreement
		s.InDoubt = r.inDoubt(result)
	}
	return s
}

// A RoundView is all that is public of a round. It has no sealed verdict in it,
// not even this node's own.
type RoundView struct {
	Summary
	Seats       []harmony.Holding `json:"seats"`
	Commitments []harmony.Sealed  `json:"commitments"`
	Reveals     []audit.Verdict   `json:"reveals"`
	// Stale says why the round's holders could not be asked, if they could not.
	Stale string `json:"stale,omitempty"`
}

func viewOf(r *round, result *harmony.Result) RoundView {
	return RoundView{Summary: summarize(r, result), Seats: r.Holdings(), Commitments: r.Commitments(), Reveals: audit.Verdicts(r.Reveals())}
}

// Round returns the state of a request's round. With wait, it returns only once
// the round has ended, or ctx has.
func (n *Node) Round(ctx context.Context, target chain.CID, wait bool) (view RoundView, err error) {
	when := unlessComplete
	if wait {
		when = unlessFollowed
	}
	f, err := n.find(ctx, target, when)
	if err != nil {
		return view, err
	}
	defer n.rounds.release(f.round)
	if phase, _ := n.phase(f); wait && !phase.Ended() {
		err := n.observe(ctx, f.round, func() (chain.Time, bool, error) {
			return f.endsAt(), !f.Phase(f.now()).Ended(), nil
		})
		if err != nil && ctx.Err() == nil {
			return view, err
		}
	}
	err = n.show(f, func(f found, result *harmony.Result) error {
		view = viewOf(f.round, result)
		if f.stale != nil && !view.Phase.Ended() {
			view.Stale = f.stale.Error()
		}
		return nil
	})
	return view, err
}

// A RecordView is a record with its name.
type RecordView struct {
	CID chain.CID `json:"record"`
	harmony.Record
	// SupersededBy is the fuller record that followed a partial one.
	SupersededBy *chain.CID `json:"superseded_by,omitempty"`
}

// CompleteRecord returns the record that a CID names, if it is complete and on
// this node's disk. A stored record was derived here, and nothing supersedes a
// complete one, so no peer need be asked. Record explains any failure.
func (n *Node) CompleteRecord(c chain.CID) (view RecordView, held bool) {
	data, _ := n.store.GetDurable(c)
	if !harmony.IsRecord(data) {
		return view, false
	}
	record, err := harmony.DecodeRecord(data)
	if err != nil || record.Status != harmony.PhaseComplete {
		return view, false
	}
	return RecordView{CID: c, Record: *record}, true
}

// Record returns a record, or the fullest record of a request.
func (n *Node) Record(ctx context.Context, target chain.CID) (view RecordView, err error) {
	if view, held := n.CompleteRecord(target); held {
		return view, nil
	}
	err = n.read(ctx, target, unlessComplete, func(f found, result *harmony.Result) error {
		if result == nil {
			return fault.NotFound.Errorf("request %s has no record: its round is %s", f.request, f.Phase(f.now()))
		}
		view = RecordView{CID: result.CID, Record: *result.Record}
		if successor := f.Successor(result, now()); successor != nil {
			view.SupersededBy = &successor.CID
		}
		return nil
	})
	return view, err
}

// A judgment is whether a record was in doubt when its round last changed.
type judgment struct {
	record  chain.CID
	until   chan struct{}
	inDoubt bool
}

// inDoubt keeps its answer, since an audit reads every verdict's bundle. The
// caller holds r.mu.
func (r *round) inDoubt(result *harmony.Result) bool {
	if r.judged.record != result.CID || r.judged.until != r.changed {
		r.judged = judgment{result.CID, r.changed, audit.InDoubt(r.Round, result, nil, r.now())}
	}
	return r.judged.inDoubt
}
