package logs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"example.org/valid/bundle"
	"example.org/valid/bundle/internal/pyjson"
)

// An inspectSource hashes the samples that picked allows, in the order of the
// file, and returns the log without its samples.
type inspectSource func(h hasher, picked func(ordinal int) bool, collect func(*leaf)) (header pyjson.Value, err error)

func (r *reading) readInspectJSON(ctx context.Context, path string) error {
	return r.readInspect(path, func(h hasher, picked func(int) bool, collect func(*leaf)) (header pyjson.Value, err error) {
		r.meter.expect(path)
		err = r.meter.stream(ctx, path, func(s *pyjson.Stream) error {
			ordinal := -1
			samples := func(p *pipeline) error {
				return s.Items(func() error {
					if ordinal++; !picked(ordinal) {
						return s.Skip()
					}
					return p.addText(s.AppendValue)
				})
			}
			header, err = s.Document(maxHeader, map[string]func() error{
				"samples":    func() error { return h.run(ctx, samples, collect) },
				"reductions": s.Skip,
			})
			if err != nil {
				return err
			}
			return checkFinished(header)
		})
		return header, err
	})
}

func checkFinished(header pyjson.Value) error {
	if status := header.Get("status"); !status.Is("success") {
		return fmt.Errorf("the run's status is %.30q, not success; finish it with `inspect eval-retry`", status.Text())
	}
	if header.Get("invalidated").Truthy() {
		return errors.New("samples of this run were invalidated; run them again with `inspect eval-retry`")
	}
	return nil
}

func (r *reading) readInspect(path string, source inspectSource) error {
	if len(r.Means) > 0 {
		return fmt.Errorf("%s: Inspect scores are hashed as text, so they have no mean; leave out --mean to use the log's own metrics", path)
	}
	var samples []*inspectSample // as pointers, so that growing the list copies little
	h := hasher{version: r.FormatVersion, shape: inspectLeaf, identify: keyOfSample}
	header, err := source(h, func(int) bool { return true }, func(l *leaf) {
		samples = append(samples, &inspectSample{l.key, l.digest, len(samples)})
	})
	if err != nil {
		return err
	}
	if err := r.describeInspect(header); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	ordered, err := r.plant(header, samples)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if len(r.disclosed) == 0 || r.tree.Root() != r.against.Root {
		return nil
	}

	// Only now is it known which samples were drawn, so those are read again.
	drawn := map[int]bool{}
	for index := range r.disclosed {
		if index < len(ordered) {
			drawn[ordered[index].ordinal] = true
		}
	}
	texts := map[[32]byte][]byte{}
	h.keep = func(int) bool { return true }
	_, err = source(h, func(ordinal int) bool { return drawn[ordinal] }, func(l *leaf) { texts[l.digest] = l.text })
	for index := range r.disclosed {
		if index < len(ordered) {
			r.disclosed[index] = texts[ordered[index].digest]
		}
	}
	return err
}

func (r *reading) describeInspect(header pyjson.Value) (err error) {
	eval := header.Get("eval")
	r.draft.ModelID, r.draft.TaskID = eval.Get("model").Str(), cmp.Or(eval.Get("task").Str(), "overall")
	r.draft.RepoCommit = optional(eval.Get("revision", "commit").Str())
	if r.draft.GeneratedAt, err = inUTC(eval.Get("created").Str()); err != nil {
		return fmt.Errorf("eval.created: %w", err)
	}
	if release := eval.Get("packages", "inspect_ai").Or(eval.Get("packages", "inspect-ai")); release.Truthy() {
		r.setMeta("harness_version", "inspect_ai=="+release.Text())
	}
	if version := eval.Get("task_version"); version.Truthy() || version.Kind() == pyjson.String {
		r.setMeta("task_version", version.Text())
	}
	if completed := header.Get("stats", "completed_at").Str(); completed != "" {
		if completed, err = inUTC(completed); err != nil {
			return fmt.Errorf("stats.completed_at: %w", err)
		}
		r.setMeta("completed_at", completed)
	}
	r.draft.Metrics, err = inspectMetrics(header.Get("results", "scores"), r.Only)
	return err
}

// inUTC rewrites an ISO 8601 time, which is in UTC if it has no offset.
func inUTC(text string) (string, error) {
	for _, offset := range []string{"Z07:00", "", "Z0700", "Z07"} {
		if t, err := time.Parse("2006-01-02T15:04:05"+offset, strings.Replace(text, " ", "T", 1)); err == nil {
			return bundle.Timestamp(t), nil
		}
	}
	return "", fmt.Errorf("%.40q is not an ISO 8601 time; give the log as Inspect wrote it", text)
}

func inspectMetrics(scores pyjson.Value, only []string) ([]bundle.Metric, error) {
	var scorers []string
	var kept []pyjson.Value
	uses := map[string]int{}
	for score := range scores.Items() {
		scorers = append(scorers, score.Get("name").Str())
		if len(only) == 0 || slices.Contains(only, score.Get("name").Str()) {
			kept = append(kept, score)
			for _, metric := range score.Get("metrics").Dict() {
				uses[metric.Key.Str()]++
			}
		}
	}
	if err := checkParts("scorer", only, scorers); err != nil {
		return nil, err
	}
	var metrics []bundle.Metric
	for _, score := range kept {
		for _, metric := range score.Get("metrics").Dict() {
			key := metric.Key.Str()
			if uses[key] > 1 {
				key = score.Get("name").Str() + "/" + key
			}
			if value, ok := metric.Value.Get("value").Float(); ok {
				metrics = append(metrics, bundle.Metric{Key: key, Value: value})
			}
		}
	}
	return metrics, nil
}

// checkParts refuses a choice of scorers or tasks that the log does not have.
func checkParts(noun string, chosen, present []string) error {
	for _, name := range chosen {
		if !slices.Contains(present, name) {
			return fmt.Errorf("there is no %s %q; choose from %.80q", noun, name, present[:min(len(present), 30)])
		}
	}
	return nil
}

func inspectLeaf(dst []byte, sample pyjson.Value) ([]byte, error) {
	id, epoch := sample.Get("id"), sample.Get("epoch")
	if _, whole := epoch.Int(); !whole || !id.Set() {
		return nil, errors.New("a sample lacks its id or epoch; give the log as Inspect wrote it")
	}
	dst = id.AppendText(append(dst, `{"id":`...))
	dst = append(append(dst, `,"epoch":`...), epoch.Raw()...)
	dst = appendCompletion(append(dst, `,"output":"`...), sample.Get("output"))
	dst = append(dst, `","scores":{`...)
	separator := ""
	for name, score := range sample.Get("scores").Members() {
		dst = append(append(dst, separator...), name.Raw()...)
		dst = score.Get("value").AppendText(append(dst, `:{"value":`...))
		dst = append(append(append(dst, `,"answer":`...), score.Get("answer").Raw()...), '}')
		separator = ","
	}
	return append(dst, "}}"...), nil
}

// appendCompletion appends the model's answer as the inside of a JSON string.
func appendCompletion(dst []byte, output pyjson.Value) []byte {
	content := output.Get("completion").Or(output.Get("choices").First().Get("message", "content"))
	separator := ""
	for part := range content.Items() {
		if part.Get("type").Is("text") {
			dst = append(append(dst, separator...), part.Get("text").Inner()...)
			separator = `\n`
		}
	}
	return append(dst, content.Inner()...)
}
