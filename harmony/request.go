package harmony

import (
	"errors"
	"fmt"
	"slices"

	"example.org/valid/chain"
)

// MaxValidators is the most seats that a round can have.
const MaxValidators = 64

const (
	maxURLSize    = 2048
	maxNameSize   = 256
	maxReasonSize = 1024
)

// A Request asks for a deposit to be validated, and fixes the round's terms.
type Request struct {
	DataHash   chain.Hash `json:"data_hash"  msgpack:"data_hash"`
	URL        string     `json:"url"        msgpack:"url"`
	Validators int        `json:"validators" msgpack:"validators"`
	Tier       Tier       `json:"tier"       msgpack:"tier"`
	Discipline Discipline `json:"discipline" msgpack:"discipline"`
	// Field names the discipline when it is Other.
	Field       string     `json:"field,omitempty"       msgpack:"field,omitempty"`
	Institution string     `json:"institution,omitempty" msgpack:"institution,omitempty"`
	CommitBy    chain.Time `json:"commit_by"             msgpack:"commit_by"`
	RevealBy    chain.Time `json:"reveal_by"             msgpack:"reveal_by"`
	// Convener seats validators in the researcher's place.
	Convener chain.Agent `json:"convener,omitzero" msgpack:"convener,omitempty"`
	// Panel reserves seat i for Panel[i].
	Panel []chain.Agent `json:"panel,omitempty" msgpack:"panel,omitempty"`
	// Issuers, if any, are those whose Credential a validator needs.
	Issuers []chain.Agent `json:"issuers,omitempty" msgpack:"issuers,omitempty"`
	// Relayed marks a request that its author signed for an anonymous caller.
	Relayed bool `json:"relayed,omitempty" msgpack:"relayed,omitempty"`

	Claim *Claim `json:"claim,omitempty" msgpack:"claim,omitempty"`
	// Registration is the signed action that published Claim earlier.
	Registration []byte     `json:"-"                   msgpack:"registration,omitempty"`
	ModelHash    chain.Hash `json:"model_hash,omitzero" msgpack:"model_hash,omitempty"`
	// BundleFormat is the version to build bundles in, for their roots to compare.
	BundleFormat string `json:"bundle_format,omitempty" msgpack:"bundle_format,omitempty"`
	// The researcher's run is either sealed, or open with its Bundle.
	SealedRun chain.Hash `json:"sealed_run,omitzero" msgpack:"sealed_run,omitempty"`
	Run       *Run       `json:"run,omitempty"       msgpack:"run,omitempty"`
	Bundle    []byte     `json:"-"                   msgpack:"bundle,omitempty"`
}

// Kind implements Entry.
func (*Request) Kind() chain.Kind  { return KindRequest }
func (*Request) refs() []chain.CID { return nil }

func (e *Request) check() error {
	switch {
	case e.DataHash.IsZero():
		return inField("data_hash", errors.New("the data hash is all zeros"))
	case e.URL == "":
		return inField("url", errors.New("the URL is empty"))
	case e.Validators < 1 || e.Validators > MaxValidators:
		return inField("validators", fmt.Errorf("a round takes 1 to %d validators, not %d", MaxValidators, e.Validators))
	case len(e.Panel) > e.Validators:
		return inField("panel", fmt.Errorf("the panel names %d validators for %d seats", len(e.Panel), e.Validators))
	case e.Field != "" && e.Discipline != OtherDiscipline:
		return inField("field", errors.New("only the discipline Other takes a text"))
	case !e.CommitBy.InRange() || !e.RevealBy.InRange():
		return errors.New("a deadline is out of range")
	case len(e.Issuers) > MaxIssuers:
		return inField("issuers", fmt.Errorf("a request accepts at most %d issuers", MaxIssuers))
	case len(e.Issuers) > 0 && institutionKey(e.Institution) == "":
		return inField("institution", errors.New("a request that names issuers needs the researcher's institution, so that validators come from others"))
	case e.Run != nil && !e.SealedRun.IsZero():
		return errors.New("the researcher's run is both open and sealed")
	}
	if e.Claim != nil {
		if err := e.Claim.check(); err != nil {
			return err
		}
	}
	for i, named := range e.Panel {
		if named.IsZero() || slices.Contains(e.Panel[:i], named) {
			return inField("panel", fmt.Errorf("the panel names %s twice, and no key holds two seats", named))
		}
	}
	return errors.Join(
		checkWord("tier", e.Tier, tiers),
		checkWord("discipline", e.Discipline, Disciplines()),
		inField("url", checkLine("the URL", e.URL, maxURLSize)),
		inField("field", checkLine("the discipline's text", e.Field, maxNameSize)),
		inField("institution", checkLine("the institution", e.Institution, maxNameSize)),
		checkLine("the bundle's format", e.BundleFormat, maxFormatSize),
		e.Run.checkBeside(e.Bundle),
	)
}

// checkSigned applies the rules that also need the request's author, date and
// network.
func (e *Request) checkSigned(h chain.Header, n Network) error {
	gap := n.Grace.Duration() + 2*n.Skew.Duration()
	switch {
	case e.CommitBy <= h.Time:
		return inField("commit_by", fmt.Errorf("commit_by (%s) has already passed: give a later one", e.CommitBy))
	case e.RevealBy <= e.CommitBy.Add(gap):
		return inField("reveal_by", fmt.Errorf("reveal_by (%s) must be more than %s after commit_by (%s) on this network", e.RevealBy, gap, e.CommitBy))
	case slices.Contains(e.Panel, h.Author), slices.Contains(e.Panel, e.Convener):
		return inField("panel", errors.New("the panel names the researcher or the convener, who may hold no seat"))
	}
	return nil
}
