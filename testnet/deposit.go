package testnet

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"net/http"
	"strconv"

	"example.org/valid/harmony"
	"example.org/valid/internal/api"
)

// The demo's study throws darts at a unit square to estimate π.
const (
	darts     = 20000
	tolerance = 0.05
	claim     = "20,000 random points estimate π to within 0.05"
)

// throwDarts returns the study's deposit, a CSV file.
func throwDarts() []byte {
	random := rand.New(rand.NewPCG(314, 159))
	deposit := []byte("x,y\n")
	for range darts {
		deposit = fmt.Appendf(deposit, "%.6f,%.6f\n", random.Float64(), random.Float64())
	}
	return deposit
}

// reproduce does a validator's work: it downloads the deposit, checks its hash,
// and works out the estimate.
func reproduce(ctx context.Context, terms harmony.Request) (api.Commit, error) {
	deposit, err := download(ctx, terms.URL)
	if err != nil {
		return api.Commit{}, err
	}
	if sha256.Sum256(deposit) != terms.DataHash {
		return api.Commit{Outcome: string(harmony.UnableToAssess), Details: "The download does not match the data hash."}, nil
	}
	rows, err := csv.NewReader(bytes.NewReader(deposit)).ReadAll()
	if err != nil {
		return api.Commit{}, err
	}
	points, inside := rows[1:], 0
	for _, point := range points {
		x, _ := strconv.ParseFloat(point[0], 64) // the hash vouches for the format
		y, _ := strconv.ParseFloat(point[1], 64)
		if math.Hypot(x, y) <= 1 {
			inside++
		}
	}
	estimate := 4 * float64(inside) / float64(len(points))
	verdict := api.Commit{
		Outcome: string(harmony.Reproduced), Observed: &estimate,
		Details: fmt.Sprintf("%d of %d points fall inside the circle.", inside, len(points)),
	}
	if math.Abs(estimate-math.Pi) > tolerance {
		verdict.Outcome = string(harmony.FailedToReproduce)
	}
	return verdict, nil
}

func download(ctx context.Context, url string) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer func() { _ = resp.Body.Close() }()
	return io.ReadAll(resp.Body)
}
