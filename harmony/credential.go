package harmony

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"example.org/valid/chain"
)

// MaxIssuers is the most issuers that a request can accept.
const MaxIssuers = 32

// ErrNoCredential means that a round takes only validators that an issuer
// vouches for, and that this one is not among them.
var ErrNoCredential = errors.New("the request asks for a credential")

// A HolderKind says what is behind a key.
type HolderKind string

// The kinds of holder.
const (
	Person      HolderKind = "person"
	Institution HolderKind = "institution"
	Automated   HolderKind = "automated"
)

var holderKinds = []HolderKind{Person, Institution, Automated}

// HolderKinds lists every kind of a credential's holder.
func HolderKinds() []HolderKind { return slices.Clone(holderKinds) }

// ParseHolderKind reads a kind in any case.
func ParseHolderKind(s string) (HolderKind, error) { return parseWord("kind", s, holderKinds) }

// A Credential is its author's word on who holds a key. Any key may issue one:
// a request or an auditor says whose word it takes.
type Credential struct {
	Subject     chain.Agent `json:"subject"         msgpack:"subject"`
	Name        string      `json:"name,omitempty"  msgpack:"name,omitempty"`
	Institution string      `json:"institution"     msgpack:"institution"`
	Holder      HolderKind  `json:"kind"            msgpack:"kind"`
	ORCID       string      `json:"orcid,omitempty" msgpack:"orcid,omitempty"`
	Expires     chain.Time  `json:"expires"         msgpack:"expires"`
}

// Kind implements Entry.
func (*Credential) Kind() chain.Kind  { return KindCredential }
func (*Credential) refs() []chain.CID { return nil }

func (e *Credential) check() error {
	switch {
	case e.Subject.IsZero() || !e.Expires.InRange():
		return errors.New("it needs a subject and an expiry")
	case institutionKey(e.Institution) == "":
		return errors.New("it needs an institution")
	case e.ORCID != "" && !isORCID(e.ORCID):
		return errNotORCID
	}
	return errors.Join(
		checkWord("kind", e.Holder, holderKinds),
		inField("name", checkLine("the name", e.Name, maxNameSize)),
		inField("institution", checkLine("the institution", e.Institution, maxNameSize)),
	)
}

// SamePerson reports whether two credentials have one ORCID.
func (e *Credential) SamePerson(other *Credential) bool {
	return e.ORCID != "" && e.ORCID == other.ORCID
}

// Clashes reports whether two credentials are too close to sit on one panel.
func (e *Credential) Clashes(other *Credential) bool {
	return e.SamePerson(other) || institutionKey(e.Institution) == institutionKey(other.Institution)
}

// institutionKey keeps a name's letters and digits, so that case, spacing,
// accents and punctuation cannot make one institution two.
func institutionKey(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return r
		}
		return -1
	}, cases.Fold().String(norm.NFKD.String(name)))
}

var errNotORCID = errors.New("an ORCID looks like 0000-0002-1825-0097, and its last character checks the rest")

// ParseORCID reads an ORCID, bare or as its URL, with or without hyphens.
func ParseORCID(s string) (string, error) {
	digits := separators.Replace(strings.ToUpper(s[strings.LastIndex(s, "/")+1:]))
	if len(digits) != 16 {
		return "", errNotORCID
	}
	// The check is ISO 7064's MOD 11-2.
	sum := 0
	for _, digit := range digits[:15] {
		if digit < '0' || digit > '9' {
			return "", errNotORCID
		}
		sum = (sum + int(digit-'0')) * 2
	}
	if digits[15] != "0123456789X"[(12-sum%11)%11] {
		return "", errNotORCID
	}
	return digits[:4] + "-" + digits[4:8] + "-" + digits[8:12] + "-" + digits[12:], nil
}

func isORCID(s string) bool {
	parsed, _ := ParseORCID(s)
	return parsed == s
}

// A Revocation takes back its author's Credential, which it carries whole so
// that nobody else can file one.
type Revocation struct {
	Credential []byte `msgpack:"credential,omitempty"`
	Reason     string `msgpack:"reason,omitempty"`
}

// Kind implements Entry.
func (*Revocation) Kind() chain.Kind  { return KindRevocation }
func (*Revocation) refs() []chain.CID { return nil }
func (e *Revocation) check() error    { return checkReason(e.Reason) }

// Credential returns the credential that the action is or carries, or nil.
func (a *Action) Credential() *Credential {
	if a.Enclosed != nil {
		a = a.Enclosed
	}
	credential, _ := a.Body.(*Credential)
	return credential
}

// admits says why the round does not take an Offer with this credential, which
// may be nil, at this time.
func (r *Round) admits(credential *Action, at chain.Time) error {
	switch {
	case len(r.terms.Issuers) == 0:
		return nil
	case credential == nil || !slices.Contains(r.terms.Issuers, credential.Author):
		return fmt.Errorf("%w from one of %v", ErrNoCredential, r.terms.Issuers)
	case !r.InForce(credential.Credential(), at):
		return fmt.Errorf("%w, and this one expired at %s", ErrNoCredential, credential.Credential().Expires)
	case institutionKey(credential.Credential().Institution) == institutionKey(r.terms.Institution):
		return fmt.Errorf("%w from outside the researcher's institution", ErrNoCredential)
	}
	return nil
}

// InForce reports whether a credential had not expired at a time in the round.
// Dating an Offer before the request gains nothing.
func (r *Round) InForce(c *Credential, at chain.Time) bool {
	return max(at, r.request.Time) < c.Expires
}

// clashes reports whether, in a round that asks for credentials, one that it
// admits clashes with a seat holder's.
func (r *Round) clashes(c *Credential) bool {
	return len(r.terms.Issuers) > 0 && slices.ContainsFunc(r.holders(), func(grant *evidence) bool {
		return grant != nil && grant.offer.Credential().Clashes(c)
	})
}

// choose returns the first of credentials that suits the round. Without issuers,
// none need.
func (r *Round) choose(credentials []*Action, now chain.Time) (*Action, error) {
	err := r.admits(nil, now)
	for _, c := range credentials {
		why := r.admits(c, now)
		if why == nil && r.InForce(c.Credential(), now) {
			return c, nil
		}
		if slices.Contains(r.terms.Issuers, c.Author) {
			err = why
		}
	}
	return nil, err
}
