package logs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.org/valid/bundle"
	"example.org/valid/bundle/internal/pyjson"
)

const samplesPrefix = "samples_"

// stampOf returns the time in a file's name, which the files of one run share.
func stampOf(path string) string {
	name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
	return name[strings.LastIndexByte(name, '_')+1:]
}

// An lmTask is a row of an lm-eval run's results.
type lmTask struct {
	name    string
	metrics []bundle.Metric
	// file holds its samples, unless it is empty.
	file string
}

func (r *reading) readLMEval(ctx context.Context, path string) error {
	var run pyjson.Value
	var tasks []lmTask
	err := new(meter).stream(ctx, path, func(s *pyjson.Stream) (err error) {
		if run, err = s.Document(maxHeader, nil); err != nil {
			return err
		}
		tasks, err = r.lmTasks(run.Get("results"))
		return err
	})
	if err != nil {
		return err
	}
	r.describeLMEval(run, tasks)
	if err := r.findSamples(path, tasks); err != nil {
		return err
	}
	var unsampled []string
	groups := map[string]bool{}
	for name, subtasks := range run.Get("group_subtasks").Members() {
		groups[name.Str()] = subtasks.Truthy()
	}
	for _, task := range tasks {
		before := r.tree.Len()
		if task.file != "" {
			if err := r.addLines(ctx, task.file, task.leaf); err != nil {
				return err
			}
		}
		if r.tree.Len() == before && !groups[task.name] {
			unsampled = append(unsampled, task.name)
		}
	}
	if r.tree.Len() == 0 {
		r.notice(fmt.Sprintf("no samples_TASK_%s.jsonl lies beside the results, so the root covers the metrics and says nothing about outputs; run lm-eval with --log_samples", stampOf(path)))
		return r.addAll(ctx, summaries(tasks), nil)
	}
	if len(unsampled) > 0 {
		r.notice(fmt.Sprintf("no samples of %.80q lie beside the results, so the root does not cover them", unsampled))
	}
	return nil
}

func (r *reading) lmTasks(results pyjson.Value) ([]lmTask, error) {
	var names []string
	rows := map[string]pyjson.Value{}
	for _, row := range results.Dict() {
		names, rows[row.Key.Str()] = append(names, row.Key.Str()), row.Value
	}
	switch {
	case len(names) == 0:
		return nil, errors.New("the run has no results; run lm-eval again")
	case len(r.Only) > 0:
		if err := checkParts("task", r.Only, names); err != nil {
			return nil, err
		}
		names = r.Only
	case r.against != nil:
		names = tasksOf(r.against, names)
	case len(names) > 1 && slices.Contains(names, r.Task):
		r.notice(fmt.Sprintf("--task only names the bundle, which still covers every task; give --only %q to leave the others out", r.Task))
	}
	tasks := make([]lmTask, len(names))
	for i, name := range names {
		tasks[i].name = name
		for _, m := range rows[name].Dict() {
			if value, ok := pythonFloat(m.Value); ok && !strings.Contains(m.Key.Str(), "_stderr") {
				tasks[i].metrics = append(tasks[i].metrics, bundle.Metric{Key: strings.TrimSuffix(m.Key.Str(), ",none"), Value: value})
			}
		}
	}
	return tasks, nil
}

// tasksOf works out which of a run's tasks a bundle was built from. With
// several, the prefixes of its metrics give them and their order.
func tasksOf(b *bundle.Bundle, all []string) []string {
	place := map[string]int{}
	for i, m := range b.Metrics {
		for end, c := range m.Key {
			if c == '/' {
				place[m.Key[:end]] = i + 1
			}
		}
	}
	named := map[string]bool{}
	for name := range strings.SplitSeq(b.TaskID, "|") {
		named[name] = true
	}
	chosen := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !named[name] })
	if len(chosen) != len(named) || slices.ContainsFunc(all, func(name string) bool { return place[name] > 0 && !named[name] }) {
		return all // the task id was set by hand
	}
	if !slices.ContainsFunc(chosen, func(name string) bool { return place[name] == 0 }) {
		slices.SortStableFunc(chosen, func(a, b string) int { return place[a] - place[b] })
	}
	return chosen
}

func (r *reading) describeLMEval(run pyjson.Value, tasks []lmTask) {
	var names []string
	for _, task := range tasks {
		names = append(names, task.name)
		for _, metric := range task.metrics {
			if len(tasks) > 1 {
				metric.Key = task.name + "/" + metric.Key
			}
			r.draft.Metrics = append(r.draft.Metrics, metric)
		}
	}
	slices.Sort(names)
	r.draft.TaskID = strings.Join(names, "|")

	config := run.Get("config")
	r.draft.ModelID = cmp.Or(run.Get("pretty_model_name").Str(), run.Get("model_source").Str(), pretrained(config.Get("model_args").Str()), config.Get("model").Str())
	if name := run.Get("model_name").Str(); r.against == nil && r.Model == "" && name != "" && name != r.draft.ModelID {
		r.notice(fmt.Sprintf("the model is recorded as %.80q, as the Python library records it; give --model %.200q to name the model itself", r.draft.ModelID, name))
	}
	if seconds, ok := run.Get("date").Float(); ok {
		r.draft.GeneratedAt = fromUnix(seconds)
	}
	r.draft.RepoCommit = optional(run.Get("git_hash").Str())
	harness := "lm-evaluation-harness"
	if release := run.Get("lm_eval_version").Or(run.Get("harness_version")); release.Truthy() {
		harness += "==" + release.Text()
	}
	r.draft.HarnessVersion = &harness
	if shots := run.Get("n-shot").Or(config.Get("num_fewshot")); shots.Set() {
		r.setMeta("num_fewshot", shots)
	}
	if size := config.Get("batch_size"); size.Set() {
		r.setMeta("batch_size", size.Text())
	}
	if limit := config.Get("limit"); limit.Set() {
		r.setMeta("limit", limit)
	}
}

func pretrained(modelArgs string) string {
	for item := range strings.SplitSeq(modelArgs, ",") {
		if name, ok := strings.CutPrefix(strings.TrimSpace(item), "pretrained="); ok {
			return name
		}
	}
	return ""
}

func fromUnix(seconds float64) string {
	whole, fraction := math.Modf(seconds)
	return bundle.Timestamp(time.Unix(int64(whole), int64(math.RoundToEven(fraction*1e6))*1000))
}

// pythonFloat returns what Python's float makes of a value, if that is finite.
func pythonFloat(v pyjson.Value) (float64, bool) {
	if v.Kind() != pyjson.String {
		return v.Numeric()
	}
	// Go's grammar is Python's, underscores included, once hex is ruled out.
	text := strings.TrimSpace(v.Str())
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil && !strings.ContainsAny(text, "xXnN")
}

// findSamples matches tasks to the names in the folder, so that a task's name
// cannot lead out of it.
func (r *reading) findSamples(results string, tasks []lmTask) error {
	dir := filepath.Dir(results)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for i, task := range tasks {
		name := samplesPrefix + task.name + "_" + stampOf(results) + ".jsonl"
		if _, found := slices.BinarySearchFunc(entries, name, func(e os.DirEntry, name string) int { return strings.Compare(e.Name(), name) }); found {
			tasks[i].file = filepath.Join(dir, name)
			r.meter.expect(tasks[i].file)
		}
	}
	return nil
}

func (t lmTask) leaf(dst []byte, record pyjson.Value) ([]byte, error) {
	if record.Kind() != pyjson.Object {
		return nil, errors.New("the line is not an object; give the samples as lm-eval wrote them")
	}
	id, ok := pythonFloat(record.Get("doc_id"))
	if !ok && record.Get("doc_id").Kind() != pyjson.Missing {
		return nil, errors.New("doc_id is not a number; give the samples as lm-eval wrote them")
	}
	dst = pyjson.AppendQuoted(append(dst, `{"task":`...), t.name)
	dst = strconv.AppendFloat(append(dst, `,"doc_id":`...), math.Trunc(id), 'f', -1, 64)
	dst = append(dst, `,"target":`...)
	if target := record.Get("target"); target.Kind() == pyjson.Missing {
		dst = append(dst, `""`...)
	} else {
		dst = target.AppendText(dst)
	}
	dst = append(dst, `,"filtered_resps":`...)
	if responses := record.Get("filtered_resps"); responses.Truthy() {
		dst = append(dst, responses.Raw()...)
	} else {
		dst = append(dst, "[]"...)
	}
	for key, value := range record.Members() {
		if _, ok := value.Numeric(); ok && !slices.ContainsFunc([]string{"task", "doc_id", "target", "filtered_resps"}, key.Is) {
			dst = append(append(append(append(dst, ','), key.Raw()...), ':'), value.Raw()...)
		}
	}
	return append(dst, '}'), nil
}

// summaries feeds the leaves of a run without samples: each task's metrics.
func summaries(tasks []lmTask) feed {
	return func(p *pipeline) error {
		for _, task := range tasks {
			summary := map[string]any{"task": task.name}
			for _, metric := range task.metrics {
				summary[metric.Key] = metric.Value
			}
			err := p.addText(func(dst []byte) ([]byte, int, error) {
				text, err := json.Marshal(summary)
				return append(dst, text...), 1, err
			})
			if err != nil {
				return err
			}
		}
		return nil
	}
}
