package prml

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
)

const mediaType = "application/vnd.prml+yaml"

// A Subject is an artifact that an in-toto Statement is about.
type Subject struct{ Name, SHA256 string }

// ParseSubject reads NAME=sha256:HEX. The name may itself hold an equals sign.
func ParseSubject(s string) (Subject, error) {
	if at := strings.LastIndex(s, "="); at > 0 {
		if digest, ok := strings.CutPrefix(s[at+1:], "sha256:"); ok && isDigest(digest) {
			return Subject{s[:at], digest}, nil
		}
	}
	return Subject{}, fmt.Errorf("%s is not a subject; write NAME=sha256:HEX, with 64 lower-case hex digits", excerpt(s))
}

// An object is printed with its keys sorted.
type object = map[string]any

func (s Subject) descriptor() object {
	return object{"name": s.Name, "digest": object{"sha256": s.SHA256}}
}

func (m *Manifest) datasetSubject() Subject {
	dataset := artifact(m.root.get("dataset"))
	return Subject{dataset.ID, dataset.Hash}
}

// Statement returns the claim as an unsigned in-toto Statement.
func (m *Manifest) Statement() []byte {
	version := m.root.textAt("version")
	predicate := object{"prml_version": version, "manifest_sha256": m.HexHash()}
	for _, key := range []string{"claim_id", "created_at", "metric", "comparator", "threshold", "seed", "producer"} {
		predicate[key] = json.RawMessage(spelled(m.root.get(key)))
	}
	subjects := []Subject{{m.root.textAt("claim_id"), m.HexHash()}, m.datasetSubject()}
	return statement(subjects, "https://falsify.dev/prml/v"+strings.TrimPrefix(version, "prml/"), predicate)
}

// A Run is one evaluation of a claim.
type Run struct {
	Observed float64
	// ManifestName is the base name of the manifest's file.
	ManifestName string
	// Subjects default to the dataset.
	Subjects []Subject
	// URL, which is optional, is where the run can be seen.
	URL string
}

// TestResult judges a run, and returns the verdict as an unsigned in-toto
// Statement. Checking the lock is up to the caller.
func (m *Manifest) TestResult(run Run) (encoded []byte, passed bool, err error) {
	if passed, err = m.Passes(run.Observed); err != nil {
		return nil, false, err
	}
	configuration := Subject{run.ManifestName, m.HexHash()}.descriptor()
	configuration["mediaType"] = mediaType
	predicate := object{"configuration": []object{configuration}, "passedTests": []string{}, "failedTests": []string{}}
	if passed {
		predicate["result"], predicate["passedTests"] = "PASSED", []string{m.Bar()}
	} else {
		predicate["result"], predicate["failedTests"] = "FAILED", []string{m.Bar()}
	}
	if run.URL != "" {
		predicate["url"] = run.URL
	}
	if len(run.Subjects) == 0 {
		run.Subjects = []Subject{m.datasetSubject()}
	}
	return statement(run.Subjects, "https://in-toto.io/attestation/test-result/v0.1", predicate), passed, nil
}

func statement(subjects []Subject, predicateType string, predicate object) []byte {
	descriptors := make([]object, len(subjects))
	for i, s := range subjects {
		descriptors[i] = s.descriptor()
	}
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	// Strings and well-formed JSON cannot fail to encode.
	_ = enc.Encode(object{"_type": "https://in-toto.io/Statement/v1", "subject": descriptors, "predicateType": predicateType, "predicate": predicate})
	return out.Bytes()
}
