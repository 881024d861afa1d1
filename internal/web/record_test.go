package web

import (
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

// TestARecordPageShowsWhatIsUnusual reaches the parts of the page that an honest,
// punctual round leaves out.
func TestARecordPageShowsWhatIsUnusual(t *testing.T) {
	const yes, no = harmony.Reproduced, harmony.FailedToReproduce
	for name, c := range map[string]struct {
		// play also returns what is related to the round.
		play func() (*roundtest.Script, []*harmony.Action)
		says []string
	}{
		"escrow": {func() (*roundtest.Script, []*harmony.Action) {
			s, _ := roundtest.Play(t, roundtest.Options{Network: roundtest.TimeLocked()}, yes, yes, "")
			s.Pulse()
			return s, nil
		}, []string{"3 of 3 seats", "opened from its escrow"}},
		"partial": {func() (*roundtest.Script, []*harmony.Action) {
			s, _ := roundtest.Play(t, roundtest.Options{}, yes, yes, "")
			s.Offer("late")
			return s, nil
		}, []string{"The record is partial", "1 offer got no seat"}},
		"too few": {func() (*roundtest.Script, []*harmony.Action) {
			s, _ := roundtest.Play(t, roundtest.Options{}, yes, no, "")
			return s, nil
		}, []string{"Lapsed", "too few to give a record", "Failed to reproduce"}},
		"two panels": {func() (*roundtest.Script, []*harmony.Action) {
			s, _ := roundtest.Play(t, roundtest.Options{}, yes)
			roundtest.Finish([]*roundtest.Validator{s.Seat("rival", 0)}, no)
			return s, nil
		}, []string{"Not to be relied on", "seated twice", "Records of other panels"}},
		"revoked": {func() (*roundtest.Script, []*harmony.Action) {
			s := roundtest.New(t, 1, roundtest.Options{Terms: func(r *harmony.Request) {
				r.Relayed, r.Institution = true, "Here"
				r.Panel, r.Issuers = []chain.Agent{roundtest.Key("v0").Agent()}, []chain.Agent{roundtest.Key("journal").Agent()}
			}})
			credential := s.Vouch("v0", "<b>There")
			roundtest.Finish([]*roundtest.Validator{s.Offer("v0")}, yes)
			return s, []*harmony.Action{s.Declare("journal", &harmony.Revocation{Credential: credential.Bytes, Reason: "<b>stolen"})}
		}, []string{"Revoked on", "&lt;b&gt;stolen", "&lt;b&gt;There", "Nobody independent vouches", "Relayed for a stranger", "Named validators", "Accepted issuers"}},
		"contradicted": {func() (*roundtest.Script, []*harmony.Action) {
			s := roundtest.Bound(t, 1, roundtest.Options{})
			v := s.Seat("v0", 0).CommitRun(yes, 0.5, "other")
			v.Close(v).Reveal(v)
			return s, []*harmony.Action{s.Declare("researcher", &harmony.Registration{Claim: *roundtest.Claim(t, 0.6)})}
		}, []string{"Not to be relied on", "its value misses the bar", "Still sealed", "Registered before the request", "Another bar"}},
	} {
		s, related := c.play()
		var page strings.Builder
		if err := templates().ExecuteTemplate(&page, "record.html", recordPage{audited: auditedScript(t, s, related...)}); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		for _, phrase := range c.says {
			if !strings.Contains(page.String(), phrase) {
				t.Errorf("%s: the page does not say %q", name, phrase)
			}
		}
	}
}
