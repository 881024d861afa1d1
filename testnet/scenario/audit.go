package scenario

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/node"
)

// auditsAtOnce hides the waits of a lossy network without swamping a small machine.
const auditsAtOnce = 8

// maxProofs is how many rounds have their proofs verified. Beyond it a sample
// does, since each proof comes with its researcher's other rounds.
const maxProofs = 1000

// auditAll checks that nothing acknowledged in the rounds was lost or changed,
// that every member has each one's record, and that no member forked its chain
// or has a warrant against it. The rounds' participants must be among members.
func auditAll(ctx context.Context, env Env, members []member, rounds []*round, figures *Figures) error {
	env.say("Checking %d rounds on each of %d nodes.", len(rounds), len(members))
	chains, actions := map[chain.Agent]history{}, 0
	for i, m := range members {
		h, err := auditAgent(ctx, m, members[(i+1)%len(members)])
		if err != nil {
			return fmt.Errorf("the chain of %s: %w", m.name, err)
		}
		chains[m.agent], actions = h, actions+h.length
	}
	figures.count("chain_actions_verified", actions)

	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(auditsAtOnce)
	verdicts, every := 0, 1+len(rounds)/maxProofs
	for i, r := range rounds {
		if i%every == 0 {
			verdicts += len(r.seats)
		}
		group.Go(func() error {
			err := r.checkSigned(chains)
			if i%every == 0 {
				err = errors.Join(err, r.verifyFrom(ctx, members[i/every%len(members)]))
			}
			for i := 0; i < len(members) && err == nil; i++ {
				err = r.checkRecordAt(ctx, members[i])
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	figures.count("verdicts_verified", verdicts)
	figures.count("records_on_every_node", len(rounds))
	return nil
}

// A history is an agent's verified chain.
type history struct {
	length  int
	head    chain.CID
	actions map[deed][]*chain.Action
}

// A deed is a kind of action in one round.
type deed struct {
	request chain.CID
	kind    chain.Kind
}

// auditAgent verifies m's chain, and that a witness finds the same one and no warrant.
func auditAgent(ctx context.Context, m, witness member) (own history, err error) {
	// A chain's copies are placed after its round's, so the witness may lag.
	var forked error
	err = eventually(ctx, func(ctx context.Context) (err error) {
		if own, forked = readHistory(ctx, m, m.agent); forked != nil {
			return nil
		}
		seen, err := readHistory(ctx, witness, m.agent)
		if errors.Is(err, chain.ErrFork) {
			forked, err = err, nil
		} else if err == nil && seen.head != own.head {
			err = fmt.Errorf("%s finds %d of its %d actions", witness.name, seen.length, own.length)
		}
		return err
	})
	if err := errors.Join(forked, err); err != nil || own.length == 0 {
		return own, err
	}
	view, err := insist(ctx, witness, func(ctx context.Context, c *api.Client) (node.AgentView, error) {
		return c.TrackRecord(ctx, m.agent.String(), 1)
	})
	if err == nil && len(view.Warrants) > 0 {
		err = fmt.Errorf("there are warrants against it: %+v", view.Warrants)
	}
	return own, err
}

// readHistory checks every signature and link of an agent's chain, as source has it.
func readHistory(ctx context.Context, source member, agent chain.Agent) (history, error) {
	h, walk := history{actions: map[deed][]*chain.Action{}}, chain.Walk{Agent: agent}
	for cursor, more := "", true; more; more = cursor != "" {
		page, err := insist(ctx, source, func(ctx context.Context, c *api.Client) (node.ChainPage, error) {
			return c.Chain(ctx, agent.String(), cursor)
		})
		if err != nil {
			return h, err
		}
		for _, link := range page.Actions {
			a, err := chain.Parse(link.Action)
			if err == nil {
				err = walk.Step(a)
			}
			if err != nil {
				return h, err
			}
			d := deed{link.Request, a.Kind}
			h.actions[d], h.head, h.length = append(h.actions[d], a), a.CID, h.length+1
		}
		cursor = page.Next
	}
	_, gap := walk.End()
	return h, gap
}

// checkSigned finds each acknowledged action on its author's chain.
func (r *round) checkSigned(chains map[chain.Agent]history) error {
	var errs []error
	find := func(author member, kind chain.Kind, acknowledged func(*chain.Action) bool) {
		if found := chains[author.agent].actions[deed{r.request, kind}]; len(found) != 1 || !acknowledged(found[0]) {
			errs = append(errs, fmt.Errorf("%s acknowledged one %s, and its chain has %d that are not just that", author.name, kind, len(found)))
		}
	}
	find(r.researcher, harmony.KindRequest, func(a *chain.Action) bool { return a.CID == r.request })
	for _, s := range r.seats {
		// A join does not name its offer, but one signed again after a loss would be later.
		find(s.validator, harmony.KindOffer, func(a *chain.Action) bool { return a.Time <= s.joined })
		find(s.validator, harmony.KindCommitment, func(a *chain.Action) bool { return a.CID == s.committed.Commitment })
	}
	return r.failed("reading the chains", errors.Join(errs...))
}

// verifyFrom fetches the record's proof from source, verifies it as an auditor
// would, and finds in it each verdict as it was sealed.
func (r *round) verifyFrom(ctx context.Context, source member) error {
	report, err := fetchVerified(ctx, source, r.record)
	if err != nil {
		return r.failed("verifying", err)
	}
	for _, s := range r.seats {
		if !slices.ContainsFunc(report.Verdicts, s.sealed) {
			return r.failed("verifying", fmt.Errorf("the record lacks the %s that %s sealed in seat %d, opened by its own reveal", s.outcome, s.validator.name, s.index))
		}
	}
	return nil
}

func (s *seat) sealed(v audit.Verdict) bool {
	return v.Validator == s.validator.agent && v.Seat == s.index && v.Outcome == s.outcome &&
		v.Commitment == s.committed.Commitment && v.CommitmentHash == s.committed.Hash && !v.Reveal.IsZero()
}

// fetchVerified fails unless source proves that record is complete, and that nobody cheated.
func fetchVerified(ctx context.Context, source member, record chain.CID) (*audit.Report, error) {
	proof, err := insist(ctx, source, func(ctx context.Context, c *api.Client) ([]byte, error) { return c.Proof(ctx, record) })
	if err != nil {
		return nil, err
	}
	report, err := audit.File(proof, chain.At(time.Now()))
	switch {
	case err != nil:
		return nil, err
	case report.Status != audit.Complete || *report.Record != record:
		return nil, fmt.Errorf("%s proves the round %s with record %v, not %s", source.name, report.Status, report.Record, record)
	case len(report.Warrants)+len(report.Rivals) > 0:
		return nil, fmt.Errorf("%s shows %d warrants and %d rival records", source.name, len(report.Warrants), len(report.Rivals))
	}
	return report, report.Doubt
}
