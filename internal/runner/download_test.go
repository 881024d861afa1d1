package runner

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"example.org/valid/internal/fault"
)

var (
	payload   = bytes.Repeat([]byte("0123456789"), 1000)
	loginPage = []byte("\n<!DOCTYPE html><title>Sign in</title>")
)

// inTurn answers each request with the next handler, and expects all to be used.
func inTurn(t *testing.T, handlers ...http.HandlerFunc) http.HandlerFunc {
	var used atomic.Int32
	t.Cleanup(func() {
		if int(used.Load()) != len(handlers) {
			t.Errorf("%d requests, want %d", used.Load(), len(handlers))
		}
	})
	return func(w http.ResponseWriter, r *http.Request) {
		handlers[min(int(used.Add(1)), len(handlers))-1](w, r)
	}
}

func partly(w http.ResponseWriter) {
	w.Header().Set("Content-Length", strconv.Itoa(len(payload)))
	_, _ = w.Write(payload[:4000])
	w.(http.Flusher).Flush()
}

func drops(w http.ResponseWriter, _ *http.Request)  { partly(w) }
func hangsUp(http.ResponseWriter, *http.Request)    { panic(http.ErrAbortHandler) }
func silent(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func stalls(w http.ResponseWriter, r *http.Request) {
	partly(w)
	silent(w, r)
}

// whole ignores any range, and states no length.
func whole(data []byte) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }
}

func part(first, last int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", first, last, len(payload)))
		w.WriteHeader(http.StatusPartialContent)
		_, _ = w.Write(payload[first : last+1])
	}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

func resumes(t *testing.T, from int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if got, want := r.Header.Get("Range"), fmt.Sprintf("bytes=%d-", from); got != want {
			t.Errorf("Range is %q, want %q", got, want)
		}
		content(payload)(w, r)
	}
}

func TestDownloadRecovers(t *testing.T) {
	type turns = []http.HandlerFunc
	for name, handlers := range map[string]turns{
		"a dropped connection": {drops, resumes(t, 4000)},
		"an outage":            {drops, hangsUp, hangsUp, resumes(t, 4000)},
		"an ignored range":     {drops, whole(payload)},
		"a short range":        {drops, part(4000, 5999), resumes(t, 6000)},
		"the wrong range":      {drops, part(10, 20), content(payload)},
		"a changed file":       {drops, content(bytes.Repeat([]byte("x"), 9000)), drops, resumes(t, 4000)},
		"a shorter file":       {drops, content([]byte("x")), content(payload)},
	} {
		t.Run(name, func(t *testing.T) {
			wantFile(t, served(t, payload, inTurn(t, handlers...)), "data.bin", string(payload))
		})
	}
}

func TestDownloadGivesUp(t *testing.T) {
	handlers := slices.Repeat([]http.HandlerFunc{drops}, maxFruitless+2)
	wantRefused(t, served(t, payload, inTurn(t, handlers...)), fault.Unavailable, "repeat the command")
}

func TestStallEndsADownloadAndKeepsIt(t *testing.T) {
	// The test rings each try's watchdog itself, once the server has gone silent.
	watchdogs := make(chan func(), 1)
	ring := func() { (<-watchdogs)() }
	opts := served(t, payload, inTurn(t, stalls, func(w http.ResponseWriter, r *http.Request) {
		ring()
		silent(w, r)
	}, resumes(t, 4000)))
	stalling := opts
	stalling.afterFunc = func(d time.Duration, f func()) *time.Timer {
		watchdogs <- f
		return time.NewTimer(d)
	}
	stalling.Progress = func(stage Stage, done, _ int64) {
		if stage == Downloading && done == 4000 {
			ring()
		}
	}
	wantRefused(t, stalling, fault.Unavailable, "silent for 1m")
	wantFile(t, opts, "data.bin", string(payload))
}

func TestASilentServerIsGivenUp(t *testing.T) {
	opts := served(t, payload, silent)
	opts.Stall = time.Millisecond
	wantRefused(t, opts, fault.Unavailable, "silent for 1ms")
}

func TestInterruptThenExpiredLoginLoseNothing(t *testing.T) {
	opts := served(t, payload, inTurn(t, stalls, whole(loginPage), content(loginPage), content(loginPage), resumes(t, 4000)))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	opts.Progress = func(stage Stage, done, total int64) {
		if stage == Downloading && done == 4000 && total == int64(len(payload)) {
			cancel()
		}
	}
	_, err := Fetch(ctx, opts)
	wantError(t, err, fault.Unavailable, "interrupted")
	wantRefused(t, opts, fault.Unavailable, "login page")
	wantRefused(t, opts, fault.Unavailable, "login page")
	wantFile(t, opts, "data.bin", string(payload))
}

func TestDownloadExplains(t *testing.T) {
	for words, c := range map[string]struct {
		handler http.HandlerFunc
		kind    fault.Kind
	}{
		"not the deposit that was hashed": {content(payload[1:]), fault.Tampered},
		"landing page":                    {content(loginPage), fault.Unavailable},
		"Git LFS pointer":                 {content([]byte("version https://git-lfs.github.com/spec/v1\n")), fault.Unavailable},
		"is empty":                        {content(nil), fault.Unavailable},
		"401 Unauthorized, so the deposit is gated": {status(401), fault.Unavailable},
		"403 Forbidden, so the deposit is gated":    {status(403), fault.Unavailable},
		"404 Not Found":                             {status(404), fault.NotFound},
		"try again later":                           {status(503), fault.Unavailable},
		"only http and https":                       {http.RedirectHandler("file:///deposit", http.StatusFound).ServeHTTP, fault.Invalid},
	} {
		t.Run(words, func(t *testing.T) {
			// What failed must not spoil the next try.
			opts := served(t, payload, inTurn(t, c.handler, content(payload)))
			wantRefused(t, opts, c.kind, words)
			wantFile(t, opts, "data.bin", string(payload))
		})
	}
}

func TestAWebPageCanBeTheDeposit(t *testing.T) {
	wantFile(t, served(t, loginPage, content(loginPage)), "data.bin", string(loginPage))
}

func TestDownloadLimit(t *testing.T) {
	for _, handler := range []http.HandlerFunc{content(payload), whole(payload)} {
		opts := served(t, payload, handler)
		opts.MaxDownload = int64(len(payload)) - 1
		wantRefused(t, opts, fault.Invalid, "--max-download")
		if held := must(os.Stat(filepath.Join(opts.Into, stateName, opts.Hash.String()))).Size(); held > opts.MaxDownload {
			t.Errorf("%d bytes were written", held)
		}
		opts.MaxDownload++
		wantFile(t, opts, "data.bin", string(payload))
	}
}

func TestContentEncodingIsLeftAlone(t *testing.T) {
	zipped := gzipped(payload)
	wantFile(t, served(t, zipped, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(zipped)
	}), "data.bin", string(zipped))
}
