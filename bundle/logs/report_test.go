package logs

import (
	"fmt"
	"strings"
	"testing"

	"example.org/valid/bundle/internal/expect"
)

const evalYAML = `
arxiv: 2110.14160
group: Mathematics
version: 2-A
metadata: {requires_internet: false}
tasks:
  - {name: other, dataset_samples: 7, human_baseline: {score: 0.1}}
  - {name: sums, dataset_samples: 5, human_baseline: {score: 0.9, source: null}}
evaluation_report:
  commit: 0123456
  timestamp: 2026-03-01T10:00:00Z
  command: inspect eval sums
  version: 1-B
  notes: [first]
  results:
    - {model: org/a, task: sums, provider: Org, time: 2m, date: 2026-03-01, metrics: [{key: accuracy, value: 0.5, stderr: 1}]}
    - {model: org/b, provider: "", metrics: [{key: accuracy, value: 1}]}
`

func TestReport(t *testing.T) {
	path, samples := write(t, "eval.yaml", evalYAML), write(t, "s.jsonl", "1\n2")
	const shape = `{"command":"inspect eval sums","format_version":"v2","generated_at":"2026-03-01T10:00:00Z",` +
		`"meta":{"eval_group":"Mathematics","eval_version":"1-B","human_baseline":{"score":%v},"notes":["first"],"paper_arxiv":"2110.1416",%s,"task_version":"2-A"},` +
		`"metrics":[{"key":"accuracy","value":%v}],"model_id":%q,"outputs_merkle_root":"%x","repo_commit":"0123456","samples":{"completed":2,"total":%d},"task_id":%q}`
	root := expect.OK(Build(t.Context(), samples, named()))(t).Root
	for result, want := range []string{
		fmt.Sprintf(shape, 0.9, `"provider":"Org","requires_internet":false,"run_date":"2026-03-01","run_time":"2m"`, 0.5, "org/a", root, 5, "sums"),
		fmt.Sprintf(shape, 0.1, `"requires_internet":false`, 1, "org/b", root, 2, "overall"),
	} {
		expect.Equal(t, string(expect.OK(Build(t.Context(), path, Options{Samples: samples, Result: result}))(t).Canonical()), want)
	}

	_, err := Build(t.Context(), path, Options{})
	expect.Error(t, err, "--samples FILE")
	_, err = Build(t.Context(), path, Options{Samples: samples, Result: 2})
	expect.Error(t, err, "choose from 0 to 1")
}

func TestReportRefusesAnAliasBomb(t *testing.T) {
	bomb := "a0: &a0 [x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 9))
	}
	_, err := Build(t.Context(), write(t, "eval.yaml", bomb+"evaluation_report: {notes: *a12}"), Options{Samples: "unread"})
	expect.Error(t, err, "alias")
}
