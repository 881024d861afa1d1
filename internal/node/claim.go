package node

import (
	"cmp"
	"context"
	"strings"

	"example.org/valid/bundle"
	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/store"
)

// Registered is the answer to a registration.
type Registered struct {
	Registration chain.CID  `json:"registration"`
	ClaimID      string     `json:"claim_id"`
	Lock         chain.Hash `json:"lock"`
	Time         chain.Time `json:"time"`
	// Repeated says that an earlier call registered the same lock.
	Repeated bool `json:"repeated"`
	Delivery
}

// Register publishes a claim on the node's chain. Repeating it returns the
// first registration.
func (n *Node) Register(ctx context.Context, claim *harmony.Claim) (Registered, error) {
	a, repeated, delivery, err := n.declare(ctx, &harmony.Registration{Claim: *claim}, func() (*harmony.Action, error) { return n.registration(claim) })
	if err != nil {
		return Registered{}, err
	}
	return Registered{a.CID, claim.ID, claim.Lock, a.Time, repeated, delivery}, nil
}

// declare signs and publishes an entry that is in no round, unless earlier
// finds an action that says the same. That one is then sent again.
func (n *Node) declare(ctx context.Context, e harmony.Entry, earlier func() (*harmony.Action, error)) (a *harmony.Action, repeated bool, d Delivery, err error) {
	if err := n.Ready(ctx); err != nil {
		return nil, false, d, err
	}
	var outgoing dht.Outgoing
	n.submitting.Lock()
	if a, err = earlier(); a != nil {
		repeated, outgoing.Data = true, a.Bytes
	} else if err == nil {
		a, outgoing, err = n.append(e, acceptAny, func(*harmony.Action) store.Change { return store.Change{} })
	}
	n.submitting.Unlock()
	if err = cmp.Or(err, n.store.Sync()); err != nil {
		return nil, false, d, err
	}
	return a, repeated, delivered(ctx, n.dht.Publish(dht.Push{Basis: harmony.AgentBasis(n.agent), Values: []dht.Outgoing{outgoing}})), nil
}

func acceptAny(*harmony.Action) error { return nil }

// registration returns the node's first Registration of a claim, or nil.
func (n *Node) registration(claim *harmony.Claim) (first *harmony.Action, err error) {
	err = n.scanActions(harmony.ClaimBasis(claim.ID), dht.Position{}, func(a *harmony.Action) bool {
		if a.Kind == harmony.KindRegistration && a.Author == n.agent && a.Claim().Lock == claim.Lock {
			first = a
		}
		return first == nil
	})
	return first, err
}

// bind adds a submission's registration, model and run to its terms, and
// returns the opening of the run if that is sealed.
func (n *Node) bind(terms *Terms, sub Submission) (*harmony.Opening, error) {
	if terms.Claim != nil {
		if err := n.bindClaim(terms); err != nil {
			return nil, err
		}
	}
	if sub.Bundle == nil {
		return nil, nil
	}
	run, err := harmony.NewRun(sub.Bundle, terms.Claim)
	if err != nil {
		return nil, fault.Invalid.Wrap(err)
	}
	if err := agreeOnModel(terms, modelOf(sub.Bundle), "the bundle's meta.model_hash"); err != nil {
		return nil, err
	}
	if sub.OpenBundle {
		terms.OpenRun(run, sub.Bundle.Canonical())
		return nil, nil
	}
	sealed := terms.SealRun(run, sub.Bundle.Canonical(), newNonce())
	return &sealed, nil
}

func (n *Node) bindClaim(terms *Terms) error {
	manifest, err := terms.Claim.Read()
	if err != nil {
		return fault.Invalid.Wrap(err)
	}
	registration, err := n.registration(terms.Claim)
	// An anonymous caller does not get to stand on this node's registration.
	if registration != nil && !terms.Relayed {
		terms.Registration = registration.Bytes
	}
	return cmp.Or(err, agreeOnModel(terms, asSHA256(manifest.Model.Hash), "the manifest's model.hash"))
}

func agreeOnModel(terms *Terms, stated chain.Hash, where string) error {
	if terms.ModelHash = cmp.Or(terms.ModelHash, stated); !stated.IsZero() && stated != terms.ModelHash {
		return fault.Invalid.Errorf("the model has the SHA-256 %s, but %s is %s: give the model that was run", terms.ModelHash, where, stated)
	}
	return nil
}

func modelOf(b *bundle.Bundle) chain.Hash { return asSHA256(b.MetaString("model_hash")) }

// asSHA256 reads a model's hash from a format that takes any text there. What
// is no SHA-256, such as a commit ID, gives zero.
func asSHA256(text string) chain.Hash {
	hash, _ := chain.ParseHash(strings.TrimPrefix(strings.ToLower(text), "sha256:"))
	return hash
}
