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

	"example.org/valid/bundle"
	"example.org/valid/bundle/logs"
	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/audit"
	"example.org/valid/internal/runner"
	"example.org/valid/prml"
)

// The files that the demo leaves.
const (
	DemoClaim           = "claim.prml.yaml"
	DemoLinkedClaim     = "claim.linked.prml.yaml"
	DemoSamples         = "samples.jsonl"
	DemoBundle          = "bundle.json"
	DemoDeposit         = "deposit.zip"
	DemoProof           = "round.proof"
	DemoTamperedClaim   = "tampered.prml.yaml"
	DemoTamperedSamples = "tampered.jsonl"
	DemoTamperedProof   = "tampered.proof"
)

// A DemoResult is the auditor's report on the demo's round, and where its files are.
type DemoResult struct {
	*audit.Report
	Dir          string `json:"dir"`
	ProofFile    string `json:"proof_file"`
	TamperedFile string `json:"tampered_proof_file"`
}

type demo struct {
	DemoResult
	narrator
	cluster    *Cluster
	researcher *Node
	validators []*Node
	bystander  *Node
	// archive is where the deposit is served.
	archive string

	study    study
	manifest *prml.Manifest
	samples  []byte
	bundle   *bundle.Bundle
	request  chain.CID
	record   *chain.CID
}

// Demo takes a small study from its claim to its record among five nodes,
// verifies it as an auditor, and tampers with each layer in turn. It leaves its
// files in dir.
func Demo(ctx context.Context, dir string, narration io.Writer) (result DemoResult, err error) {
	root, err := os.MkdirTemp("", "valid-demo-nodes-")
	if err != nil {
		return result, err
	}
	d := &demo{narrator: narrator{out: narration}, cluster: NewCluster(root), study: newStudy()}
	defer func() { err = errors.Join(err, d.cluster.Close(), os.RemoveAll(root)) }()
	d.Dir, d.ProofFile, d.TamperedFile = dir, filepath.Join(dir, DemoProof), filepath.Join(dir, DemoTamperedProof)

	archive := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, d.path(DemoDeposit)) }))
	defer archive.Close()
	d.archive = archive.URL + "/" + DemoDeposit

	for _, step := range []func(context.Context) error{
		d.start, d.register, d.run, d.publish, d.validate, d.agree, d.link, d.audit, d.lowerBar, d.changeSample, d.changeVerdict,
	} {
		if err := step(ctx); err != nil {
			return result, err
		}
	}
	return d.DemoResult, nil
}

func (d *demo) path(name string) string { return filepath.Join(d.Dir, name) }

func (d *demo) save(name string, data []byte) error { return os.WriteFile(d.path(name), data, 0o644) }

func (d *demo) saveLocked(name string, m *prml.Manifest) error {
	return errors.Join(d.save(name, m.Encode(prml.YAML)), m.WriteLock(d.path(name)))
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

func (d *demo) register(ctx context.Context) error {
	d.step("Before evaluating a small classifier, the researcher locks a claim and registers it.")
	draft, err := prml.Draft{
		Metric: "accuracy", Comparator: ">=", Threshold: 0.85, Seed: 42, Producer: "example.org",
		DatasetID: "three-clusters", DatasetHash: chain.Hash(sha256.Sum256(d.study.testSet)).String(),
	}.Encode(prml.YAML, time.Now())
	if err == nil {
		d.manifest, err = prml.Parse(draft, prml.YAML)
	}
	if err != nil {
		return err
	}
	registered, err := d.researcher.Register(ctx, d.manifest)
	if err != nil {
		return err
	}
	d.say("claim    %s", d.manifest.Bar())
	d.say("lock     %s, on the disks of %d peers", registered.Lock, registered.Acknowledged)
	return d.saveLocked(DemoClaim, d.manifest)
}

func (d *demo) run(ctx context.Context) (err error) {
	d.step("The researcher runs the evaluation, and bundles its outputs under a Merkle root.")
	work := d.cluster.Root
	err = errors.Join(os.WriteFile(filepath.Join(work, testSetFile), d.study.testSet, 0o600), os.WriteFile(filepath.Join(work, modelFile), d.study.model, 0o600))
	if err == nil {
		d.samples, err = evaluate(work, *d.manifest.Seed)
	}
	if err = errors.Join(err, d.save(DemoSamples, d.samples)); err != nil {
		return err
	}
	d.bundle, err = logs.Build(ctx, d.path(DemoSamples), logs.Options{
		Model: "nearest-centroid", Task: d.manifest.Dataset.ID, PRMLLock: d.manifest.HexHash(),
		Means: []bundle.Mean{{Key: d.manifest.Metric, Field: "correct"}},
	})
	if err != nil {
		return err
	}
	d.say("result   accuracy %v over %d samples", d.bundle.Metrics[0].Value, d.bundle.Completed)
	d.say("root     %x", d.bundle.Root)
	return d.save(DemoBundle, d.bundle.Indented())
}

func (d *demo) publish(ctx context.Context) error {
	d.step("The researcher asks for three validators. The request holds the claim, and the bundle sealed.")
	deposit, err := d.study.archive()
	if err = errors.Join(err, d.save(DemoDeposit, deposit)); err != nil {
		return err
	}
	submitted, err := d.researcher.Submit(ctx, api.Submission{
		DataHash: chain.Hash(sha256.Sum256(deposit)).String(), URL: d.archive, Validators: len(d.validators),
		Discipline: api.Discipline{Type: string(harmony.MachineLearning)},
		Claim:      d.manifest.JSON(), Bundle: d.bundle.Canonical(), ModelHash: chain.Hash(sha256.Sum256(d.study.model)).String(),
	})
	if err != nil {
		return err
	}
	d.request = submitted.Request
	d.say("deposit  %s", submitted.DataHash)
	d.say("request  %s", d.request)
	return nil
}

func (d *demo) validate(ctx context.Context) error {
	d.step("Each validator gets a seat, fetches the deposit, runs it, and seals a verdict with its own bundle.")
	for i, validator := range d.validators {
		joined, err := validator.Join(ctx, d.request)
		if err != nil {
			return err
		}
		verdict, err := reproduce(ctx, d.request, &joined.Terms, filepath.Join(d.cluster.Root, fmt.Sprint("work", i)))
		if err != nil {
			return err
		}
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

// reproduce does a validator's work from the request alone, as `valid run` does.
func reproduce(ctx context.Context, request chain.CID, terms *harmony.Request, folder string) (verdict api.Commit, err error) {
	deposit, err := runner.Fetch(ctx, runner.Options{URL: terms.URL, Hash: terms.DataHash, Into: folder, AllowPrivate: true})
	if err != nil {
		return verdict, err
	}
	model := filepath.Join(deposit.Path, modelFile)
	modelHash, hashErr := runner.HashFile(ctx, model, nil)
	manifest, claimErr := terms.Claim.Read()
	trial, err := runner.NewTrial(request, terms, deposit, model)
	if err := errors.Join(err, hashErr, claimErr); err != nil {
		return verdict, err
	}
	samples, err := evaluate(deposit.Path, *manifest.Seed)
	if err = errors.Join(err, os.WriteFile(filepath.Join(trial.Output, DemoSamples), samples, 0o600)); err != nil {
		return verdict, err
	}
	finding, err := trial.Collect(ctx, runner.Results{Mean: "correct"}, nil)
	if err != nil {
		return verdict, err
	}
	return api.Commit{Request: request.String(), Outcome: string(finding.Proposed), Bundle: finding.Bundle.Canonical(), ModelHash: modelHash.String()}, nil
}

func (d *demo) agree(ctx context.Context) error {
	d.step("With all three sealed, the window opens. Everyone reveals, and each node derives the record.")
	for _, n := range d.cluster.Nodes {
		view, err := n.Wait(ctx, d.request)
		switch {
		case err != nil:
			return err
		case view.Record == nil:
			return fmt.Errorf("the round is still %s at %s", view.Phase, n.Agent)
		case d.record != nil && *d.record != *view.Record:
			return errors.New("the nodes derived different records")
		}
		d.record = view.Record
		d.say("%s  %s", d.name(n), view.Record)
	}
	return nil
}

func (d *demo) link(context.Context) error {
	d.step("The researcher amends the claim to point at the record, and locks the amendment.")
	linked, err := d.manifest.Link(audit.URNPrefix+d.record.String(), time.Now())
	if err != nil {
		return err
	}
	d.say("attestation_uri  %s", linked.AttestationURI())
	return d.saveLocked(DemoLinkedClaim, linked)
}

func (d *demo) audit(ctx context.Context) error {
	d.heading("\nAn auditor with no node and no key asks the bystander for the proof.")
	source, err := audit.Peer(d.bystander.Addr)
	if err != nil {
		return err
	}
	asked, err := audit.Ask(ctx, *d.record, []audit.Source{source})
	if err != nil {
		return err
	}
	proof := asked.Proof.Encode()
	if err := errors.Join(d.save(DemoProof, proof), d.cluster.Close()); err != nil {
		return err
	}
	if d.Report, err = verifyFile(d.ProofFile); err != nil {
		return err
	}
	d.say("It has %d actions in %d bytes. With every node stopped, it verifies: %s, %s.", len(asked.Proof.Actions), len(proof), d.Outcome, d.Agreement)
	return nil
}

func verifyFile(path string) (*audit.Report, error) {
	proof, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return audit.File(proof, chain.At(time.Now()))
}
