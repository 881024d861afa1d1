package testnet

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// The demo's study fits a nearest-centroid classifier to three overlapping
// clusters, and measures its accuracy on test points that a seed picks.
const (
	clusters      = 3
	trainingSize  = 300
	testSetSize   = 1000
	evaluatedSize = 200

	testSetFile = "test.json"
	modelFile   = "model.json"
)

type point struct {
	X, Y  float64
	Label int
}

// A study is the files that its researcher deposits.
type study struct{ testSet, model []byte }

func newStudy() study {
	random := rand.New(rand.NewPCG(20, 27))
	draw := func(n int) []point {
		points := make([]point, n)
		for i := range points {
			label := i % clusters
			sin, cos := math.Sincos(2 * math.Pi * float64(label) / clusters)
			points[i] = point{2*cos + random.NormFloat64(), 2*sin + random.NormFloat64(), label}
		}
		return points
	}
	centroids := make([]point, clusters)
	for _, p := range draw(trainingSize) {
		c := &centroids[p.Label]
		c.X, c.Y, c.Label = c.X+p.X*clusters/trainingSize, c.Y+p.Y*clusters/trainingSize, p.Label
	}
	testSet, _ := json.Marshal(draw(testSetSize)) // finite numbers always encode
	model, _ := json.Marshal(centroids)
	return study{testSet, model}
}

func (s study) archive() ([]byte, error) {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for _, file := range []struct {
		name string
		data []byte
	}{{testSetFile, s.testSet}, {modelFile, s.model}} {
		member, err := w.Create(file.name)
		if err == nil {
			_, err = member.Write(file.data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return buf.Bytes(), err
}

// evaluate runs the model in a folder on its test set, and returns a line of
// JSON for each sample.
func evaluate(folder string, seed uint64) (samples []byte, err error) {
	var testSet, centroids []point
	read := func(name string, into *[]point) error {
		data, err := os.ReadFile(filepath.Join(folder, name))
		return errors.Join(err, json.Unmarshal(data, into))
	}
	if err := errors.Join(read(testSetFile, &testSet), read(modelFile, &centroids)); err != nil {
		return nil, err
	}
	for _, id := range rand.New(rand.NewPCG(seed, 0)).Perm(len(testSet))[:evaluatedSize] {
		p, nearest := testSet[id], centroids[0]
		for _, c := range centroids {
			if math.Hypot(p.X-c.X, p.Y-c.Y) < math.Hypot(p.X-nearest.X, p.Y-nearest.Y) {
				nearest = c
			}
		}
		samples = fmt.Appendf(samples, `{"id": %d, "label": %d, "predicted": %d, "correct": %t}`+"\n", id, p.Label, nearest.Label, p.Label == nearest.Label)
	}
	return samples, nil
}
