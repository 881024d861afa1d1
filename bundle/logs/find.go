package logs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.org/valid/bundle/internal/pyjson"
)

// A kind is a format of log.
type kind struct {
	name string
	read func(r *reading, ctx context.Context, path string) error
	// bare samples name no model, task or metric.
	bare bool
	// hasParts and needsSamples say which options apply.
	hasParts, needsSamples bool
}

var (
	jsonLines     = &kind{name: "JSON Lines samples", read: (*reading).readLines, bare: true}
	jsonArray     = &kind{name: "an array of samples", read: (*reading).readArray, bare: true}
	wrappedBundle = &kind{name: "a bundle with its samples", read: (*reading).readWrapped, bare: true}
	inspectJSON   = &kind{name: "an Inspect log", read: (*reading).readInspectJSON, hasParts: true}
	inspectZip    = &kind{name: "an Inspect log", read: (*reading).readInspectZip, hasParts: true}
	lmEval        = &kind{name: "an lm-eval run", read: (*reading).readLMEval, hasParts: true}
	evalReport    = &kind{name: "an inspect_evals report", read: (*reading).readReport, needsSamples: true}
)

type log struct {
	path string
	kind *kind
}

func find(ctx context.Context, path string) (log, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return log{}, err
	case info.IsDir():
		return findIn(ctx, path)
	case !info.Mode().IsRegular():
		return log{path, jsonLines}, nil // a pipe can be read only once
	}
	k, err := kindOf(ctx, path)
	return log{path, k}, err
}

func extension(path string) string { return strings.ToLower(filepath.Ext(path)) }

func kindOf(ctx context.Context, path string) (k *kind, err error) {
	switch extension(path) {
	case ".jsonl", ".ndjson":
		return jsonLines, nil
	case ".yaml", ".yml":
		return evalReport, nil
	case ".eval":
		return inspectZip, nil
	}
	err = new(meter).stream(ctx, path, func(s *pyjson.Stream) error {
		first, err := s.Peek()
		switch {
		case errors.Is(err, io.EOF):
			return errors.New("the file is empty")
		case err != nil:
			return err
		case first == '{':
			k, err = kindOfObject(s)
		case first == 'P': // no JSON starts as a zip does
			k = inspectZip
		case first == '[' && extension(path) == ".json":
			k = jsonArray
		default:
			k = jsonLines
		}
		return err
	})
	return k, err
}

// kindOfObject tells the files that start with an object apart by its keys.
func kindOfObject(s *pyjson.Stream) (*kind, error) {
	isInspect := errors.New("an Inspect log") // stops short of its samples
	starts := map[string]byte{}
	err := s.Members(func(key pyjson.Value, first byte) error {
		switch name := key.Str(); name {
		case "eval", "status", "results", "bundle", "samples", "outputs_merkle_root":
			starts[name] = first
		}
		if starts["eval"] == '{' && starts["status"] == '"' {
			return isInspect
		}
		return s.Skip()
	})
	switch {
	case errors.Is(err, isInspect):
		return inspectJSON, nil
	case err != nil:
		return nil, err
	case s.End() != nil:
		return jsonLines, nil
	case starts["bundle"] == '{' && starts["samples"] == '[':
		return wrappedBundle, nil
	case starts["bundle"] == '{' || starts["outputs_merkle_root"] != 0:
		return nil, errors.New("this is a bundle without its samples; give the log or samples that it was built from")
	case starts["results"] == '{':
		return lmEval, nil
	default:
		return nil, errors.New("this JSON object is neither an Inspect log nor lm-eval results; put samples one a line in a .jsonl file")
	}
}

// findIn returns the only log in a folder or in the folders just below it.
func findIn(ctx context.Context, dir string) (log, error) {
	found, err := logsIn(ctx, dir, 1)
	if err != nil {
		return log{}, err
	}
	switch len(found) {
	case 0:
		return log{}, fmt.Errorf("%s holds no .jsonl samples, Inspect log or lm-eval results; name the file", dir)
	case 1:
		return found[0], nil
	default:
		return log{}, fmt.Errorf("%s holds %d logs, such as %q and %q; name one", dir, len(found), found[0].path, found[1].path)
	}
}

func logsIn(ctx context.Context, dir string, deeper int) ([]log, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var found []log
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && deeper > 0:
			below, err := logsIn(ctx, path, deeper-1)
			if err != nil {
				return nil, err
			}
			found = append(found, below...)
		case !entry.IsDir() && slices.Contains([]string{".jsonl", ".ndjson", ".eval", ".json"}, extension(path)):
			// A harness leaves other JSON beside its log, which is no error.
			if k, err := kindOf(ctx, path); err == nil && k != jsonArray && k != wrappedBundle {
				found = append(found, log{path, k})
			}
		}
	}
	stamps := map[string]bool{}
	for _, l := range found {
		stamps[stampOf(l.path)] = stamps[stampOf(l.path)] || l.kind == lmEval
	}
	return slices.DeleteFunc(found, func(l log) bool {
		return l.kind == jsonLines && strings.HasPrefix(filepath.Base(l.path), samplesPrefix) && stamps[stampOf(l.path)]
	}), ctx.Err()
}
