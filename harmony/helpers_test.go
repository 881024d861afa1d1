package harmony_test

import (
	"slices"
	"strings"
	"testing"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/roundtest"
)

const (
	R = harmony.Reproduced
	P = harmony.PartiallyReproduced
	U = harmony.UnableToAssess
	F = harmony.FailedToReproduce
	// silent commits and closes, and never reveals.
	silent = harmony.Outcome("")

	// In a script, early is between commit_by and reveal_by, and late is after both.
	early = roundtest.Epoch + 90*60_000
	late  = roundtest.Epoch + 24*60*60_000
)

func play(t roundtest.T, outcomes ...harmony.Outcome) (*roundtest.Script, []*roundtest.Validator) {
	t.Helper()
	return roundtest.Play(t, roundtest.Options{}, outcomes...)
}

func seated(t roundtest.T, n int) (*roundtest.Script, []*roundtest.Validator) {
	t.Helper()
	s := roundtest.New(t, n, roundtest.Options{})
	return s, s.SeatAll()
}

func agent(name string) chain.Agent { return roundtest.Key(name).Agent() }

func must(t roundtest.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Fatalf("got error %v, want one with %q", err, text)
	}
}

// votes returns n of one outcome followed by others.
func votes(n int, outcome harmony.Outcome, others ...harmony.Outcome) []harmony.Outcome {
	return append(slices.Repeat([]harmony.Outcome{outcome}, n), others...)
}

// only returns the round's one record at this time.
func only(t roundtest.T, round *harmony.Round, now chain.Time) *harmony.Result {
	t.Helper()
	results := round.Results(now)
	if len(results) != 1 {
		t.Fatalf("the round has %d records, want 1", len(results))
	}
	return results[0]
}

// noShow is a round of three whose last seat never commits.
func noShow(t roundtest.T) (*roundtest.Script, []*roundtest.Validator) {
	s, v := seated(t, 3)
	v[0].Commit(R)
	v[1].Commit(R)
	s.Now = s.Terms.CommitBy
	v[0].Close(v[0], v[1])
	v[1].Close(v[0], v[1])
	v[0].Reveal(v[0], v[1])
	v[1].Reveal(v[0], v[1])
	return s, v
}

// twoPanels is a failed round whose researcher then seats friends.
func twoPanels(t roundtest.T) *roundtest.Script {
	s, _ := play(t, F, F, R)
	roundtest.Finish([]*roundtest.Validator{s.Seat("friend0", 0), s.Seat("friend1", 1), s.Seat("friend2", 2)}, R, R, R)
	return s
}

// abstainsAndCommits is a round whose first holder, having been replaced,
// commits and closes all the same.
func abstainsAndCommits(t roundtest.T) *roundtest.Script {
	s, v := seated(t, 3)
	roundtest.Finish([]*roundtest.Validator{v[0].Replace("stand-in", 0), v[1], v[2]}, F, R, R)
	v[0].Commit(R).Close(v...).Reveal(v[0])
	return s
}
