package testnet

import (
	"context"
	"errors"
	"fmt"
	"io"

	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
)

// An Attack is one way to cheat. Playing it sets a dishonest peer against honest
// nodes, tells a reader what happens, and checks that the guard held.
type Attack struct {
	Name  string `json:"name"`
	Cheat string `json:"cheat"`
	Guard string `json:"guard"`
	// Waits says that a real deadline has to pass, which takes a few seconds.
	Waits bool `json:"-"`

	script func(*stage)
}

// Attacks lists every attack.
func Attacks() []Attack {
	return []Attack{
		{
			Name: "change-verdict", script: changeVerdict,
			Cheat: "A validator reads the others' verdicts, and reveals one that it did not seal.",
			Guard: "A reveal must hash to its commitment, and one that does not is a warrant.",
		},
		{
			Name: "copy-commitment", script: copyCommitment, Waits: true,
			Cheat: "A validator copies another's commitment, and later its reveal.",
			Guard: "A sealed verdict names its validator, so nobody else can open it as theirs.",
		},
		{
			Name: "reveal-early", script: revealEarly,
			Cheat: "A validator reveals before the others have sealed, to sway them.",
			Guard: "A round takes a reveal only with the closes that open its window.",
		},
		{
			Name: "backdate", script: backdate, Waits: true,
			Cheat: "A validator commits after reading the reveals, and backdates its commitment.",
			Guard: "A commitment counts only if most seats' closes cite it, whatever its date.",
		},
		{
			Name: "commit-twice", script: commitTwice,
			Cheat: "A validator seals two verdicts, to open whichever suits it.",
			Guard: "Closes cite only the first that they saw, and the two together are a warrant.",
		},
		{
			Name: "close-twice", script: closeTwice, Waits: true,
			Cheat: "A validator closes again, to make an accomplice's late commitment count.",
			Guard: "The two closes are a warrant, and an outcome that needs their author is not relied on.",
		},
		{
			Name: "withhold-reveal", script: withholdReveal, Waits: true,
			Cheat: "A validator with the deciding verdict never reveals it.",
			Guard: "From reveal_by, any node opens the commitment's escrow with the beacon's signature.",
		},
		{
			Name: "junk-escrow", script: junkEscrow, Waits: true,
			Cheat: "A validator puts junk in its escrow, and never reveals.",
			Guard: "The opened junk is a warrant, and the other verdicts give a partial record if they settle the outcome.",
		},
		{
			Name: "seat-twice", script: seatTwice,
			Cheat: "A researcher whose work failed gives the same seats to keys of its own.",
			Guard: "The first panel's record stands, and two grants of one seat are a warrant.",
		},
		{
			Name: "fork-chain", script: forkChain,
			Cheat: "A researcher rewinds its chain to erase a failed round, and tries again.",
			Guard: "The chain's holders keep both branches, which are a warrant, and the audit lists both rounds.",
		},
		{
			Name: "replay-round", script: replayRound,
			Cheat: "A peer replays one round's favourable verdicts into another.",
			Guard: "Every action names its request, under its author's signature.",
		},
		{
			Name: "replay-network", script: replayNetwork,
			Cheat: "A peer passes off a round from another network as one of this network's.",
			Guard: "Every action names its network, under its author's signature.",
		},
		{
			Name: "forge-record", script: forgeRecord,
			Cheat: "A peer publishes and serves a record with a better outcome.",
			Guard: "Nodes and auditors derive each record from the verdicts themselves.",
		},
		{
			Name: "omit-verdicts", script: omitVerdicts,
			Cheat: "A peer serves a proof with the unfavourable verdicts left out.",
			Guard: "Verdicts count out of all the seats, and give no record if the missing ones could change the outcome.",
		},
	}
}

// An AttackResult is what an auditor sees after an attack that was stopped.
type AttackResult struct {
	Attack Attack `json:"attack"`
	// ProofFile is what the auditor checked: the cheat's proof if it served one,
	// and otherwise HonestFile, which came from an honest node.
	ProofFile  string `json:"proof_file"`
	HonestFile string `json:"honest_proof_file"`
	// Report is nil if the auditor refused the proof, and Refusal then says why.
	Report  *audit.Report `json:"report"`
	Refusal string        `json:"refusal,omitempty"`
	// ExitCode is what `valid verify` gives for ProofFile.
	ExitCode ExitCode `json:"verify_exit_code"`
}

// Play runs the attack on a network of its own, and leaves the proofs in dir. It
// fails unless the attack was stopped.
func (a Attack) Play(ctx context.Context, dir string, narration io.Writer) (result AttackResult, err error) {
	s := &stage{ctx: ctx, narrator: narrator{out: narration}, dir: dir, result: AttackResult{Attack: a}}
	defer func() {
		if err = errors.Join(err, s.strike()); err != nil {
			err = fault.Unavailable.Errorf("%s was not shown to be stopped: %w", a.Name, err)
		}
	}()
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	s.heading("%s\n", a.Cheat)
	s.set(a.Waits)
	a.script(s)
	s.checkReputations()
	s.heading("\nWhat stopped it: %s", a.Guard)
	return s.result, nil
}

// A failure ends a script at its first error, as a test's Fatal does, so that
// scripts read as the stories that they tell. It goes no further than Play.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func require(holds bool, otherwise string, args ...any) {
	if !holds {
		check(fmt.Errorf(otherwise, args...))
	}
}
