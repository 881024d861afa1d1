package logs

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/valid/bundle"
	"example.org/valid/bundle/internal/expect"
	"example.org/valid/internal/vectors"
)

type vectorCase struct {
	Kind, Input, Error string
	LoadedRoot         string `json:"v2_root_in_loaded_order"`
	Build              struct {
		Model       string          `json:"model_id"`
		Task        string          `json:"task_id"`
		Metrics     []bundle.Metric `json:"raw_metrics"`
		GeneratedAt string          `json:"generated_at"`
	}
	Options struct {
		Tasks []string `json:"task_names"`
		Total int      `json:"samples_total"`
	}
	Results []struct {
		Version         bundle.Version `json:"format_version"`
		Root, Canonical string
		Hash            string `json:"bundle_hash"`
		ContentHash     string `json:"content_hash"`
		ClaimHash       string `json:"claim_hash"`
		Challenge       json.RawMessage
		Response        *bundle.Response
	}
}

func TestCases(t *testing.T) {
	causes := map[string]string{
		"inspect_refused_cancelled":     `status is "cancelled"`,
		"inspect_refused_no_sample_ids": "sample_ids",
		"inspect_refused_unscored":      "no numeric metrics",
	}
	for _, name := range vectors.Names(t, "bundle", "cases") {
		t.Run(name, func(t *testing.T) {
			c := vectors.Load[vectorCase](t, "bundle", "cases/"+name+"/expected.json")
			path := vectors.Path(t, "bundle", "cases/"+name+"/"+c.Input)
			if c.Error != "" {
				_, err := Build(t.Context(), path, Options{})
				expect.Error(t, err, causes[name])
			} else if len(c.Results) == 0 {
				t.Fatal("the case expects nothing")
			}
			for _, want := range c.Results {
				var b *bundle.Bundle
				if c.Kind == "bundle" {
					b = expect.OK(bundle.ReadFile(path))(t)
				} else {
					b = expect.OK(Build(t.Context(), path, Options{
						FormatVersion: want.Version, Only: c.Options.Tasks, Total: c.Options.Total,
						Model: c.Build.Model, Task: c.Build.Task, Metrics: c.Build.Metrics, GeneratedAt: c.Build.GeneratedAt,
					}))(t)
					checkLeaves(t, b, path)
				}
				expect.Equal(t, string(b.Canonical()), want.Canonical)
				expect.Equal(t, fmt.Sprintf("%x %x %x %x", b.Root, b.Hash(), b.ContentHash(), b.ClaimHash()),
					strings.Join([]string{want.Root, want.Hash, want.ContentHash, want.ClaimHash}, " "))
				if want.Response != nil {
					challenge := expect.OK(bundle.ReadChallenge(bytes.NewReader(want.Challenge)))(t)
					expect.Equal(t, expect.OK(Respond(t.Context(), b, challenge, path, false, Options{}))(t), want.Response)
				}
				if c.LoadedRoot != "" && want.Version == bundle.V2 {
					loaded := expect.OK(bundle.Parse([]byte(strings.Replace(want.Canonical, want.Root, c.LoadedRoot, 1))))(t)
					disclose(t, loaded, path)
				}
			}
		})
	}
}

// checkLeaves compares the disclosed samples with the case's leaves, if it has them.
func checkLeaves(t *testing.T, b *bundle.Bundle, path string) {
	got := disclose(t, b, path)
	if want, err := os.ReadFile(filepath.Join(filepath.Dir(path), "leaves.jsonl")); err == nil {
		expect.Equal(t, strings.Join(got, "\n")+"\n", string(want))
	}
}

// disclose verifies a bundle against its log, and returns every leaf by way of
// a challenge that draws them all.
func disclose(t *testing.T, b *bundle.Bundle, path string) []string {
	t.Helper()
	if v := expect.OK(Verify(t.Context(), b, path, Options{}))(t); len(v.Mismatches) > 0 {
		t.Fatal(v.Mismatches)
	}
	challenge := expect.OK(b.NewChallenge(b.Completed))(t)
	response := expect.OK(Respond(t.Context(), b, challenge, path, true, Options{}))(t)
	expect.Equal(t, expect.OK(b.Check(challenge, response))(t).Level, bundle.Samples)
	leaves := make([]string, b.Completed)
	for _, proof := range response.Samples {
		leaves[proof.Index] = string(proof.Sample)
	}
	return leaves
}

func TestPublishedSamplesGiveTheirRootsAndProofs(t *testing.T) {
	for name := range vectors.Load[map[string]any](t, "bundle", "published/expected.json") {
		path := vectors.Path(t, "bundle", "published/"+name)
		b := expect.OK(bundle.ReadFile(path))(t)
		disclose(t, b, path)
		source := vectors.Load[struct {
			Source map[string]json.RawMessage `json:"_source"`
		}](t, "bundle", "published/"+name).Source
		for _, proof := range expect.OK(Respond(t.Context(), b, expect.OK(b.NewChallenge(b.Completed))(t), path, false, Options{}))(t).Samples {
			var published []bundle.Sibling
			if json.Unmarshal(source[fmt.Sprintf("sample_%d_proof", proof.Index)], &published) == nil && !slices.Equal(proof.Path, published) {
				t.Errorf("%s: another proof of sample %d", name, proof.Index)
			}
		}
	}
}

func TestUnixTimes(t *testing.T) {
	for _, c := range vectors.Load[struct {
		Times []struct {
			JSON json.Number
			Text string
		} `json:"unix_to_generated_at"`
	}](t, "bundle", "generated/python_text.json").Times {
		expect.Equal(t, fromUnix(expect.OK(c.JSON.Float64())(t)), c.Text)
	}
}
