package node

import (
	"bytes"
	"context"
	"crypto/sha256"
	"math"
	"time"

	"example.org/valid/chain"
	"example.org/valid/dht"
	"example.org/valid/harmony"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/store"
)

const defaultCredentialLife = 365 * 24 * time.Hour

// walletBasis lists, in this node's store alone, the credentials that it has
// been given, by expiry.
var walletBasis = chain.Hash(sha256.Sum256([]byte("valid/wallet")))

// Issued is the answer to issuing a credential.
type Issued struct {
	audit.Credential
	// Action is the signed bytes, for the subject to add to its node.
	Action []byte `json:"action"`
	Delivery
}

// Issue vouches for a key, on the node's chain.
func (n *Node) Issue(ctx context.Context, c harmony.Credential, expires Deadline) (Issued, error) {
	at := now()
	if c.Expires = expires.from(at, at.Add(defaultCredentialLife)); c.Expires <= at {
		return Issued{}, fault.Invalid.Errorf("the expiry (%s) has already passed: give a later one", c.Expires)
	}
	a, _, delivery, err := n.declare(ctx, &c, func() (*harmony.Action, error) { return nil, nil })
	if err != nil {
		return Issued{}, err
	}
	return Issued{audit.NewCredential(a, nil), a.Bytes, delivery}, nil
}

// Revoked is the answer to a revocation.
type Revoked struct {
	audit.Credential
	Delivery
}

// Revoke takes back a credential that the node issued. Repeating it is harmless.
func (n *Node) Revoke(ctx context.Context, credential chain.CID, reason string) (Revoked, error) {
	issued, _ := n.stored(credential)
	if issued == nil || issued.Kind != harmony.KindCredential || issued.Author != n.agent {
		return Revoked{}, fault.Invalid.Errorf("%s is not a credential that this node issued: `valid chain show` lists those", credential)
	}
	basis := harmony.CredentialBasis(credential)
	a, _, delivery, err := n.declare(ctx, &harmony.Revocation{Credential: issued.Bytes, Reason: reason}, func() (first *harmony.Action, err error) {
		err = n.scanActions(basis, dht.Position{}, func(a *harmony.Action) bool {
			first = a
			return false
		})
		return first, err
	})
	if err != nil {
		return Revoked{}, err
	}
	return Revoked{audit.NewCredential(issued, []*harmony.Action{a}), delivery}, nil
}

// AddCredential keeps a credential for this node's key. Its offers then carry it.
func (n *Node) AddCredential(ctx context.Context, action []byte) (audit.Credential, error) {
	a, err := n.rules.Parse(bytes.Clone(action))
	switch {
	case err != nil:
		return audit.Credential{}, fault.Invalid.Errorf("the credential cannot be used here: %w", err)
	case a.Kind != harmony.KindCredential:
		return audit.Credential{}, fault.Invalid.Errorf("that is a %s, not a credential", a.Kind)
	case a.Credential().Subject != n.agent:
		return audit.Credential{}, fault.Invalid.Errorf("the credential is for %s, and this node is %s: ask the issuer for one for this key", a.Credential().Subject, n.agent)
	case a.Credential().Expires <= now():
		return audit.Credential{}, fault.Invalid.Errorf("the credential expired at %s: ask the issuer for a new one", a.Credential().Expires)
	}
	revocations, err := n.revocations(ctx, a)
	if err != nil {
		return audit.Credential{}, err
	}
	if len(revocations) > 0 {
		return audit.Credential{}, fault.Invalid.Errorf("the issuer has revoked the credential: ask for a new one")
	}
	value := valueOf(a)
	value.Private = []harmony.Filing{{Basis: walletBasis, Rank: uint64(a.Credential().Expires)}}
	if _, err := n.store.Apply(store.Change{Values: []store.Value{value}}); err != nil {
		return audit.Credential{}, err
	}
	return audit.NewCredential(a, nil), n.store.Sync()
}

// credentials returns the node's own that are in force, the longest-lived first.
func (n *Node) credentials(ctx context.Context) (usable []*harmony.Action, err error) {
	held, err := n.latest(walletBasis, uint64(now()), math.MaxUint64, maxLatest)
	for i := 0; i < len(held) && err == nil; i++ {
		var revocations []*harmony.Action
		if revocations, err = n.revocations(ctx, held[i]); len(revocations) == 0 {
			usable = append(usable, held[i])
		}
	}
	return usable, err
}
