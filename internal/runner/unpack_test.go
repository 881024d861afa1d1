package runner

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"example.org/valid/internal/fault"
)

// Go cannot write bzip2. This is a tar of the file a, which holds "hello".
const tarBzip2 = "QlpoOTFBWSZTWVhA7CAAACpbgMmAQABPAAAA4kSeAAQIIABUQgAAMnqCSmUaPRNqAG1a8fIzEEW1L3ippRJgjp2dJS6JexRpbIJehFJABQz+LuSKcKEgsIHYQA=="

func compressed(data []byte, wrap func(io.Writer) io.WriteCloser) []byte {
	var out bytes.Buffer
	w := wrap(&out)
	must(w.Write(data))
	check(w.Close())
	return out.Bytes()
}

func gzipped(data []byte) []byte {
	return compressed(data, func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
}

func TestFormats(t *testing.T) {
	members := []member{
		{tar.TypeDir, "./", "", 0o755},
		symlink("bin/latest", "../data/x.csv"),
		{tar.TypeDir, "data/", "", 0o500},
		file("./data/x.csv", "old"),
		file("data/x.csv", "1,2"),
		{tar.TypeReg, "bin/run", "#!/bin/sh", 0o6777},
	}
	plain := tarOf(members...)
	for name, archive := range map[string][]byte{
		"zip":         zipOf(members...),
		"tar":         plain,
		"gzip":        gzipped(plain),
		"padded gzip": append(gzipped(plain), make([]byte, 512)...),
		"zstd":        compressed(plain, func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) }),
		"xz":          compressed(plain, func(w io.Writer) io.WriteCloser { return must(xz.NewWriter(w)) }),
	} {
		t.Run(name, func(t *testing.T) {
			dir := wantFile(t, local(t, archive), "bin/latest", "1,2").Path
			if mode := modeOf(dir, "bin/run"); mode&0o100 == 0 || mode&^0o755 != 0 {
				t.Errorf("the script's mode is %s", mode)
			}
			if info := must(os.Stat(filepath.Join(dir, "data/x.csv"))); info.Mode()&0o111 != 0 || !info.ModTime().Equal(archiveTime) {
				t.Errorf("the data is %s", fs.FormatFileInfo(info))
			}
		})
	}
	wantFile(t, local(t, must(base64.StdEncoding.DecodeString(tarBzip2))), "a", "hello")
	wantFile(t, local(t, zipOf(file(`dir\`, ""), file(`dir\a`, "windows"))), "dir/a", "windows")
	wantFile(t, local(t, tarOf(file("a", "linked"), hardLink("a", "a"), hardLink("d/b", "./a"), file("a", "new"))), "d/b", "linked")
}

func TestOtherFilesArePlacedWhole(t *testing.T) {
	for _, data := range [][]byte{payload, gzipped(payload), gzipped(nil), []byte("BZh"), make([]byte, 2048), {}} {
		wantFile(t, local(t, data), "data.bin", string(data))
	}
	archive := zipOf(file("../a", ""))
	opts := local(t, archive)
	opts.NoUnpack = true
	wantFile(t, opts, "data.bin", string(archive))
}

func TestFileName(t *testing.T) {
	for path, want := range map[string]string{
		"/a/x.csv?download=1": "x.csv", "": "data", "/": "data", "/%2e%2e": "data", "/.bashrc": "bashrc",
		"/-rf%20$(x)%0a.csv": "rf___x__.csv", "/" + strings.Repeat("a", 300) + ".gz": strings.Repeat("a", 97) + ".gz",
	} {
		if got := fileName("https://example.org" + path); got != want {
			t.Errorf("%s: got %q, want %q", path, got, want)
		}
	}
}

var hostile = []struct {
	words   string
	members []member
}{
	{"outside the folder", []member{file("ok", "x"), file("a/../../evil", "x")}},
	{"outside the folder", []member{file("/evil", "x")}},
	{`"../\nvalid: ok"`, []member{file("../\nvalid: ok", "x")}},
	{"outside the folder", []member{symlink("a", "/")}},
	{"outside the folder", []member{symlink("a/b", "../..")}},
	{"may be outside", []member{symlink("here", "."), symlink("up", "here/..")}},
	{"may be outside", []member{symlink("up", "here/.."), symlink("here", ".")}},
	{"to be a folder", []member{symlink("here", "."), symlink("here/up", "..")}},
	{"to be a folder", []member{file("d/x", ""), symlink("here", "."), symlink("here/d/up", "../..")}},
	{"a folder has the same name", []member{{tar.TypeDir, "d/", "", 0o755}, symlink("d", ".")}},
	{"special file", []member{{tar.TypeChar, "device", "", 0o644}}},
	{"special file", []member{{tar.TypeFifo, "pipe", "", 0o644}}},
	{"too long", []member{file(strings.Repeat("d/", maxDepth)+"x", "")}},
}

func TestHostileArchives(t *testing.T) {
	for _, c := range hostile {
		t.Run(c.words, func(t *testing.T) {
			wantRefused(t, local(t, tarOf(c.members...)), fault.Invalid, c.words)
			wantRefused(t, local(t, zipOf(c.members...)), fault.Invalid, c.words)
		})
	}
	wantRefused(t, local(t, tarOf(hardLink("a", "../lock"))), fault.Invalid, "no file in the archive")
	wantRefused(t, local(t, tarOf(symlink("d/up", ".."), hardLink("up", "d/up"))), fault.Invalid, "no file in the archive")
}

func TestDamagedArchives(t *testing.T) {
	plain, zipped := tarOf(file("a", string(payload))), zipOf(file("a", string(payload)))
	badSum := gzipped(plain)
	badSum[len(badSum)-6] ^= 1
	for _, archive := range [][]byte{plain[:3000], zipped[:len(zipped)-30], badSum} {
		wantRefused(t, local(t, archive), fault.Invalid, "cannot be unpacked")
	}
}

func TestUnpackLimits(t *testing.T) {
	members := []member{file("a/b/x", string(payload)), file("y", string(payload))}
	for _, archive := range [][]byte{gzipped(tarOf(members...)), zipOf(members...)} {
		opts := local(t, archive)
		opts.MaxUnpacked, opts.MaxEntries = int64(2*len(payload)), 3
		wantRefused(t, opts, fault.Invalid, "--max-entries")
		opts.MaxUnpacked, opts.MaxEntries = opts.MaxUnpacked-1, 4
		wantRefused(t, opts, fault.Invalid, "--max-unpacked")
		opts.MaxUnpacked++
		wantFile(t, opts, "y", string(payload))
	}
}

func TestHeaderBombs(t *testing.T) {
	longName := tarOf(file(strings.Repeat("n", 500_000), ""))
	longName = longName[:len(longName)-3*512] // the extended header alone
	wantRefused(t, local(t, gzipped(bytes.Repeat(longName, 10))), fault.Invalid, "more headers than files")

	opts := local(t, zipOf(slices.Repeat([]member{file(strings.Repeat("n", 60_000), "")}, 20)...))
	opts.MaxEntries = 20
	wantRefused(t, opts, fault.Invalid, "--max-entries")
}

// wantContained unpacks data, and checks what is left whether or not that fails.
func wantContained(t *testing.T, data []byte) {
	outer := t.TempDir()
	dir := filepath.Join(outer, "root")
	check(os.Mkdir(dir, 0o755))
	root := must(os.OpenRoot(dir))
	defer func() { check(root.Close()) }()
	opts := Options{MaxUnpacked: 1 << 16, MaxEntries: 20}
	_ = extract(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), newTree(t.Context(), root, opts), opts)

	if beside := must(os.ReadDir(outer)); len(beside) != 1 {
		t.Errorf("wrote outside the root: %v", beside)
	}
	dir = must(filepath.EvalSymlinks(dir))
	entries := -1
	check(filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		entries++
		if err != nil || info.Mode()&^(fs.ModeDir|fs.ModeSymlink|fs.ModePerm) != 0 || info.Size() > opts.MaxUnpacked {
			return fmt.Errorf("%q is %v (%w)", path, info, err)
		}
		if resolved, err := filepath.EvalSymlinks(path); err == nil && !filepath.IsLocal(must(filepath.Rel(dir, resolved))) {
			t.Errorf("%q leads to %q", path, resolved)
		}
		return nil
	}))
	if entries > opts.MaxEntries {
		t.Errorf("made %d entries", entries)
	}
}

func FuzzUnpackBytes(f *testing.F) {
	for _, c := range hostile {
		f.Add(tarOf(c.members...))
		f.Add(zipOf(c.members...))
	}
	f.Add(gzipped(tarOf(file("a", "x"))))
	f.Fuzz(wantContained)
}

// FuzzUnpackLinks reads a line for each entry, since mutated bytes seldom pass
// tar's checksum.
func FuzzUnpackLinks(f *testing.F) {
	f.Add("2 a/b ..\n2 c a/b\n1 d a/b\n0 c/e x\n5 a/f .\n2 a/f/g ../../c/..")
	f.Fuzz(func(t *testing.T, script string) {
		var archive bytes.Buffer
		w := tar.NewWriter(&archive)
		for line := range strings.Lines(script) {
			if words := strings.Fields(line); len(words) == 3 {
				_ = w.WriteHeader(&tar.Header{Typeflag: words[0][0], Name: words[1], Linkname: words[2]}) // tar cannot hold every line
			}
		}
		wantContained(t, archive.Bytes())
	})
}
