package prml

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"
)

// A Draft is the choices behind a new version 0.1 manifest.
type Draft struct {
	Metric, Comparator string
	Threshold          float64
	// If either is empty, the file holds a placeholder for it.
	DatasetID, DatasetHash string
	Seed                   uint64
	Producer               string
}

// Encode returns the draft as a file, with a fresh claim_id. The file is a
// valid manifest, but for a placeholder in dataset.hash.
func (d Draft) Encode(s Syntax, at time.Time) ([]byte, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return nil, err
	}
	var empty *value
	dataset := empty.with("id", textValue(cmp.Or(d.DatasetID, "your-dataset-id")))
	hashed := func(hash string) *value { return dataset.with("hash", textValue(cmp.Or(d.DatasetHash, hash))) }
	root := empty.
		with("version", textValue(version01)).
		with("claim_id", textValue(id.String())).
		with("created_at", textValue(at.UTC().Format(lockTimeLayout))).
		with("metric", textValue(d.Metric)).
		with("comparator", textValue(d.Comparator)).
		with("threshold", floatValue(d.Threshold)).
		with("dataset", hashed(strings.Repeat("0", 64))).
		with("seed", &value{kind: integer, text: strconv.FormatUint(d.Seed, 10)}).
		with("producer", empty.with("id", textValue(d.Producer)))
	if _, err := new(report).manifest(root); err != nil {
		return nil, err
	}
	return encode(root.with("dataset", hashed("REPLACE-WITH-THE-SHA-256-OF-THE-DATASET")), s), nil
}
