package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/valid/internal/daemon"
	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
)

var cheap = Passphrase{Text: "correct horse", WorkFactor: 4}

func answer() (string, error) { return cheap.Text, nil }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(dir nodedir.Dir) (*daemon.Daemon, error) {
	return daemon.Start(daemon.Options{Dir: dir, Log: slog.New(slog.DiscardHandler), Configure: func(s *nodedir.Settings) {
		s.Listen = []string{"/ip4/127.0.0.1/tcp/0"}
	}})
}

// backUp returns the backup of a new node, taken while it runs.
func backUp(t *testing.T, passphrase *Passphrase) []byte {
	dir, file := nodedir.Dir(t.TempDir()), filepath.Join(t.TempDir(), "backup")
	d, err := start(dir)
	must(t, err)
	_, err = Write(t.Context(), dir, file, passphrase)
	must(t, errors.Join(err, d.Close()))
	data, err := os.ReadFile(file)
	must(t, err)
	return data
}

// refused restores data, which must fail and leave nothing behind.
func refused(t *testing.T, data []byte) error {
	t.Helper()
	root := t.TempDir()
	file := filepath.Join(root, "backup")
	must(t, os.WriteFile(file, data, 0o600))
	_, _, err := Restore(t.Context(), file, nodedir.Dir(filepath.Join(root, "node")), answer)
	if left, _ := os.ReadDir(root); !fault.Marked(err) || len(left) != 1 {
		t.Fatalf("got %v, and %v is left", err, left)
	}
	return err
}

func TestABackupThatIsCutShortOrChangedIsRefused(t *testing.T) {
	for _, passphrase := range []*Passphrase{nil, &cheap} {
		whole := backUp(t, passphrase)
		for _, at := range []int{30, 200, len(whole) / 2, len(whole) - 1024, len(whole) - 8, len(whole) - 1} {
			changed := bytes.Clone(whole)
			changed[at] ^= 1
			_, _ = refused(t, whole[:at]), refused(t, changed)
		}
	}
}

type entry struct {
	header tar.Header
	data   []byte
}

func TestAHostileBackupIsRefused(t *testing.T) {
	zipped, err := gzip.NewReader(bytes.NewReader(backUp(t, nil)))
	must(t, err)
	var sound []entry
	must(t, readTar(t.Context(), zipped, func(header *tar.Header, content io.Reader) error {
		data, err := io.ReadAll(content)
		sound = append(sound, entry{*header, data})
		return err
	}))
	without := func(name string) []entry {
		return slices.DeleteFunc(slices.Clone(sound), func(e entry) bool { return strings.HasPrefix(e.header.Name, name) })
	}
	file := func(name, data string) entry { return entry{tar.Header{Name: name}, []byte(data)} }
	manifest := sound[slices.IndexFunc(sound, func(e entry) bool { return strings.Contains(e.header.Name, "/MANIFEST") })].header.Name

	for want, entries := range map[string][]entry{
		`"../outside"`:          append(without("-"), file("../outside", "x")),
		`"store/../../outside"`: append(without("-"), file("store/../../outside", "x")),
		`"token"`:               append(without("-"), file("token", "known")),
		`"config.json"`:         append(without("-"), file("config.json", "{}")),
		`"key.pem"`:             append(without("key.pem"), entry{header: tar.Header{Name: "key.pem", Typeflag: tar.TypeSymlink, Linkname: "../backup"}}),
		"its own size":          append(without("-"), file("store/000099.sst", strings.Repeat("0", 1<<20))),
		"no key.pem":            without("key.pem"),
		"no store":              without("store"),
		"the store is damaged":  append(without(manifest), file(manifest, "nonsense")),
		"upgrade valid":         append(without("store/valid-format"), file("store/valid-format", "2")),
	} {
		var data bytes.Buffer
		zipped, _ := gzip.NewWriterLevel(&data, map[bool]int{true: gzip.BestSpeed, false: gzip.NoCompression}[want == "its own size"])
		zipped.Name = label
		archive := tar.NewWriter(zipped)
		for _, e := range entries {
			e.header.Size = int64(len(e.data))
			must(t, archive.WriteHeader(&e.header))
			_, err := archive.Write(e.data)
			must(t, err)
		}
		must(t, errors.Join(archive.Close(), zipped.Close()))
		if err := refused(t, data.Bytes()); !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestARestoreThatWasCutShortIsNoNodeAndCanBeRunAgain(t *testing.T) {
	dir, file := nodedir.Dir(t.TempDir()), filepath.Join(t.TempDir(), "backup")
	must(t, os.WriteFile(file, backUp(t, nil), 0o600))
	restored, _, err := Restore(t.Context(), file, dir, answer)
	must(t, err)
	staging := filepath.Join(string(dir), ".incoming-node")
	must(t, os.Mkdir(staging, 0o700))
	must(t, os.Rename(filepath.Join(string(dir), nodedir.KeyFile), filepath.Join(staging, nodedir.KeyFile)))

	if _, err := start(dir); err == nil || !strings.Contains(err.Error(), "run it again") {
		t.Fatalf("the daemon: %v", err)
	}
	_, _, err = Restore(t.Context(), file, dir, answer)
	must(t, err)
	if key, err := dir.Key(); err != nil || key.Agent() != restored.Agent {
		t.Errorf("the key is %s, %v", key, err)
	}
}

func TestAPassphraseCostsWhatAgeAsksByDefault(t *testing.T) {
	var file bytes.Buffer
	must(t, Passphrase{Text: cheap.Text}.encrypt(&file, func(io.Writer) error { return nil }))
	if stanza := strings.Split(file.String(), "\n")[1]; !strings.HasPrefix(stanza, "-> scrypt ") || !strings.HasSuffix(stanza, " 18") {
		t.Errorf("the header has %q", stanza)
	}
}
