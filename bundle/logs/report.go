package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"go.yaml.in/yaml/v4"

	"example.org/valid/bundle"
	"example.org/valid/bundle/internal/pyjson"
)

const maxReport = 1 << 20

// An evalFile is what a bundle takes from the eval.yaml of inspect_evals.
type evalFile struct {
	Arxiv, Group, Version any
	Metadata              struct {
		RequiresInternet any `yaml:"requires_internet"`
	}
	Tasks  []evalTask
	Assets []struct{ State string } `yaml:"external_assets"`
	Report struct {
		Commit, Command, Timestamp string
		Version, Notes             any
		Results                    []evalResult
	} `yaml:"evaluation_report"`
}

type evalTask struct {
	Name     string
	Samples  int            `yaml:"dataset_samples"`
	Baseline map[string]any `yaml:"human_baseline"`
}

type evalResult struct {
	Model, Task          string
	Provider, Time, Date any
	Metrics              []struct {
		Key   string
		Value *float64
	}
}

func (r *reading) readReport(ctx context.Context, path string) error {
	if r.Samples == "" {
		return fmt.Errorf("%s is read as an inspect_evals report, which holds no samples; give them with --samples FILE", path)
	}
	err := withFile(ctx, path, func(file *os.File) error {
		eval, err := decodeEvalFile(file)
		if err != nil {
			return err
		}
		return r.describeReport(eval)
	})
	if err != nil {
		return err
	}
	return r.readLines(ctx, r.Samples)
}

func decodeEvalFile(in io.Reader) (eval evalFile, err error) {
	text, err := io.ReadAll(io.LimitReader(in, maxReport+1))
	if err != nil {
		return eval, err
	}
	if len(text) > maxReport {
		return eval, fmt.Errorf("a report may be at most %d MiB", maxReport>>20)
	}
	var root yaml.Node
	if err := yaml.Unmarshal(text, &root); err != nil {
		return eval, err
	}
	keepDatesAsText(&root)
	err = root.Decode(&eval)
	return eval, err
}

// keepDatesAsText makes a date hash as it is written, with or without quotes.
func keepDatesAsText(n *yaml.Node) {
	if n.Kind == yaml.ScalarNode && n.ShortTag() == "!!timestamp" {
		n.Tag = "!!str"
	}
	for _, child := range n.Content {
		keepDatesAsText(child)
	}
}

func (r *reading) describeReport(eval evalFile) error {
	report := eval.Report
	if len(report.Results) == 0 {
		return errors.New("there is no evaluation_report with results; give an eval.yaml that has one")
	}
	if r.Result < 0 || r.Result >= len(report.Results) {
		return fmt.Errorf("there is no result %d; choose from 0 to %d", r.Result, len(report.Results)-1)
	}
	result := report.Results[r.Result]
	r.draft = bundle.Draft{
		ModelID: result.Model, TaskID: cmp.Or(result.Task, "overall"), GeneratedAt: report.Timestamp,
		RepoCommit: optional(report.Commit), Command: optional(report.Command),
	}
	for _, metric := range result.Metrics {
		if metric.Value == nil {
			return fmt.Errorf("the metric %.80q has no value; add one or remove it", metric.Key)
		}
		r.draft.Metrics = append(r.draft.Metrics, bundle.Metric{Key: metric.Key, Value: *metric.Value})
	}
	task := taskEntry(eval.Tasks, result.Task)
	maps.DeleteFunc(task.Baseline, func(_ string, value any) bool { return value == nil })
	r.draft.Total = task.Samples
	for key, value := range map[string]any{
		"eval_version": report.Version, "notes": report.Notes,
		"provider": result.Provider, "run_time": result.Time, "run_date": result.Date,
		"paper_arxiv": asText(eval.Arxiv), "eval_group": asText(eval.Group), "task_version": asText(eval.Version),
		"requires_internet": eval.Metadata.RequiresInternet, "human_baseline": task.Baseline,
	} {
		if !isEmpty(value) {
			r.setMeta(key, value)
		}
	}
	if slices.ContainsFunc(eval.Assets, func(asset struct{ State string }) bool { return asset.State == "floating" }) {
		r.notice("the eval has floating assets, so its data can change; Python adds a warning to meta, which alters its bundle hash but not the other two")
	}
	return nil
}

// taskEntry returns the entry of the named task. With no name and several
// entries, only a baseline carries over.
func taskEntry(tasks []evalTask, name string) evalTask {
	for _, task := range tasks {
		switch {
		case name == "" && len(tasks) == 1, name != "" && task.Name == name:
			return task
		case name == "" && len(task.Baseline) > 0:
			return evalTask{Baseline: task.Baseline}
		}
	}
	return evalTask{}
}

// asText is Python's str for a YAML scalar, such as an arXiv id that reads as a float.
func asText(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case float64:
		return pyjson.FloatText(v)
	default:
		return fmt.Sprint(v)
	}
}

func isEmpty(value any) bool {
	switch v := value.(type) {
	case string:
		return v == ""
	case []any:
		return len(v) == 0
	case map[string]any:
		return len(v) == 0
	default:
		return v == nil
	}
}
