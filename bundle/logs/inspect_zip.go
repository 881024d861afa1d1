package logs

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"

	"example.org/valid/bundle/internal/pyjson"
)

// A zip may unpack to freeInflation, and beyond that to maxRatio times its own
// size. Transcripts repeat themselves, so honest logs shrink a great deal.
const (
	freeInflation = 16 << 30
	maxRatio      = 1000
	maxZstdWindow = 128 << 20
)

func (r *reading) readInspectZip(ctx context.Context, path string) error {
	return r.readInspect(path, func(h hasher, picked func(int) bool, collect func(*leaf)) (header pyjson.Value, err error) {
		err = withFile(ctx, path, func(file *os.File) error {
			var samples []*zip.File
			if header, samples, err = openEval(file); err != nil {
				return err
			}
			for _, member := range samples {
				r.meter.total += int64(member.UncompressedSize64)
			}
			return h.run(ctx, func(p *pipeline) error {
				for ordinal, member := range samples {
					samples[ordinal] = nil // the directory takes more memory than the leaves that replace it
					if r.meter.advance(int64(member.UncompressedSize64)); !picked(ordinal) {
						continue
					}
					if err := p.add(record{member: member}, int(member.UncompressedSize64)); err != nil {
						return err
					}
				}
				return nil
			}, collect)
		})
		return header, err
	})
}

// openEval returns the header of a finished run, and the members that hold its samples.
func openEval(file *os.File) (header pyjson.Value, samples []*zip.File, err error) {
	info, err := file.Stat()
	if err != nil {
		return header, nil, err
	}
	archive, err := zip.NewReader(file, info.Size())
	if err != nil {
		return header, nil, fmt.Errorf("not a whole .eval log (%w); copy it again once the run has ended", err)
	}
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, buffered(zstd.ZipDecompressor(zstd.WithDecoderMaxWindow(maxZstdWindow))))
	head, samples := latestMembers(archive.File)
	if head == nil {
		return header, nil, errors.New("there is no header.json, so this is not the log of a finished run; finish it with `inspect eval-retry`")
	}
	if err := checkInflation(append(samples, head), info.Size()); err != nil {
		return header, nil, err
	}
	var text bytes.Buffer
	if err = inflate(&text, head); err == nil {
		header, err = pyjson.Parse(text.Bytes())
	}
	if err != nil {
		return header, nil, fmt.Errorf("header.json: %w", err)
	}
	return header, samples, checkFinished(header)
}

// latestMembers returns the header and the samples, in order. Of members with
// one name, the last counts. It overwrites members.
func latestMembers(members []*zip.File) (header *zip.File, samples []*zip.File) {
	// Sorting takes an eighth of the memory that a set of the names would.
	byName := make([]int, len(members))
	for i := range byName {
		byName[i] = i
	}
	slices.SortFunc(byName, func(a, b int) int { return cmp.Or(strings.Compare(members[a].Name, members[b].Name), a-b) })
	for i := 1; i < len(byName); i++ {
		if members[byName[i-1]].Name == members[byName[i]].Name {
			members[byName[i-1]] = nil
		}
	}
	samples = slices.DeleteFunc(members, func(member *zip.File) bool {
		if member != nil && member.Name == "header.json" {
			header = member
		}
		return member == nil || !strings.HasPrefix(member.Name, "samples/") || !strings.HasSuffix(member.Name, ".json")
	})
	return header, samples
}

var readBuffers = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

// buffered spares a decompressor a system call for each field of its headers.
func buffered(decompress zip.Decompressor) zip.Decompressor {
	return func(packed io.Reader) io.ReadCloser {
		buffer := readBuffers.Get().(*bufio.Reader)
		buffer.Reset(packed)
		return bufferedMember{decompress(buffer), buffer}
	}
}

type bufferedMember struct {
	io.ReadCloser
	buffer *bufio.Reader
}

func (m bufferedMember) Close() error {
	defer readBuffers.Put(m.buffer)
	return m.ReadCloser.Close()
}

// checkInflation can go by the declared sizes, since reading past one fails.
func checkInflation(members []*zip.File, size int64) error {
	var total uint64
	for _, member := range members {
		if member.UncompressedSize64 > pyjson.MaxSize {
			return fmt.Errorf("%.200q unpacks to more than the limit of %d MiB", member.Name, pyjson.MaxSize>>20)
		}
		total += member.UncompressedSize64
	}
	if total > freeInflation+maxRatio*uint64(size) {
		return fmt.Errorf("its %d bytes unpack to %d GiB, as a zip bomb's do; if you trust it, convert it with `inspect log convert --to json`", size, total>>30)
	}
	return nil
}

func inflate(into *bytes.Buffer, member *zip.File) error {
	into.Reset()
	into.Grow(int(member.UncompressedSize64) + bytes.MinRead)
	content, err := member.Open()
	if err == nil {
		_, err = into.ReadFrom(content)
		err = errors.Join(err, content.Close())
	}
	if err != nil {
		return fmt.Errorf("it cannot be unpacked (%w); copy the log again", err)
	}
	return nil
}
