package runner

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"time"

	"example.org/valid/internal/fault"
)

// maxFruitless is how many tries in a row may bring nothing new.
const maxFruitless = 5

var (
	errDropped  = errors.New("the connection failed")
	errStalled  = errors.New("the server went silent")
	errBadRange = errors.New("the server sends the wrong part of the file: " + adviseFrom)
)

// A transfer appends a URL's bytes to a file, and hashes them as they pass.
type transfer struct {
	Options
	client *http.Client
	file   *os.File
	digest hash.Hash
	held   int64
	// spliced says that the file came from more than one answer, between which
	// the server's copy may have changed.
	spliced bool
	// afresh asks for the whole file. What is held stays until that arrives.
	afresh bool
}

// download completes the file at path, and returns it open once it has the hash.
func download(ctx context.Context, client *http.Client, path string, opts Options) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	t := &transfer{Options: opts, client: client, file: file}
	if t.digest, t.held, err = digestOf(ctx, file, opts.report(Checking)); err == nil && !t.matches() {
		err = t.complete(ctx)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func (t *transfer) matches() bool { return sum(t.digest) == t.Hash }

func (t *transfer) complete(ctx context.Context) error {
	if t.held > 0 {
		t.Notice("Resuming after %s.", size(t.held))
	}
	err := t.persist(ctx)
	if errors.Is(err, errBadRange) || err == nil && t.spliced && !t.matches() {
		t.Notice("The part that was here does not fit the server's file. Starting afresh.")
		t.afresh = true
		err = t.persist(ctx)
	}
	if err != nil || t.matches() {
		return err
	}
	return errors.Join(mismatch("the download", head(t.file), sum(t.digest), t.Hash), t.discard())
}

func (t *transfer) discard() error {
	t.digest.Reset()
	t.held, t.spliced, t.afresh = 0, false, false
	_, err := t.file.Seek(0, io.SeekStart)
	return errors.Join(err, t.file.Truncate(0))
}

// persist asks for the rest of the file for as long as that gets further.
func (t *transfer) persist(ctx context.Context) error {
	furthest, fruitless, reached := t.held, 0, false
	if t.afresh {
		furthest = 0
	}
	for {
		err := t.try(ctx)
		stalled := errors.Is(err, errStalled)
		switch {
		case t.matches():
			return nil
		case ctx.Err() != nil || !stalled && !errors.Is(err, errDropped):
			return err
		case t.held > furthest && !t.afresh:
			furthest, fruitless, reached = t.held, 0, true
			t.Notice("Stopped after %s: %v. Resuming.", size(t.held), err)
			continue
		case stalled || !reached || fruitless == maxFruitless:
			return fmt.Errorf("%w; repeat the command to carry on, or %s", err, adviseFrom)
		}
		select {
		case <-time.After(t.retryPause << fruitless):
			fruitless++
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// try makes one request for the bytes that are missing.
func (t *transfer) try(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := t.afterFunc(t.Stall, func() { cancel(errStalled) })
	defer watchdog.Stop()

	req, err := http.NewRequestWithContext(ctx, http.MethodGet, t.URL, nil)
	if err != nil {
		return fault.Invalid.Errorf("the request's URL cannot be read (%w): %s", err, adviseFrom)
	}
	req.Header.Set("User-Agent", "valid")
	req.Header.Set("Accept-Encoding", "identity")
	if t.held > 0 && !t.afresh {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", t.held))
	}
	resp, err := t.client.Do(req)
	if err != nil {
		return t.explain(ctx, err)
	}
	defer func() { _ = resp.Body.Close() }()
	body := bufio.NewReaderSize(&meter{Reader: resp.Body, check: func(int64) error {
		watchdog.Reset(t.Stall)
		return nil
	}}, copySize)
	total, err := t.accept(resp, body)
	if err != nil {
		return err
	}
	_, err = body.WriteTo(writerFunc(func(p []byte) (int, error) { return t.store(p, total) }))
	if err == nil && t.held < total {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return t.explain(ctx, err)
	}
	return nil
}

// accept readies the file for an answer's body, and returns the whole file's
// size, or -1.
func (t *transfer) accept(resp *http.Response, body *bufio.Reader) (total int64, err error) {
	switch {
	case resp.StatusCode == http.StatusPartialContent:
		var first, last int64
		total = -1 // it stays so if the server writes *
		parsed, _ := fmt.Sscanf(resp.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &total)
		if parsed < 2 || first != t.held {
			return 0, errBadRange
		}
		t.spliced = t.held > 0
	case resp.StatusCode == http.StatusRequestedRangeNotSatisfiable && t.held > 0:
		return 0, errBadRange
	case resp.StatusCode != http.StatusOK:
		return 0, refusal(resp, len(t.Header) > 0)
	default:
		total = resp.ContentLength
	}
	if total > t.MaxDownload {
		return 0, t.tooLarge(total)
	}
	if resp.StatusCode == http.StatusOK && t.held > 0 {
		// A login that has expired must not cost the gigabytes that are here.
		if start, _ := body.Peek(headSize); isWebPage(start) && !isWebPage(head(t.file)) {
			return 0, webPage("the download")
		}
		if !t.afresh {
			t.Notice("The server cannot resume. Starting afresh.")
		}
		return total, t.discard()
	}
	return total, nil
}

func (t *transfer) store(p []byte, total int64) (int, error) {
	if next := t.held + int64(len(p)); next > t.MaxDownload {
		return 0, t.tooLarge(next)
	}
	n, err := t.file.Write(p)
	t.digest.Write(p[:n])
	t.held += int64(n)
	t.Progress(Downloading, t.held, total)
	return n, err
}

func (t *transfer) tooLarge(atLeast int64) error {
	return fault.Invalid.Errorf("the download is at least %s, over the limit of %s: raise --max-download if you expect that", size(atLeast), size(t.MaxDownload))
}

// explain sorts a try's error into those that another try may mend, and the rest.
func (t *transfer) explain(ctx context.Context, err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // after a redirect, the URL may hold a signature
	}
	disk, isDisk := errors.AsType[*fs.PathError](err)
	switch {
	case fault.Of(err) == fault.Invalid:
		return err
	case isDisk:
		return fmt.Errorf("%w; make room and repeat the command, or choose another folder with --into", disk)
	case errors.Is(context.Cause(ctx), errStalled):
		return fmt.Errorf("%w for %s (see --timeout)", errStalled, t.Stall)
	}
	return fmt.Errorf("%w: %w", errDropped, err)
}

type writerFunc func(p []byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
