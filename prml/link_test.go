package prml

import (
	"crypto/sha256"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"
)

const recordURI = "https://node.example/record?hash=1"

func link(t tester, m *Manifest, at time.Time) *Manifest {
	t.Helper()
	linked, err := m.Link(recordURI, at)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return linked
}

func TestLinkOrdersAfterItsPrior(t *testing.T) {
	now := time.Date(2027, 1, 2, 13, 0, 0, 5, time.FixedZone("", 3600))
	for created, want := range map[string]string{
		"2027-01-02T09:30:00Z":         "2027-01-02T12:00:00Z",
		"2027-01-02T12:00:00Z":         "2027-01-02T12:00:01Z",
		"2027-01-02t09:30:00.75-08:00": "2027-01-02T17:30:01Z",
		"2027-13-08T00:00:00z":         "2028-01-08T00:00:01Z",
	} {
		if got := link(t, parse(t, edited("2027-01-02T09:30:00Z", created), YAML), now).CreatedAt; got != want {
			t.Errorf("after %s comes %s, want %s", created, got, want)
		}
	}
}

func TestLinkMovesATopLevelLink(t *testing.T) {
	original := parse(t, claim+"attestation_uri: old\n", YAML)
	linked := link(t, original, time.Time{})
	if original.AttestationURI() != "old" || linked.TopLevelLink() || linked.AttestationURI() != recordURI || linked.Links(original) != nil {
		t.Errorf("%s", linked.JSON())
	}
}

func TestLinkRefuses(t *testing.T) {
	for _, c := range [][2]string{
		{claim, ""}, {claim, "a\nb"}, {claim, "\xff"}, {edited("2027", "٢٠٢٧"), recordURI}, {claim + "metric_args: {attestation_uri: [1]}", recordURI},
	} {
		if _, err := parse(t, c[0], YAML).Link(c[1], time.Time{}); err == nil {
			t.Errorf("linked %q", c)
		}
	}
}

func TestLinks(t *testing.T) {
	original := parse(t, claim, YAML)
	amends := "prior_hash: '" + original.HexHash() + "'\n"
	const top, portable = "attestation_uri: u\n", "metric_args: {attestation_uri: u}\n"
	for _, c := range []struct {
		source string
		moved  []string
	}{
		{claim, nil},
		{claim + top, nil},
		{claim + top + amends, nil},
		{claim + portable + amends, nil},
		{edited("09:30", "09:31") + top + amends, nil},
		{edited("09:30", "09:31") + top, []string{"created_at"}},
		{edited("09:30", "09:29") + portable + amends, []string{"created_at"}},
		{edited(":00Z", ":00+01:00") + top + amends, []string{"created_at"}},
		{claim + amends, []string{"prior_hash"}},
		{claim + portable, []string{"metric_args.attestation_uri"}},
		{claim + top + "prior_hash: " + digest, []string{"prior_hash"}},
		{claim + top + amends + "metric_args: {}", []string{"metric_args"}},
		{claim + amends + "metric_args: {attestation_uri: u, tolerance: 1}", []string{"metric_args.tolerance"}},
		{edited("0.9", "0.8", "digits", "other") + portable + amends, []string{"dataset.id", `threshold was 0.9 and is 0.8`}},
	} {
		err := parse(t, c.source, YAML).Links(original)
		if (err == nil) != (c.moved == nil) || err != nil && (strings.Count(err.Error(), " was ") != len(c.moved) ||
			slices.ContainsFunc(c.moved, func(field string) bool { return !strings.Contains(err.Error(), field) })) {
			t.Errorf("got %v, want %q for\n%s", err, c.moved, c.source)
		}
	}
	if err := parse(t, claim+"attestation_uri: other", YAML).Links(parse(t, claim+top, YAML)); err == nil {
		t.Error("a link is replaced with no amendment")
	}
}

func TestChain(t *testing.T) {
	first := parse(t, claim, YAML)
	sameSecond := parse(t, edited("0.9", "0.8")+"prior_hash: "+strings.ToUpper(first.HexHash()), YAML)
	last := link(t, sameSecond, time.Time{})

	chain, err := NewChain(last, sameSecond, first)
	if err != nil || !slices.Equal(chain, Chain{first, sameSecond, last}) || chain.Check() != nil {
		t.Fatalf("%v, %v", err, chain.Check())
	}
	if chain.Hash() != sha256.Sum256(slices.Concat(first.Canonical(), sameSecond.Canonical(), last.Canonical())) {
		t.Error("wrong chain hash")
	}

	for name, c := range map[string]struct {
		members []*Manifest
		want    error
	}{
		"no first":  {[]*Manifest{sameSecond, last}, ErrIncomplete},
		"no middle": {[]*Manifest{first, last}, ErrBroken},
		"fork":      {[]*Manifest{first, sameSecond, link(t, first, time.Time{})}, ErrBroken},
		"backdated": {[]*Manifest{first, parse(t, edited("09:30", "09:00")+"prior_hash: "+first.HexHash(), YAML)}, ErrBroken},
	} {
		if chain, err := NewChain(c.members...); err != nil || !errors.Is(chain.Check(), c.want) {
			t.Errorf("%s: %v, %v", name, err, chain.Check())
		}
	}
	if _, err := NewChain(first, parse(t, claim, YAML)); err == nil {
		t.Error("a manifest counts twice")
	}
}

func TestClearingPriorHashDoesNotCompleteAChain(t *testing.T) {
	amendment := link(t, parse(t, claim, YAML), time.Time{})
	amendment.PriorHash = ""
	if err := (Chain{amendment}).Check(); !errors.Is(err, ErrIncomplete) {
		t.Errorf("got %v", err)
	}
}
