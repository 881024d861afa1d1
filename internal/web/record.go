package web

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
)

const (
	// A finished round can still gain warrants and related rounds, so its audit
	// is kept only long enough to bear a crowd.
	auditLife  = 30 * time.Second
	auditsKept = 32
)

// audited is what the proof of a round shows. Pages draw on nothing else, and a
// proof holds no verdict before its reveal, so neither can they.
type audited struct {
	*audit.Report
	Phase    harmony.Phase
	Timeline timeline
	Plot     *plot
	Backing  backing
	Medal    medal
	// Own is this node's part, which only its owner is shown.
	Own ownPart
}

type ownPart struct {
	Standing                     harmony.Standing
	Convenes, Requested          bool
	MayJoin, MaySeal, MayAbstain bool
	FreeSeats                    int
}

func (s *Site) audit(ctx context.Context, target chain.CID) (*audited, error) {
	if a, ok := s.audits.get(target); ok {
		return a, nil
	}
	proof, err := s.node.Proof(ctx, target)
	if err != nil {
		return nil, err
	}
	at := now()
	verified, err := harmony.Verify(proof, at)
	if err != nil {
		return nil, err
	}
	a := newAudited(verified, s.node.Agent(), at)
	// The researcher's run opens a moment after the record is made.
	if a.Status == audit.Complete && (a.Run == nil || a.Run.Bundled != nil) {
		s.audits.keep(target, a)
	}
	return a, nil
}

func newAudited(v *harmony.Verified, me chain.Agent, at chain.Time) *audited {
	r := audit.Of(v, at)
	r.Proof = nil // which may be megabytes
	for _, verdicts := range [][]audit.Verdict{r.Verdicts, r.Uncounted} {
		slices.SortStableFunc(verdicts, func(a, b audit.Verdict) int { return cmp.Compare(a.Seat, b.Seat) })
	}
	return &audited{
		Report: r, Phase: v.Round.Phase(at), Timeline: newTimeline(v.Round, r, at), Plot: newPlot(r),
		Backing: backingOf(r), Medal: medalOf(r), Own: partOf(v.Round, me, at),
	}
}

func partOf(round *harmony.Round, me chain.Agent, at chain.Time) ownPart {
	standing := round.Standing(me)
	_, barred := round.Join(me, at)
	_, bound := round.Abstain(me, "")
	return ownPart{
		Standing: standing, Convenes: round.Convener() == me, Requested: round.Request().Author == me, FreeSeats: round.FreeSeats(),
		// A proof does not know the node's credentials, so the node is left to judge those.
		MayJoin:    standing == harmony.Outside && (barred == nil || errors.Is(barred, harmony.ErrNoCredential)),
		MaySeal:    standing == harmony.Seated && barred == nil,
		MayAbstain: bound == nil || standing == harmony.Outside && slices.Contains(round.Terms().Panel, me),
	}
}

// A backing says who vouches for a record's validators.
type backing struct {
	// Vouched counts the validators with a sound credential from one of Issuers,
	// who are neither the researcher nor validators.
	Vouched      int
	Issuers      []chain.Agent
	Institutions []string
}

func backingOf(r *audit.Report) (b backing) {
	for _, v := range r.Verdicts {
		if c := v.Credential; c != nil && c.Issuer != r.Researcher && !slices.Contains(r.Participants, c.Issuer) && !slices.Contains(b.Issuers, c.Issuer) {
			b.Issuers = append(b.Issuers, c.Issuer)
		}
	}
	// Only a reader can trust an issuer, so the report itself is left as it is.
	trial := *r
	trial.Verdicts = slices.Clone(r.Verdicts)
	trial.Trust(b.Issuers)
	for _, v := range trial.Verdicts {
		if *v.Vouched {
			b.Vouched, b.Institutions = b.Vouched+1, append(b.Institutions, v.Credential.Institution)
		}
	}
	if b.Vouched == len(r.Verdicts) && !trial.Vouched {
		return backing{} // two of them are one person
	}
	slices.Sort(b.Institutions)
	b.Institutions = slices.Compact(b.Institutions)
	return b
}

// Headline is the round's answer in a few words.
func (a *audited) Headline() string {
	switch {
	case a.Record != nil && a.Doubt != nil:
		return "Not to be relied on"
	case a.Record != nil:
		return words(a.Outcome)
	}
	return phaseWords[a.Phase]
}

var phaseWords = map[harmony.Phase]string{
	harmony.PhaseSeating:    "Seeking validators",
	harmony.PhaseCommitting: "Being validated",
	harmony.PhaseClosing:    "Closing",
	harmony.PhaseRevealing:  "Revealing",
	harmony.PhaseLapsed:     "Lapsed",
}

// Tone names the colour and the glyph of the answer.
func (a *audited) Tone() string {
	switch {
	case a.Record != nil && a.Doubt != nil:
		return "doubt"
	case a.Record != nil:
		return string(a.Outcome)
	case a.Phase == harmony.PhaseLapsed:
		return "lapsed"
	}
	return "open"
}

// Kin returns the other rounds that are for the same work, or those that are not.
func (a *audited) Kin(sameWork bool) []audit.OtherRound {
	return slices.DeleteFunc(slices.Clone(a.Others), func(other audit.OtherRound) bool { return other.SameWork() != sameWork })
}

// A shownVerdict is a verdict with how it compares.
type shownVerdict struct {
	audit.Verdict
	Compared []string
}

// Show prepares a verdict for its template.
func (a *audited) Show(v audit.Verdict) shownVerdict { return shownVerdict{v, a.Compared(v)} }

type recordPage struct {
	*audited
	// Target is the record, or else the request.
	Target chain.CID
	// Server is this one's URL, as the reader reached it.
	Server string
	// Local says that nobody else can reach that URL.
	Local bool
	Owner bool
}

func (s *Site) record(r *http.Request) (page, error) {
	hash := strings.TrimSpace(r.FormValue("hash"))
	if _, err := chain.ParseHash(hash); err == nil {
		return s.search(r, hash)
	}
	a, err := s.auditOf(r, hash)
	if err != nil {
		return page{}, err
	}
	data := recordPage{audited: a, Target: *cmp.Or(a.Record, &a.Request), Owner: ownerOf(r) != nil}
	data.Server, data.Local = serverOf(r)
	p := page{Template: "record.html", Title: a.Headline() + ": " + subject(*a.Terms), Data: data}
	if !a.Phase.Ended() {
		p.Live = "events?hash=" + a.Request.String()
	}
	return p, nil
}

func (s *Site) auditOf(r *http.Request, hash string) (*audited, error) {
	target, err := api.ParseTarget(hash)
	if err != nil {
		return nil, err
	}
	ctx, cancel := patiently(r)
	defer cancel()
	return s.audit(ctx, target)
}

func serverOf(r *http.Request) (server string, local bool) {
	u := url.URL{Scheme: "http", Host: r.Host}
	if r.Header.Get("X-Forwarded-Proto") == "https" {
		u.Scheme = "https"
	}
	addr, _ := netip.ParseAddr(u.Hostname())
	return u.String(), addr.IsLoopback() || u.Hostname() == "localhost"
}
