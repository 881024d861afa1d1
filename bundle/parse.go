package bundle

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"example.org/valid/bundle/internal/pyjson"
)

// The limits on a bundle.
const (
	// MaxSize bounds the canonical form.
	MaxSize = 2 << 20
	// MaxDepth bounds the nesting of arrays and objects.
	MaxDepth = 64
	// maxFileSize bounds a file in any layout, less a wrapper's samples.
	maxFileSize = 4 * MaxSize
)

// Parse reads a bundle in the plain, flat or wrapped shape. It is safe on
// hostile input: it refuses a bundle beyond [MaxSize] or [MaxDepth], and more
// than 8 MiB of JSON around a wrapper's samples, which it skips.
func Parse(data []byte) (*Bundle, error) { return read(bytes.NewReader(data)) }

// ReadFile is [Parse] for a file, which it does not hold in memory.
func ReadFile(path string) (*Bundle, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	b, err := read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return b, nil
}

func read(r io.Reader) (*Bundle, error) {
	stream := pyjson.NewStream(r)
	file, err := stream.Document(maxFileSize, map[string]func() error{"samples": stream.Skip})
	if errors.Is(err, pyjson.ErrTruncated) {
		return nil, fmt.Errorf("%w; build the bundle again (Python's json.dump(bundle.__dict__) leaves such a file)", err)
	} else if err != nil {
		return nil, fmt.Errorf("not a bundle: %w", err)
	}
	inner := file.Get("bundle")
	if inner.Kind() != pyjson.Object || file.Get("samples").Kind() == pyjson.Object || isFlat(file) {
		return fromText(file.Raw())
	}
	b, err := fromText(inner.Raw())
	if err != nil {
		return nil, err
	}
	b.Wrapped, b.StatedHash = true, file.Get("_source", "bundle_sha256").Str()
	if hash := b.Hash(); b.StatedHash != "" && b.StatedHash != hex.EncodeToString(hash[:]) {
		b.warn("the file states the bundle hash %.64q, which is not the hash of the bundle in it", b.StatedHash)
	}
	return b, nil
}

func isFlat(v pyjson.Value) bool {
	return v.Get("samples").Kind() == pyjson.Missing && v.Get("samples_completed").Set()
}

func fromText(text []byte) (*Bundle, error) {
	received, err := withinLimits(text)
	if err != nil {
		return nil, err
	}
	v, err := withinLimits(plainShape(received))
	if err != nil {
		return nil, err
	}
	b := &Bundle{canonical: v.Raw(), members: objectOf(v), metaStrings: map[string]string{}}
	for _, read := range []func(pyjson.Value) error{b.readNames, b.readCommitment, b.readMetrics, b.readOptional} {
		if err := read(v); err != nil {
			return nil, err
		}
	}
	if !isFlat(received) && !bytes.Equal(received.Raw(), b.canonical) {
		b.warn("optional keys that are null count as unset, and are not hashed")
	}
	b.warnOfUnknownKeys(v)
	return b, nil
}

// withinLimits returns a bundle's JSON in canonical form, parsed.
func withinLimits(text []byte) (pyjson.Value, error) {
	text, err := canonicalize(text, MaxDepth)
	if err != nil {
		return pyjson.Value{}, err
	}
	if len(text) > MaxSize {
		return pyjson.Value{}, fmt.Errorf("the bundle is larger than the limit of %d MiB; move bulk out of meta", MaxSize>>20)
	}
	return pyjson.Parse(text)
}

var (
	requiredKeys       = []string{"format_version", "model_id", "task_id", "generated_at", "metrics", "samples", "outputs_merkle_root"}
	optionalKeys       = []string{"repo_commit", "harness_version", "command", "prml_lock_hash", "meta"}
	requiredMetricKeys = []string{"key", "value"}
	optionalMetricKeys = []string{"stderr", "filter"}
)

// plainShape nests the counts of the flat shape, and drops unset optional keys.
func plainShape(v pyjson.Value) []byte {
	o := objectOf(v).withoutNull(optionalKeys...)
	if isFlat(v) {
		counts := object{{"completed", v.Get("samples_completed").Raw()}, {"total", v.Get("samples_total").Raw()}}
		o = append(o.without("samples_completed", "samples_total"), member{"samples", counts.text()})
	}
	var metrics [][]byte
	for metric := range v.Get("metrics").Items() {
		metrics = append(metrics, objectOf(metric).withoutNull(optionalMetricKeys...).text())
	}
	return append(o.without("metrics"), member{"metrics", fmt.Appendf(nil, "[%s]", bytes.Join(metrics, []byte(",")))}).text()
}

func (b *Bundle) readNames(v pyjson.Value) error {
	for _, field := range []struct {
		key   string
		value *string
	}{{"format_version", (*string)(&b.FormatVersion)}, {"model_id", &b.ModelID}, {"task_id", &b.TaskID}, {"generated_at", &b.GeneratedAt}} {
		if *field.value = v.Get(field.key).Str(); *field.value == "" {
			return fmt.Errorf("not a bundle of any version: %s must be a string that is not empty; build one from the log", field.key)
		}
	}
	return b.FormatVersion.Validate()
}

func (b *Bundle) readCommitment(v pyjson.Value) error {
	var rooted, counted, declared bool
	b.Root, rooted = parseDigest(v.Get("outputs_merkle_root").Str())
	b.Completed, counted = v.Get("samples", "completed").Int()
	b.Total, declared = v.Get("samples", "total").Int()
	switch {
	case !rooted:
		return errors.New("outputs_merkle_root must be 64 lower-case hex digits")
	case !counted || !declared || b.Completed < 1:
		return errors.New("samples must hold completed and total, as whole numbers from 1")
	case b.Completed > b.Total:
		return fmt.Errorf("%d samples were completed, which is more than the declared total of %d", b.Completed, b.Total)
	case b.Completed < b.Total:
		b.warn("only %d of the declared %d samples were completed; nothing commits to the rest", b.Completed, b.Total)
	}
	return nil
}

func (b *Bundle) readMetrics(v pyjson.Value) error {
	for item := range v.Get("metrics").Items() {
		value, valid := item.Get("value").Float()
		metric := Metric{Key: item.Get("key").Str(), Value: value}
		if stderr := item.Get("stderr"); stderr.Set() {
			f, ok := stderr.Float()
			metric.Stderr, valid = &f, valid && ok
		}
		if filter := item.Get("filter"); filter.Set() {
			metric.Filter, valid = new(filter.Str()), valid && filter.Kind() == pyjson.String
		}
		if !valid || metric.Key == "" {
			return fmt.Errorf("metric %d needs a key and a numeric value; a stderr must be a number, and a filter a string", len(b.Metrics)+1)
		}
		b.Metrics = append(b.Metrics, metric)
	}
	if len(b.Metrics) == 0 {
		return errors.New("metrics must be an array of at least one metric")
	}
	return nil
}

func (b *Bundle) readOptional(v pyjson.Value) error {
	for _, key := range optionalKeys {
		kind, name := pyjson.String, "a string"
		if key == "meta" {
			kind, name = pyjson.Object, "an object"
		}
		if value := v.Get(key); value.Set() && value.Kind() != kind {
			return fmt.Errorf("%s must be %s", key, name)
		}
	}
	for key, value := range v.Get("meta").Members() {
		b.metaStrings[key.Str()] = value.Str()
	}
	if lock := v.Get("prml_lock_hash"); lock.Set() {
		b.PRMLLockHash = lock.Str()
		return validateLock(b.PRMLLockHash)
	}
	return nil
}

func validateLock(hash string) error {
	if _, ok := parseDigest(hash); !ok {
		return fmt.Errorf("the PRML lock %.70q is not 64 lower-case hex digits; give the hash of the manifest", hash)
	}
	return nil
}

func (b *Bundle) warnOfUnknownKeys(v pyjson.Value) {
	const named = 5
	var unknown []string
	find := func(prefix string, o pyjson.Value, required, optional []string) {
		for key := range o.Members() {
			if len(unknown) == named || slices.ContainsFunc(required, key.Is) || slices.ContainsFunc(optional, key.Is) {
				continue
			}
			if name := prefix + key.Str(); !slices.Contains(unknown, name) {
				unknown = append(unknown, name)
			}
		}
	}
	find("", v, requiredKeys, optionalKeys)
	find("samples.", v.Get("samples"), []string{"completed", "total"}, nil)
	for metric := range v.Get("metrics").Items() {
		find("metrics.", metric, requiredMetricKeys, optionalMetricKeys)
	}
	if len(unknown) > 0 {
		b.warn("unknown keys such as %.40q are hashed as received, which the Python library cannot do", unknown)
	}
}

func (b *Bundle) warn(format string, args ...any) {
	b.warnings = append(b.warnings, fmt.Sprintf(format, args...))
}

// parseDigest reads 64 lower-case hex digits.
func parseDigest(s string) (digest [32]byte, ok bool) {
	raw, err := hex.DecodeString(s)
	if err != nil || len(raw) != len(digest) || hex.EncodeToString(raw) != s {
		return digest, false
	}
	return [32]byte(raw), true
}
