package testnet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/fault"
)

// A DemoResult is the auditor's report on the demo's round, and the files left.
type DemoResult struct {
	*audit.Report
	ProofFile    string `json:"proof_file"`
	TamperedFile string `json:"tampered_proof_file"`
}

type demo struct {
	DemoResult
	narration  io.Writer
	steps      int
	dir        string
	cluster    *Cluster
	researcher *Node
	validators []*Node
	bystander  *Node
	request    chain.CID
}

// Demo runs a round among five nodes, verifies it as an auditor, and shows a
// changed verdict being caught. It leaves the deposit and the proofs in dir.
func Demo(ctx context.Context, dir string, narration io.Writer) (result DemoResult, err error) {
	root, err := os.MkdirTemp("", "valid-demo-nodes-")
	if err != nil {
		return result, err
	}
	d := &demo{narration: narration, dir: dir, cluster: &Cluster{Root: root, Network: NewNetwork()}}
	defer func() { err = errors.Join(err, d.cluster.Close(), os.RemoveAll(root)) }()

	deposit, depositFile := throwDarts(), filepath.Join(dir, "darts.csv")
	if err := os.WriteFile(depositFile, deposit, 0o644); err != nil {
		return result, err
	}
	archive := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, depositFile) }))
	defer archive.Close()

	publish := func(ctx context.Context) error {
		return d.publish(ctx, depositFile, sha256.Sum256(deposit), archive.URL+"/darts.csv")
	}
	for _, step := range []func(context.Context) error{d.start, publish, d.validate, d.agree, d.audit, d.tamper} {
		if err := step(ctx); err != nil {
			return result, err
		}
	}
	return d.DemoResult, nil
}

func (d *demo) heading(text string) {
	d.steps++
	_, _ = fmt.Fprintf(d.narration, "%d. %s\n", d.steps, text)
}

func (d *demo) say(format string, args ...any) {
	_, _ = fmt.Fprintf(d.narration, "   "+format+"\n", args...)
}

func (d *demo) name(n *Node) string {
	for i, validator := range d.validators {
		if n == validator {
			return fmt.Sprint("validator ", i+1)
		}
	}
	if n == d.researcher {
		return "researcher "
	}
	return "bystander  "
}

func (d *demo) start(ctx context.Context) error {
	d.heading("Five nodes start, each with its own key, store and socket.")
	if err := d.cluster.Grow(ctx, 5); err != nil {
		return err
	}
	nodes := d.cluster.Nodes
	d.researcher, d.validators, d.bystander = nodes[0], nodes[1:4], nodes[4]
	for _, n := range nodes {
		d.say("%s  %s", d.name(n), n.Addr)
	}
	return nil
}

func (d *demo) publish(ctx context.Context, file string, hash chain.Hash, url string) error {
	d.heading("The researcher asks for three validators. The claim: " + claim + ".")
	submitted, err := d.researcher.Submit(ctx, api.Submission{
		DataHash: hash.String(), URL: url, Validators: len(d.validators),
		Discipline: api.Discipline{Type: string(harmony.OtherDiscipline), Content: "Mathematics"},
	})
	if err != nil {
		return err
	}
	d.request = submitted.Request
	d.say("deposit  %s", file)
	d.say("SHA-256  %s", hash)
	d.say("request  %s, on the disks of %d peers", d.request, submitted.Acknowledged)
	return nil
}

func (d *demo) validate(ctx context.Context) error {
	d.heading("Each validator gets a seat, downloads the deposit, redoes the estimate and seals a verdict.")
	for i, validator := range d.validators {
		joined, err := validator.Join(ctx, d.request)
		if err != nil {
			return err
		}
		verdict, err := reproduce(ctx, joined.Terms)
		if err != nil {
			return err
		}
		verdict.Request = d.request.String()
		committed, err := validator.Commit(ctx, verdict)
		if err != nil {
			return err
		}
		d.say("%s  seat %d, commitment hash %s", d.name(validator), joined.Seat, committed.Hash)
		if i == len(d.validators)-2 {
			view, err := d.bystander.Round(ctx, d.request)
			if err != nil {
				return err
			}
			d.say("So far the network shows %d commitments and %d verdicts.", len(view.Commitments), len(view.Reveals))
		}
	}
	return nil
}

func (d *demo) agree(ctx context.Context) error {
	d.heading("With all three sealed, the window opens. The validators reveal, and each node derives the record.")
	records := map[chain.CID]bool{}
	for _, n := range d.cluster.Nodes {
		view, err := n.Wait(ctx, d.request)
		if err != nil {
			return err
		}
		if view.Record == nil {
			return fmt.Errorf("the round is still %s at %s", view.Phase, n.Agent)
		}
		records[*view.Record] = true
		d.say("%s  %s", d.name(n), view.Record)
	}
	if len(records) != 1 {
		return errors.New("the nodes derived different records")
	}
	return nil
}

func (d *demo) audit(ctx context.Context) error {
	d.heading("An auditor with no node and no key asks the bystander for the proof.")
	source, err := audit.Peer(d.bystander.Addr)
	if err != nil {
		return err
	}
	asked, err := audit.Ask(ctx, d.request, []audit.Source{source})
	if err != nil {
		return err
	}
	proof := asked.Proof.Encode()
	d.ProofFile = filepath.Join(d.dir, "round.proof")
	if err := errors.Join(os.WriteFile(d.ProofFile, proof, 0o644), d.cluster.Close()); err != nil {
		return err
	}
	if d.Report, err = verifyFile(d.ProofFile); err != nil {
		return err
	}
	d.say("It has %d signed actions in %d bytes. With every node stopped, it verifies: %s, %s.",
		len(asked.Proof.Actions), len(proof), d.Outcome, d.Agreement)
	return nil
}

func (d *demo) tamper(context.Context) error {
	d.heading("Validator 1 changes its verdict to FailedToReproduce, and signs the change with its own key.")
	key, err := d.validators[0].Dir.Key()
	if err != nil {
		return err
	}
	forged, err := ChangeVerdict(d.Proof.Encode(), key, harmony.FailedToReproduce)
	if err != nil {
		return err
	}
	d.TamperedFile = filepath.Join(d.dir, "tampered.proof")
	if err := os.WriteFile(d.TamperedFile, forged, 0o644); err != nil {
		return err
	}
	_, caught := verifyFile(d.TamperedFile)
	if fault.Of(caught) != fault.Tampered {
		return errors.Join(errors.New("the changed verdict was not caught"), caught)
	}
	d.say("Caught: %v", caught)
	return nil
}

func verifyFile(path string) (*audit.Report, error) {
	proof, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return audit.File(proof, chain.At(time.Now()))
}
