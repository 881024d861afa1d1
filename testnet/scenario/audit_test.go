package scenario

import (
	"errors"
	"io"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/testnet"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// The audit is what every scenario's verdict rests on, so it must be able to fail.
func TestAuditNoticesWhatDiffersFromTheAcknowledged(t *testing.T) {
	cluster := testnet.NewCluster(t.TempDir())
	t.Cleanup(func() { must(t, cluster.Close()) })
	must(t, cluster.Grow(t.Context(), 3))
	env, members := Env{Progress: io.Discard}, membersOf(cluster.Nodes...)
	rounds, err := load{members: members, seats: 2, inFlight: 2, random: env.random(0)}.play(t.Context(), 2)
	must(t, errors.Join(err, auditAll(t.Context(), env, members, rounds, new(Figures))))

	for name, c := range map[string]struct {
		change func(*round, *seat)
		want   string
	}{
		"a lost offer":      {func(_ *round, s *seat) { s.joined = 1 }, "acknowledged one " + string(harmony.KindOffer)},
		"a lost commitment": {func(_ *round, s *seat) { s.committed.Commitment = chain.CID{1} }, "acknowledged one " + string(harmony.KindCommitment)},
		"a lost request":    {func(r *round, s *seat) { r.researcher = s.validator }, "acknowledged one " + string(harmony.KindRequest)},
		"a changed verdict": {func(_ *round, s *seat) { s.outcome = "Other" }, "the record lacks"},
		"another record":    {func(r *round, _ *seat) { r.record = rounds[1].record }, "the record lacks"},
	} {
		r, s := *rounds[0], *rounds[0].seats[0]
		r.seats = []*seat{&s}
		c.change(&r, &s)
		if err := auditAll(t.Context(), env, members, []*round{&r}, new(Figures)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want an error with %q", name, err, c.want)
		}
	}
}
