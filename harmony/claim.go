package harmony

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"example.org/valid/chain"
	"example.org/valid/prml"
)

// MaxManifestSize bounds a claim's manifest as compact JSON.
const MaxManifestSize = 16 << 10

// A Claim is a PRML manifest with its lock: the bar that a result must clear.
type Claim struct {
	// ID is the manifest's claim_id in lower case, which its amendments share.
	ID   string     `json:"claim_id" msgpack:"claim_id"`
	Lock chain.Hash `json:"lock"     msgpack:"lock"`
	// Manifest is JSON, since PRML's canonical text cannot always be read back.
	Manifest json.RawMessage `json:"manifest" msgpack:"manifest,omitempty"`
}

// NewClaim returns the claim that m makes.
func NewClaim(m *prml.Manifest) (*Claim, error) {
	c := &Claim{ID: strings.ToLower(m.ClaimID), Lock: m.Hash(), Manifest: m.JSON()}
	return c, c.check()
}

// Read returns the manifest, which must be the one that was locked.
func (c *Claim) Read() (*prml.Manifest, error) {
	m, err := prml.Parse(c.Manifest, prml.JSON)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the claim's manifest: %w", err)
	case m.Hash() != c.Lock || strings.ToLower(m.ClaimID) != c.ID:
		return nil, errors.New("the claim's manifest does not have its lock and claim_id")
	}
	return m, nil
}

func (c *Claim) check() error {
	if len(c.Manifest) > MaxManifestSize {
		return fmt.Errorf("the manifest has %d bytes as JSON, over the limit of %d: name long material by its hash", len(c.Manifest), MaxManifestSize)
	}
	_, err := c.Read()
	return err
}

// A Registration publishes a claim before its run. It belongs to no round.
type Registration struct {
	Claim `msgpack:",inline"`
}

// Kind implements Entry.
func (*Registration) Kind() chain.Kind  { return KindRegistration }
func (*Registration) refs() []chain.CID { return nil }

// Claim returns the claim that a Registration or a Request makes, or nil.
func (a *Action) Claim() *Claim {
	switch body := a.Body.(type) {
	case *Registration:
		return &body.Claim
	case *Request:
		return body.Claim
	}
	return nil
}

// registrationOf returns the Registration that a request carries. Holding it
// whole shows that it was signed first, and keeps a proof to one round.
func (n *Rules) registrationOf(h chain.Header, request *Request) (*Action, error) {
	a, err := n.enclosed(request.Registration, KindRegistration)
	switch {
	case a == nil:
		return nil, err
	case request.Claim == nil || a.Body.(*Registration).Lock != request.Claim.Lock:
		return nil, errors.New("its registration is of another claim")
	case a.Author != h.Author || a.Seq >= h.Seq:
		return nil, errors.New("its registration is not earlier on the researcher's chain")
	}
	return a, nil
}
