package node

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"time"

	"example.org/valid/bundle"
	"example.org/valid/chain"
	"example.org/valid/chain/canon"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/store"
)

const (
	defaultCommitAfter = 14 * 24 * time.Hour
	// defaultRevealAfter counts from commit_by.
	defaultRevealAfter = 7 * 24 * time.Hour
)

// A Submission is a request before it is dated and signed.
type Submission struct {
	// Terms has everything but the deadlines, the registration and the run.
	Terms              Terms
	CommitBy, RevealBy Deadline
	// Bundle is the researcher's own, which is sealed unless OpenBundle is set.
	Bundle     *bundle.Bundle `msgpack:"-"`
	OpenBundle bool
	// Again starts a new round even if the same submission has had one.
	Again bool `msgpack:"-"`
}

// Submitted is the answer to a submission.
type Submitted struct {
	Summary
	// Repeated says that the request was published by an earlier submission.
	Repeated bool `json:"repeated"`
	Delivery
}

// Submit publishes a request. Repeating a submission returns the same request.
func (n *Node) Submit(ctx context.Context, sub Submission) (answer Submitted, err error) {
	if err := checkURL(sub.Terms.URL); err != nil {
		return answer, &harmony.FieldError{Field: "url", Err: err}
	}
	if n := sub.Terms.Validators; n < 0 { // which has no encoding to be refused in
		return answer, &harmony.FieldError{Field: "validators", Err: fault.Invalid.Errorf("a round takes 1 to %d validators, not %d", harmony.MaxValidators, n)}
	}
	if err := n.Ready(ctx); err != nil {
		return answer, err
	}
	request, fresh, err := n.requestFor(sub)
	if err != nil {
		return answer, err
	}
	r := n.rounds.acquire(request)
	defer n.rounds.release(r)
	var action *harmony.Action
	s, err := n.advance(r, func(s *step) error {
		action = s.Request()
		if fresh != nil {
			s.queue(action, *fresh)
			s.entered = true
		} else {
			s.resend(action)
		}
		result, err := found{round: r}.result()
		answer.Summary = summarize(r, result)
		return err
	})
	if err != nil {
		return answer, err
	}
	answer.Delivery = deliveryOf(s.publication.FirstAcks(ctx))
	n.dht.Announce(action.Bytes)
	answer.Repeated = fresh == nil
	answer.Notices = append(answer.Notices, n.advise(answer)...)
	return answer, nil
}

// requestFor returns the request of a submission, and its outbox entry if it
// has only now been signed.
func (n *Node) requestFor(sub Submission) (chain.CID, *dht.Outgoing, error) {
	fingerprint := sub.fingerprint()
	n.submitting.Lock()
	defer n.submitting.Unlock()
	if earlier, err := n.store.Submitted(fingerprint); err != nil || !earlier.IsZero() && !sub.Again {
		return earlier, nil, err
	}
	terms, at := sub.Terms, now()
	terms.CommitBy = sub.CommitBy.from(at, at.Add(defaultCommitAfter))
	terms.RevealBy = sub.RevealBy.from(at, terms.CommitBy.Add(defaultRevealAfter))
	if terms.Convener == n.agent {
		terms.Convener = chain.Agent{}
	}
	sealed, err := n.bind(&terms, sub)
	if err != nil {
		return chain.CID{}, nil, err
	}
	a, outgoing, err := n.append(&terms, acceptAny, func(a *harmony.Action) store.Change {
		return store.Change{Request: a.CID, Submission: fingerprint, Seal: sealed}
	})
	if err != nil {
		return chain.CID{}, nil, err
	}
	return a.CID, &outgoing, nil
}

func (sub Submission) fingerprint() chain.Hash {
	data := canon.Marshal(&sub)
	if sub.Bundle != nil {
		data = append(data, sub.Bundle.Canonical()...)
	}
	return sha256.Sum256(data)
}

// checkURL refuses what validators could not fetch, and what must not be public.
func checkURL(link string) error {
	u, err := url.Parse(link)
	switch {
	case err != nil || u.Scheme == "" || u.Host == "":
		return fault.Invalid.Errorf("%.100q is not a URL that validators can fetch: it looks like https://zenodo.org/records/…", link)
	case u.User != nil:
		return fault.Invalid.Errorf("the URL holds a user name or password, and a request is public for good: take it out")
	}
	return nil
}

func (n *Node) advise(s Submitted) (notices []string) {
	if s.Repeated {
		notices = append(notices, fmt.Sprintf("This was submitted before, and its round is %s. Nothing new was published; --again starts another round.", s.Phase))
	}
	if s.Claim != nil && s.Registration == nil {
		notices = append(notices, "This claim was not registered, so nothing shows that it is older than the request. Next time, run `valid prml register` before the run.")
	}
	if !s.SealedRun.IsZero() && !s.Phase.Ended() {
		notices = append(notices, "Your bundle is sealed, so that no validator can copy it: keep it out of the deposit. This node opens it when it is next up after the verdicts are.")
	}
	switch {
	case s.Phase != harmony.PhaseSeating:
	case s.FreeSeats == 0:
		notices = append(notices, "The named validators seat themselves, so this node may go offline once a peer has acknowledged the request. It is needed again only if one of them abstains.")
	case s.Convener.IsZero():
		notices = append(notices, "This node must stay up to seat validators, until every seat is taken (`valid round` shows them). "+
			"If it cannot, name the validators with --panel, or name an always-on node that runs `valid daemon --convene` with --convener.")
	default:
		notices = append(notices, fmt.Sprintf("%s seats the validators, and must run `valid daemon --convene`. This node may go offline once a peer has acknowledged the request.", s.Convener))
	}
	return notices
}
