package runner

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"example.org/valid/bundle"
	"example.org/valid/bundle/logs"
	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
	"example.org/valid/prml"
)

// What a command may leave in its output folder, besides a harness's log.
const (
	bundleFile  = "bundle.json"
	samplesFile = "samples.jsonl"
	metricsFile = "metrics.json"
)

// A Trial is one run of a validator's command on a deposit.
type Trial struct {
	// Output is the empty folder that the command writes to.
	Output string
	// Env tells the command where everything is. What the request lacks is set
	// empty, so that nothing is inherited in its place.
	Env []string

	folder   string
	terms    *harmony.Request
	manifest *prml.Manifest
}

// NewTrial makes a folder for one run beside the deposit. Only its owner can
// enter it, since the results give the verdict away.
func NewTrial(request chain.CID, terms *harmony.Request, deposit Deposit, modelFile string) (t *Trial, err error) {
	t = &Trial{terms: terms}
	if t.folder, err = os.MkdirTemp(deposit.Folder, "run-"); err != nil {
		return nil, err
	}
	t.Output = filepath.Join(t.folder, "output")
	var claimFile, metric, seed string
	if terms.Claim != nil {
		if t.manifest, err = terms.Claim.Read(); err != nil {
			return nil, err
		}
		if claimFile, metric = filepath.Join(t.folder, "claim.json"), t.manifest.Metric; t.manifest.Seed != nil {
			seed = strconv.FormatUint(*t.manifest.Seed, 10)
		}
		err = os.WriteFile(claimFile, t.manifest.Encode(prml.JSON), 0o644)
	}
	if modelFile != "" && err == nil {
		modelFile, err = filepath.Abs(modelFile)
	}
	t.Env = []string{
		"VALID_REQUEST=" + request.String(), "VALID_DEPOSIT=" + deposit.Path, "VALID_OUTPUT=" + t.Output,
		"VALID_MODEL=" + modelFile, "VALID_CLAIM=" + claimFile, "VALID_METRIC=" + metric, "VALID_SEED=" + seed,
	}
	return t, errors.Join(err, os.Mkdir(t.Output, 0o755))
}

// Results say how to read what a command wrote.
type Results struct {
	// Path is a file or folder to read in place of the output folder.
	Path string
	// Mean is the sample field whose mean is the claim's metric.
	Mean string
}

// A Finding is what a trial came to.
type Finding struct {
	Bundle *bundle.Bundle
	// File holds the bundle.
	File string
	// Proposed is what the claim's bar makes of it, if there is a claim.
	Proposed harmony.Outcome
	// Summary gives the figures behind that, in a sentence.
	Summary string
}

// Collect builds the bundle of what the command wrote, and judges it by the bar.
func (t *Trial) Collect(ctx context.Context, results Results, progress func(done, total int64)) (f Finding, err error) {
	if f.Bundle, err = t.build(ctx, results, progress); err != nil {
		return f, fault.Invalid.Wrap(err)
	}
	run, err := harmony.NewRun(f.Bundle, t.terms.Claim)
	if err != nil {
		return f, fault.Invalid.Wrap(err)
	}
	f.Summary = fmt.Sprintf("The run has %d of %d samples.", run.Completed, run.Total)
	if t.manifest != nil {
		verb := "misses"
		f.Proposed = harmony.FailedToReproduce
		if passes, _ := t.manifest.Passes(*run.Value); passes { // a bundle's values are finite
			f.Proposed, verb = harmony.Reproduced, "clears"
		}
		f.Summary += fmt.Sprintf(" Its value, %v, %s the bar: %s.", *run.Value, verb, t.manifest.Bar())
	}
	f.File = filepath.Join(t.folder, bundleFile)
	return f, os.WriteFile(f.File, f.Bundle.Indented(), 0o600)
}

func (t *Trial) build(ctx context.Context, results Results, progress func(done, total int64)) (*bundle.Bundle, error) {
	path := cmp.Or(results.Path, t.Output)
	if entries, err := os.ReadDir(path); err == nil && len(entries) == 0 {
		return nil, fmt.Errorf("the command wrote nothing in %s: have it write its results to $VALID_OUTPUT, or name them with --results", path)
	}
	for _, name := range []string{bundleFile, samplesFile} {
		if _, err := os.Stat(filepath.Join(path, name)); err == nil {
			path = filepath.Join(path, name)
		}
	}
	if filepath.Base(path) == bundleFile {
		return bundle.ReadFile(path)
	}
	// The researcher's format is the one in which the two roots compare.
	o := logs.Options{FormatVersion: bundle.Version(t.terms.BundleFormat), Progress: progress}
	metric := "mean"
	if t.manifest != nil {
		o.PRMLLock, metric = t.terms.Claim.Lock.String(), t.manifest.Metric
	}
	if results.Mean != "" {
		o.Means = []bundle.Mean{{Key: metric, Field: results.Mean}}
	}
	if filepath.Ext(path) == ".jsonl" {
		if err := t.describeSamples(&o, filepath.Join(filepath.Dir(path), metricsFile)); err != nil {
			return nil, err
		}
	}
	return logs.Build(ctx, path, o)
}

// describeSamples fills in what plain samples do not say of themselves.
func (t *Trial) describeSamples(o *logs.Options, metricsPath string) error {
	o.Model, o.Task = "unnamed", "unnamed"
	if t.manifest != nil {
		o.Model, o.Task = cmp.Or(t.manifest.Model.ID, o.Model), t.manifest.Dataset.ID
	}
	file, err := os.Open(metricsPath)
	switch {
	case errors.Is(err, fs.ErrNotExist) && len(o.Means) > 0:
		return nil
	case err != nil:
		return fmt.Errorf(`%w: write the metrics there, as {"accuracy": 0.85}, or name the samples' field with --mean`, err)
	}
	defer func() { _ = file.Close() }()
	var metrics map[string]*float64
	if err := json.NewDecoder(io.LimitReader(nodedir.Text(file), bundle.MaxSize)).Decode(&metrics); err != nil {
		return fmt.Errorf(`%s is not an object of numbers, such as {"accuracy": 0.85}: %w`, metricsPath, err)
	}
	for _, key := range slices.Sorted(maps.Keys(metrics)) {
		if value := metrics[key]; value != nil { // a null is no zero
			o.Metrics = append(o.Metrics, bundle.Metric{Key: key, Value: *value})
		}
	}
	return nil
}
