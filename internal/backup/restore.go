package backup

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"example.org/valid/internal/fault"
	"example.org/valid/internal/nodedir"
	"example.org/valid/internal/store"
)

// Restore makes a node in a vacant directory from a backup, once the whole of
// it has passed store.Check. The node is marked as restored.
func Restore(ctx context.Context, file string, dir nodedir.Dir, ask Ask) (restored Copy, report store.Report, err error) {
	if err := dir.CheckVacant(); err != nil {
		return restored, report, err
	}
	f, size, err := openCopy(file)
	if err != nil {
		return restored, report, err
	}
	defer func() { _ = f.Close() }()
	archive, err := openArchive(bufio.NewReader(f), ask)
	if err == nil {
		err = dir.Install(func(staging nodedir.Dir) error {
			if err := unpack(ctx, archive, size, staging); err != nil {
				return err
			}
			restored, report, err = checkAndMark(ctx, staging)
			return err
		})
	}
	if err != nil {
		err = fmt.Errorf("%s was not restored: %w", file, err)
	}
	return restored, report, err
}

func openArchive(file *bufio.Reader, ask Ask) (io.Reader, error) {
	var zipped io.Reader = file
	switch kindOf(file) {
	case plainBackup:
	case encryptedBackup:
		var err error
		if zipped, err = decrypt(file, ask); err != nil {
			return nil, err
		}
	case exportedKey:
		return nil, fault.Invalid.Errorf("it is an exported key: use `valid key import`")
	default:
		return nil, fault.Invalid.Errorf("it is not a backup: give a file that `valid backup` wrote")
	}
	archive, err := gzip.NewReader(zipped)
	return archive, damaged(err)
}

// unpack takes only a node's own files, each once, and no more bytes than the backup has.
func unpack(ctx context.Context, archive io.Reader, size int64, staging nodedir.Dir) error {
	limited := &io.LimitedReader{R: archive, N: size}
	err := readTar(ctx, limited, func(header *tar.Header, content io.Reader) error {
		inStore, isInStore := strings.CutPrefix(header.Name, nodedir.StoreDir+"/")
		isOurs := slices.Contains(topFiles, header.Name) || isInStore && store.IsFile(inStore)
		path := filepath.Join(string(staging), filepath.FromSlash(header.Name))
		// A PAX record is how a tar file declares a sparse file of any size.
		if isOurs && header.Typeflag == tar.TypeReg && len(header.PAXRecords) == 0 {
			if _, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) {
				return nodedir.WriteFile(path, func(w io.Writer) error {
					_, err := io.Copy(w, content)
					return err
				})
			}
		}
		return fault.Tampered.Errorf("it holds %.80q, which `valid backup` did not put there: use another copy", header.Name)
	})
	if limited.N == 0 {
		return fault.Tampered.Errorf("it unpacks to more than its own size, which no backup does: use another copy")
	}
	if _, isDisk := errors.AsType[*fs.PathError](err); isDisk {
		return fmt.Errorf("%w: check that the disk has room, or choose a --dir on another", err)
	}
	return cmp.Or(ctx.Err(), damaged(err))
}

func checkAndMark(ctx context.Context, staging nodedir.Dir) (restored Copy, report store.Report, err error) {
	for _, name := range []string{nodedir.KeyFile, nodedir.SettingsFile} {
		if _, err := os.Stat(filepath.Join(string(staging), name)); err != nil {
			return restored, report, damaged(fmt.Errorf("it has no %s", name))
		}
	}
	if !store.Exists(staging.Store()) {
		return restored, report, damaged(errors.New("it has no store"))
	}
	// A later release's settings may be as unreadable as its store, which says why.
	if err := store.CheckFormat(staging.Store()); err != nil {
		return restored, report, err
	}
	who, err := identify(staging)
	if err != nil {
		return restored, report, err
	}
	node := stopped{staging, who}
	if report, err = node.CheckStore(ctx); err != nil {
		return restored, report, err
	}
	if err := report.Err(); err != nil {
		return restored, report, fmt.Errorf("%w\nUse an earlier backup, or an exported key", err)
	}
	// A node that was still waiting for its holders has only met peers that prove nothing.
	if mark, err := staging.Restored(); mark != nil || err != nil {
		return who.describe(), report, err
	}
	peers, err := node.KnownPeers(ctx)
	if err != nil {
		return restored, report, err
	}
	return who.describe(), report, staging.MarkRestored(nodedir.Restored{Length: report.Chain.Length, Peers: peers})
}
