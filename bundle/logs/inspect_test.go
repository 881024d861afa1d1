package logs

import (
	"bytes"
	"fmt"
	"hash/crc32"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"

	"example.org/valid/bundle"
	"example.org/valid/bundle/internal/expect"
	"example.org/valid/bundle/internal/pyjson"
)

// inspectLog puts the samples first, which no rule forbids.
func inspectLog(ids string, samples ...string) string {
	return `{"samples":[` + strings.Join(samples, ",") + `],"status":"success",
		"eval":{"model":"m","task":"","created":"2026-01-01T00:30:00.25+01:00","task_version":0,"dataset":{"sample_ids":` + ids + `}},
		"results":{"scores":[{"name":"s","metrics":{"accuracy":{"value":0.5},"std":{"value":NaN}}}]}}`
}

func inspectSampleOf(id, members string) string { return `{"id":` + id + `,"epoch":1,` + members + `}` }

// evalZip packs pairs of name and content, each as two Zstandard frames.
func evalZip(t testing.TB, pairs ...string) string {
	return alteredZip(t, func(*zip.FileHeader) {}, pairs...)
}

func alteredZip(t testing.TB, alter func(*zip.FileHeader), pairs ...string) string {
	var file bytes.Buffer
	archive, packer := zip.NewWriter(&file), expect.OK(zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1)))(t)
	for i := 0; i < len(pairs); i += 2 {
		content := []byte(pairs[i+1])
		packed := packer.EncodeAll(content[len(content)/2:], packer.EncodeAll(content[:len(content)/2], nil))
		header := &zip.FileHeader{
			Name: pairs[i], Method: zstd.ZipMethodWinZip, CRC32: crc32.ChecksumIEEE(content),
			CompressedSize64: uint64(len(packed)), UncompressedSize64: uint64(len(content)),
		}
		alter(header)
		expect.OK(expect.OK(archive.CreateRaw(header))(t).Write(packed))(t)
	}
	expect.Equal(t, archive.Close(), nil)
	return file.String()
}

func TestInspectLeaves(t *testing.T) {
	path := write(t, "log.json", inspectLog(`["b",10,2]`,
		inspectSampleOf("2", `"output":{"completion":"","choices":[{"message":{"content":[{"type":"text","text":""},{"type":"reasoning","text":"no"},{"type":"text","text":"\u00e9"}]}},{}]}`),
		inspectSampleOf("10", `"output":{"choices":[]},"scores":null,"events":[NaN,"\ud83d"]`),
		inspectSampleOf(`"b"`, `"output":{"choices":[{"message":{"content":"as is"}}]},"scores":{"z":{"value":NaN,"answer":""},"a":{"value":1.0}}`),
		inspectSampleOf("99", `"output":{}`),
	))
	b := expect.OK(Build(t.Context(), path, Options{}))(t)
	expect.Equal(t, disclose(t, b, path), []string{
		`{"epoch":1,"id":"b","output":"as is","scores":{"a":{"answer":null,"value":"1.0"},"z":{"answer":"","value":"nan"}}}`,
		`{"epoch":1,"id":"10","output":"","scores":{}}`,
		`{"epoch":1,"id":"2","output":"\né","scores":{}}`,
	})
	expect.Equal(t, []any{b.TaskID, b.GeneratedAt, b.Metrics}, []any{"overall", "2025-12-31T23:30:00.250000+00:00", []bundle.Metric{{Key: "accuracy", Value: 0.5}}})
	expect.Equal(t, bytes.Contains(b.Canonical(), []byte("meta")), false)
}

func TestInspectMetricNames(t *testing.T) {
	scores := expect.OK(pyjson.Parse([]byte(`[{"name":"x","metrics":{"std":{"value":1},"own":{"value":2}}},{"name":"y","metrics":{"std":{"value":NaN}}}]`)))(t)
	expect.Equal(t, expect.OK(inspectMetrics(scores, nil))(t), []bundle.Metric{{Key: "x/std", Value: 1}, {Key: "own", Value: 2}})
	expect.Equal(t, expect.OK(inspectMetrics(scores, []string{"x"}))(t), []bundle.Metric{{Key: "std", Value: 1}, {Key: "own", Value: 2}})
	_, err := inspectMetrics(scores, []string{"z"})
	expect.Error(t, err, `no scorer "z"; choose from ["x" "y"]`)
}

func TestLastMemberOfANameWins(t *testing.T) {
	path := write(t, "no-extension", evalZip(t,
		"header.json", "{}", "samples/1_epoch_1.json", "broken",
		"samples/1_epoch_1.json", inspectSampleOf("1", `"output":{"completion":"second"}`), "header.json", inspectLog("[1]")))
	expect.Equal(t, disclose(t, expect.OK(Build(t.Context(), path, Options{}))(t), path), []string{`{"epoch":1,"id":"1","output":"second","scores":{}}`})
}

func TestInspectRefusals(t *testing.T) {
	sample := inspectSampleOf("1", `"output":{}`)
	whole := inspectLog("[1]", sample)
	members := []string{"header.json", inspectLog("[1]")}
	for i := range 100 {
		members = append(members, fmt.Sprintf("samples/%d_epoch_1.json", i), sample)
	}
	declaring := func(size uint64) string {
		return alteredZip(t, func(h *zip.FileHeader) {
			if h.Name != "header.json" {
				h.UncompressedSize64 = size
			}
		}, members...)
	}
	for text, want := range map[string]string{
		inspectLog("[1,2]", sample):   `sample "2", epoch 1, is listed but not in the log`,
		inspectLog("[1,1,1]", sample): "repeats its ids",
		inspectLog("[1]", `{"id":1}`): "lacks its id or epoch",
		inspectLog("[1]", inspectSampleOf("1", `"output":{"completion":"\ud83d"}`)): "half of a character",
		`{"invalidated":true,` + whole[1:]:                                          "invalidated",
		whole[:len(whole)-20]:                                                       "stops in the middle",
		evalZip(t, members[2:]...):                                                  "no header.json",
		evalZip(t, members...)[:500]:                                                "not a whole .eval log",
		declaring(1 << 40):                                                          "more than the limit of 256 MiB",
		declaring(pyjson.MaxSize):                                                   "zip bomb",
		declaring(5):                                                                "cannot be unpacked",
	} {
		_, err := Build(t.Context(), write(t, "log", text), Options{})
		expect.Error(t, err, want)
	}
}
