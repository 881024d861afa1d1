package harmony_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var simWeaken = flag.Bool("sim.weaken", false, "recompile with each rule weakened, and require the simulation to notice")

// An edit replaces text that stands exactly once in a file.
type edit struct{ file, old, with string }

var weakenings = []struct {
	name   string
	breaks promise
	edits  []edit
}{
	{"half is a majority", blind, []edit{{"validity.go", "2*seats > r.terms.Validators", "2*seats >= r.terms.Validators"}}},
	{"half the closes count a commitment", noTrust, []edit{{"count.go", "if r.isMajority(cited) {", "if 2*cited >= len(p) {"}}},
	{"counting takes one close too many", noVeto, []edit{{"count.go", "if r.isMajority(cited) {", "if r.isMajority(cited - 1) {"}}},
	{"the window opens on one close too few", blind, []edit{{"validity.go", "!r.isMajority(closed.size())", "closed == 0 || !r.isMajority(closed.size()+1)"}}},
	{"a close of all but one opens the window", blind, []edit{{"validity.go", "len(c.cites()) == r.terms.Validators", "len(c.cites()) >= r.terms.Validators-1"}}},
	{"a short close is valid before commit_by", fairChance, []edit{{"validity.go", "e.Time < r.terms.CommitBy", "false"}}},
	{"a seat closes without grace", fairChance, []edit{{"next.go", "return r.terms.CommitBy.Add(r.rules.Grace.Duration())", "return r.terms.CommitBy"}}},
	{"a seat closes without syncing", fairChance, []edit{{"next.go", "min(now, me.SyncedAt) < r.closeAt()", "now < r.closeAt()"}}},
	{"a seat closes until reveal_by", blind, []edit{{"next.go", "r.terms.RevealBy.Add(-r.rules.Skew.Duration())", "r.terms.RevealBy"}}},
	{"escrows are locked until commit_by", blind, []edit{{"pulse.go", "lock(n.Beacon.RoundAt(terms.RevealBy)", "lock(n.Beacon.RoundAt(terms.CommitBy)"}}},
	{"no hash check", bound, []edit{{"attestation.go", "o.Hash() != c.Hash", "false"}}},
	{"no validator check", bound, []edit{{"attestation.go", " || a.Validator != commitment.Author", ""}}},
	{"no request check", bound, []edit{{"attestation.go", "a.Request != c.Request || ", ""}}},
	{"an escrow need not match its hash", bound, []edit{{"pulse.go", "u.opening.opens(commitment)", "u.opening.Read()"}}},
	{"a reveal opens any commitment of its author", bound, []edit{{"round.go", "reveal.Body.(*Reveal).Commitment == commitment.CID", "true"}}},
	{"escrows are not opened", noVeto, []edit{{"count.go", "else if c.unlocked != nil", "else if false"}}},
	{"nobody asks the beacon", noVeto, []edit{{"pulse.go", "return r.revealOf(c) == nil", "return false"}}},
	{"one complete panel ends the wait for the beacon", noVeto, []edit{{"next.go", "!needed && ", ""}}},
	{"two counted commitments give a verdict", sameHash, []edit{
		{"count.go", "len(commitments) > 1", "false"}, {"count.go", "len(commitments) == 1", "len(commitments) > 0"},
	}},
	{"agreement is out of the verdicts present", noTrust, []edit{{"record.go", "record.Tally.Reproduced, record.Validators)", "record.Tally.Reproduced, len(verdicts))"}}},
	{"a partial record need not be decided", noTrust, []edit{{"record.go", "!record.Tally.decided(missing)", "false"}}},
	{"a partial record is called complete", oneRecord, []edit{{"record.go", "record.Status = PhasePartial", ""}}},
	{"a tie goes to the more favourable", sameHash, []edit{{"record.go", "lead > 0", "lead >= 0"}}},
	{"a record is taken on a peer's word", noTrust, []edit{{"result.go", "!bytes.Equal(result.Bytes, record)", "bytes.Equal(nil, record)"}}},
	{"counting is across panels", noVeto, []edit{
		{"count.go", "if p[c.seat] == c.Author {\n\t\t\tclosed", "if true {\n\t\t\tclosed"},
		{"count.go", "if p[c.seat] == c.Author {\n\t\t\tcited", "if true {\n\t\t\tcited"},
	}},
	{"only the first panel is counted", noVeto, []edit{{"count.go", "range r.panels()", "range r.panels()[:1]"}}},
	{"no panel is made of a commitment's backers", noVeto, []edit{{"count.go", "; countsOn(p) {", "; false {"}}},
	{"a close leaves rivals out", noVeto, []edit{{"next.go", "len(e.Rivals) < MaxValidators", "false"}}},
	{"an abstention uncounts a commitment", noVeto, []edit{{"count.go", "if r.isMajority(cited) {", "if r.isMajority(cited) && r.signedBy(c.Author, KindAbstention) == nil {"}}},
	{"anyone may seat", blind, []edit{{"validity.go", "case e.Author != r.Convener():", "case false:"}}},
	{"anyone's abstention frees a seat", blind, []edit{{"validity.go", " || abstention.Author != grant.holder", ""}}},
	{"closing twice is no offence", blind, []edit{{"conflict.go", "KindClose: ClosedTwice, ", ""}}},
	{"any two actions are a fork", noFalseCharge, []edit{{"warrant.go", "return a.Seq == b.Seq", "return true"}}},
}

func TestTheSimulationCatchesEachWeakening(t *testing.T) {
	if !*simWeaken {
		t.Skip("it compiles the package once for each weakening: ask for it with -sim.weaken")
	}
	// Some breaches take thousands of schedules, and any change to the bytes deals them again.
	const maxSeed = 10 * enoughSchedules
	breach := regexp.MustCompile(`: (.*) broke in (\d+) of`)
	for _, weakening := range weakenings {
		t.Run(weakening.name, func(t *testing.T) {
			overlay, want := overlayOf(t, weakening.edits), promiseNames[weakening.breaks]
			for first, caught := 1, false; !caught; first += enoughSchedules {
				if first > maxSeed {
					t.Fatalf("%s never broke", want)
				}
				output, _ := exec.CommandContext(t.Context(), "go", "test", "-v", "-vet=off", "-overlay", overlay,
					"-run=^TestSimulation$", ".", fmt.Sprint("-sim.first=", first)).CombinedOutput()
				if !bytes.Contains(output, []byte("schedules from seed")) {
					t.Fatalf("the simulation did not run:\n%.2000s", output)
				}
				for _, match := range breach.FindAllStringSubmatch(string(output), -1) {
					t.Logf("%s broke in %s of the %d schedules from seed %d", match[1], match[2], enoughSchedules, first)
					caught = caught || match[1] == want
				}
			}
		})
	}
}

// overlayOf writes edited copies of the source, and returns the file that has go build use them.
func overlayOf(t *testing.T, edits []edit) string {
	t.Helper()
	dir, copies := t.TempDir(), map[string]string{}
	for _, e := range edits {
		from := e.file
		if earlier, ok := copies[e.file]; ok {
			from = earlier
		}
		source, err := os.ReadFile(from)
		must(t, err)
		if n := strings.Count(string(source), e.old); n != 1 {
			t.Fatalf("%s has %q %d times, not once: bring the weakening up to date", e.file, e.old, n)
		}
		copies[e.file] = filepath.Join(dir, e.file)
		must(t, os.WriteFile(copies[e.file], []byte(strings.Replace(string(source), e.old, e.with, 1)), 0o600))
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": copies})
	must(t, err)
	path := filepath.Join(dir, "overlay.json")
	must(t, os.WriteFile(path, overlay, 0o600))
	return path
}
