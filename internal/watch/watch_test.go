package watch_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"
	"time"

	"example.org/valid/chain"
	"example.org/valid/harmony"
	"example.org/valid/internal/api"
	"example.org/valid/internal/runner"
	"example.org/valid/internal/watch"
	"example.org/valid/testnet"
)

const claim = `{"version": "prml/0.1", "claim_id": "019b7a2e-5c40-7d11-9a3b-6f0e4c2d8b71", "created_at": "2026-01-02T09:30:00Z",
	"metric": "accuracy", "comparator": ">=", "threshold": 0.9, "seed": 42, "producer": {"id": "lab.example"},
	"dataset": {"id": "digits", "hash": "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"}}`

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestAWatcherOutlastsASleepingConvenerAndARestartOfItsDaemon(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx, stop := context.WithTimeout(t.Context(), 3*time.Minute)
	defer stop()
	archive := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "deposit") }))
	defer archive.Close()
	cluster := testnet.NewCluster(t.TempDir())
	defer func() { must(cluster.Close()) }()
	must(cluster.Grow(ctx, 3))
	researcher, validator := cluster.Nodes[1], cluster.Nodes[2]
	submitted, err := researcher.Submit(ctx, api.Submission{
		DataHash: fmt.Sprintf("%x", sha256.Sum256([]byte("deposit"))), URL: archive.URL + "/data", Validators: 1, Claim: []byte(claim),
	})
	must(err)
	must(cluster.Settle(ctx))
	must(researcher.Stop())

	log := make(logLines, 1000)
	await := func(text string) {
		t.Helper()
		for line := ""; !strings.Contains(line, text); t.Log(line) {
			select {
			case line = <-log:
			case <-ctx.Done():
				t.Fatalf("the watcher never said %q", text)
			}
		}
	}
	w := &watch.Watcher{
		Policy: watch.Policy{
			Disciplines: harmony.Disciplines(), Researchers: []chain.Agent{researcher.Agent}, MaxRun: time.Minute,
			// This bounds the download and the signing of the offer too, which must not fail.
			Patience: 5 * time.Second,
		},
		Dir: validator.Dir, Into: t.TempDir(), Fetch: runner.Options{AllowPrivate: true}, Every: 100 * time.Millisecond,
		Argv: []string{"sh", "-c", `echo '{"correct": true}' > "$VALID_OUTPUT/samples.jsonl"`}, Mean: "correct",
		Log: slog.New(slog.NewTextHandler(log, nil)),
	}
	done := make(chan watch.Tally, 1)
	go func() {
		tally, _ := w.Run(ctx)
		done <- tally
	}()

	await("has no seat yet")
	must(validator.Stop())
	await("waiting for the daemon")
	must(validator.Start(ctx, nil))
	must(researcher.Start(ctx, nil))
	await("sealed a verdict")
	view, err := researcher.Wait(ctx, submitted.Request)
	must(err)
	stop()
	if tally := <-done; view.Outcome != harmony.Reproduced || tally != (watch.Tally{Sealed: 1}) {
		t.Errorf("got %q and %+v", view.Outcome, tally)
	}
}
