package logs

import (
	"strings"
	"testing"

	"example.org/valid/bundle"
	"example.org/valid/bundle/internal/expect"
)

const lmResults = `{"results":{
	"b_c":{"alias":"b","acc,none":0.1234567,"acc_stderr,none":1,"em,strict":" 1_0.5 ","ok":true,"bad":NaN,"hex":"0x1p2","far":"inf"},
	"a":{"acc,none":1},"group":{"alias":" "}},
	"group_subtasks":{"group":["a"]},"n-shot":{},"date":0,
	"config":{"model":"hf","model_args":"dtype=x, pretrained=org/name","num_fewshot":0,"batch_size":8,"limit":0.5}}`

func TestLMEvalRules(t *testing.T) {
	path := write(t, "results_7.json", lmResults,
		"samples_b_c_7.jsonl", `{"doc_id":"3","target":[1,"x"],"filtered_resps":null,"acc":true,"nan":NaN,"text":"1","task":5}`+"\n"+`{"target":null}`,
		"samples_a_7.jsonl", "{\"filtered_resps\":[\"\u2028\"]}",
		"samples_a_8.jsonl", "another run")
	var notices []string
	b := expect.OK(Build(t.Context(), path, Options{Notice: func(n string) { notices = append(notices, n) }}))(t)
	expect.Equal(t, disclose(t, b, path), []string{
		`{"acc":true,"doc_id":3,"filtered_resps":[],"target":"[1, 'x']","task":"b_c"}`,
		`{"doc_id":0,"filtered_resps":[],"target":"None","task":"b_c"}`,
		"{\"doc_id\":0,\"filtered_resps\":[\"\u2028\"],\"target\":\"\",\"task\":\"a\"}",
	})
	expect.Equal(t, []string{b.ModelID, b.TaskID, b.GeneratedAt}, []string{"org/name", "a|b_c|group", "1970-01-01T00:00:00+00:00"})
	expect.Equal(t, b.Metrics, []bundle.Metric{{Key: "b_c/acc", Value: 0.123457}, {Key: "b_c/em,strict", Value: 10.5}, {Key: "b_c/ok", Value: 1}, {Key: "a/acc", Value: 1}})
	expect.Equal(t, strings.Contains(string(b.Canonical()), `"harness_version":"lm-evaluation-harness","meta":{"batch_size":"8","limit":0.5,"num_fewshot":0}`), true)
	expect.Equal(t, notices, nil)

	// A bundle says enough to find its tasks and their order again.
	for _, only := range [][]string{{"a"}, {"a", "b_c"}} {
		chosen := expect.OK(Build(t.Context(), path, Options{Only: only}))(t)
		expect.Equal(t, strings.HasSuffix(disclose(t, chosen, path)[0], `"task":"a"}`), true)
	}
}

func TestLMEvalWithoutSamplesSaysSo(t *testing.T) {
	path, notice := write(t, "results_7.json", lmResults), ""
	b := expect.OK(Build(t.Context(), path, Options{Notice: func(n string) { notice = n }}))(t)
	expect.Equal(t, disclose(t, b, path), []string{`{"acc":0.1234567,"em,strict":10.5,"ok":1,"task":"b_c"}`, `{"acc":1,"task":"a"}`, `{"task":"group"}`})
	expect.Equal(t, strings.Contains(notice, "says nothing about outputs"), true)
}
