package audit

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"example.org/valid/bundle"
	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/prml"
)

// A Claim is the round's PRML layer. Its manifest matches its lock, or the
// request would be invalid.
type Claim struct {
	ID   string     `json:"claim_id"`
	Lock chain.Hash `json:"lock"`
	Bar  string     `json:"bar"`
	// Amends is the lock of the manifest that this one replaced.
	Amends string `json:"amends,omitempty"`
	// Registration is the action that published the lock before the request.
	Registration *chain.CID  `json:"registration"`
	Registered   *chain.Time `json:"registered,omitempty"`

	// OtherLocks are the other bars that the researcher registered under its ID.
	OtherLocks []OtherLock `json:"other_locks,omitempty"`

	Manifest *prml.Manifest `json:"-"`
}

// A Bundled is one party's run, with its attestation bundle.
type Bundled struct {
	harmony.Run
	// Bundle is the whole of it, unless it was too long to travel with the round.
	Bundle json.RawMessage `json:"bundle,omitempty"`

	// parsed is nil if no bundle came, or if what came is none.
	came   bool
	parsed *bundle.Bundle
}

// A ResearcherRun is the bundle that the request is bound to.
type ResearcherRun struct {
	// WasSealed says that the request hid the bundle from the validators.
	WasSealed bool `json:"was_sealed"`
	// Bundled is nil until the researcher opens it.
	*Bundled
	PassesBar *bool `json:"passes_bar,omitempty"`
	// Contradictions are where the run's own evidence is at odds.
	Contradictions []string `json:"contradictions,omitempty"`
}

// A Comparison sets a verdict's numbers against the claim and the researcher's
// run. What cannot be compared is nil.
type Comparison struct {
	PassesBar *bool `json:"passes_bar,omitempty"`
	SameRoot  *bool `json:"same_outputs_root,omitempty"`
	SameModel *bool `json:"same_model,omitempty"`
	// Contradictions are where the verdict is at odds with its own numbers.
	Contradictions []string `json:"contradictions,omitempty"`
}

func newClaim(request *harmony.Action) *Claim {
	claim := request.Claim()
	if claim == nil {
		return nil
	}
	manifest, _ := claim.Read() // which passed when the request was read
	c := &Claim{ID: claim.ID, Lock: claim.Lock, Bar: manifest.Bar(), Amends: manifest.PriorHash, Manifest: manifest}
	if registration := request.Enclosed; registration != nil {
		c.Registration, c.Registered = &registration.CID, &registration.Time
	}
	return c
}

// passes returns nil if there is no claim or no value.
func (c *Claim) passes(value *float64) *bool {
	if c == nil || value == nil {
		return nil
	}
	passes, _ := c.Manifest.Passes(*value) // a signed value is finite
	return &passes
}

// runOf sums up a bundle under the claim, which may be nil.
func (c *Claim) runOf(b *bundle.Bundle) (*harmony.Run, error) {
	if c == nil {
		return harmony.NewRun(b, nil)
	}
	return harmony.NewRunUnder(b, c.Lock, c.Manifest.Metric)
}

func newBundled(run *harmony.Run, canonical []byte) *Bundled {
	if run == nil {
		return nil
	}
	b := &Bundled{Run: *run, came: len(canonical) > 0}
	if parsed, err := bundle.Parse(canonical); err == nil {
		b.parsed, b.Bundle = parsed, parsed.Canonical()
	}
	return b
}

// misstatements says so if a run's figures are not those of the bundle that came with it.
func (b *Bundled) misstatements(claim *Claim) []string {
	if b.came && (b.parsed == nil || !b.sumsUp(b.parsed, claim)) {
		return []string{"its bundle does not hold the figures stated for it"}
	}
	return nil
}

// sumsUp reports whether the run's figures are those of the bundle.
func (b *Bundled) sumsUp(whole *bundle.Bundle, claim *Claim) bool {
	actual, err := claim.runOf(whole)
	return err == nil && reflect.DeepEqual(actual, &b.Run)
}

func (r *Report) describeRun(round *harmony.Round) {
	if r.Terms.Run == nil && r.Terms.SealedRun.IsZero() {
		return
	}
	run := &ResearcherRun{WasSealed: r.Terms.Run == nil, Bundled: newBundled(round.ResearcherRun())}
	if r.Run = run; run.Bundled == nil {
		return
	}
	run.PassesBar, run.Contradictions = r.Claim.passes(run.Value), run.misstatements(r.Claim)
	if run.parsed == nil || r.Claim == nil || r.Claim.Registered == nil {
		return
	}
	made, err := time.Parse(time.RFC3339, run.parsed.GeneratedAt)
	if err == nil && made.Add(r.Network.Skew.Duration()).Before(r.Claim.Registered.UTC()) {
		run.Contradictions = append(run.Contradictions, fmt.Sprintf("it is dated %s, before the claim was registered", chain.At(made)))
	}
}

func (r *Report) compare(v *Verdict) {
	v.PassesBar = r.Claim.passes(v.Observed)
	if v.Run != nil && v.Observed == nil {
		v.PassesBar = r.Claim.passes(v.Run.Value)
	}
	switch {
	case v.PassesBar == nil:
	case v.Outcome == harmony.Reproduced && !*v.PassesBar:
		v.Contradictions = append(v.Contradictions, "it says Reproduced, and its value misses the bar")
	case v.Outcome == harmony.FailedToReproduce && *v.PassesBar:
		v.Contradictions = append(v.Contradictions, "it says FailedToReproduce, and its value clears the bar")
	}
	if !v.ModelHash.IsZero() && !r.Terms.ModelHash.IsZero() {
		v.SameModel = new(v.ModelHash == r.Terms.ModelHash)
	}
	if v.Run == nil {
		return
	}
	if r.Claim != nil && v.Observed != nil && !v.Run.Shows(*v.Observed) {
		v.Contradictions = append(v.Contradictions, "its observed value is not the one in its bundle")
	}
	v.Contradictions = append(v.Contradictions, v.Run.misstatements(r.Claim)...)
	if r.Run != nil && r.Run.Bundled != nil && sameTree(v.Run.Format, r.Run.Format) {
		v.SameRoot = new(v.Run.Root == r.Run.Root && v.Run.Completed == r.Run.Completed)
	}
}

// sameTree reports whether two bundle formats give the same samples one root.
func sameTree(a, b string) bool {
	majorA, _, _ := strings.Cut(a, ".")
	majorB, _, _ := strings.Cut(b, ".")
	return majorA == majorB
}

// CheckClaim fails unless m is the round's manifest, or that with a link added.
func (r *Report) CheckClaim(m *prml.Manifest) error {
	if r.Claim == nil {
		return fault.Unavailable.Errorf("this round was bound to no PRML claim, so it says nothing of the manifest")
	}
	if err := m.Links(r.Claim.Manifest); err != nil {
		return fault.Tampered.Errorf("the manifest is not the claim that was validated, whose lock is %s: %w", r.Claim.Lock, err)
	}
	return nil
}

// OwnerOf returns the researcher or validator whose bundle b is. It fails if they
// stated other figures for it, which nobody else can tell if b did not travel.
func (r *Report) OwnerOf(b *bundle.Bundle) (chain.Agent, error) {
	hash := chain.Hash(b.Hash())
	owned := func(owner chain.Agent, stated *Bundled) (chain.Agent, error) {
		if !stated.sumsUp(b, r.Claim) {
			return chain.Agent{}, fault.Tampered.Errorf("%s named this bundle, and stated figures for it that it does not hold", owner)
		}
		return owner, nil
	}
	open := r.Run != nil && r.Run.Bundled != nil
	if open && r.Run.BundleHash == hash {
		return owned(r.Researcher, r.Run.Bundled)
	}
	for _, v := range slices.Concat(r.Verdicts, r.Uncounted) {
		if v.Run != nil && v.Run.BundleHash == hash {
			return owned(v.Validator, v.Run)
		}
	}
	var differs string
	switch {
	case r.Run == nil:
		return chain.Agent{}, fault.Unavailable.Errorf("the request was bound to no bundle, and this is no validator's")
	case !open:
		return chain.Agent{}, fault.Unavailable.Errorf("the researcher's bundle is still sealed on this evidence, and this is no validator's")
	case r.Run.Root != b.Root:
		differs = "its samples differ"
	case r.Run.ClaimHash != b.ClaimHash():
		differs = "it has the same samples, but other metrics, names, counts or lock"
	default:
		differs = "it has the same results, but another date or provenance, as a rerun would"
	}
	return chain.Agent{}, fault.Tampered.Errorf("the bundle is no validator's, and not the researcher's, whose hash is %s: %s", r.Run.BundleHash, differs)
}
