package backup

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"time"

	"example.org/valid/internal/nodedir"
)

// topFiles are in a backup beside the store. The token is not: a restored node makes its own.
var topFiles = []string{nodedir.KeyFile, nodedir.SettingsFile, nodedir.RestoredFile}

// Write backs up the node in dir, running or not, to a file. That is a tar.gz,
// inside age if there is a passphrase. It replaces only an earlier backup.
func Write(ctx context.Context, dir nodedir.Dir, file string, passphrase *Passphrase) (Copy, error) {
	if err := checkReplaceable(file, func(k kind) bool { return k == plainBackup || k == encryptedBackup }); err != nil {
		return Copy{}, err
	}
	var who identity
	err := WithStore(dir, func(s Store) (err error) {
		if who, err = identify(dir); err != nil {
			return err
		}
		fill := func(w io.Writer) error { return writeArchive(ctx, w, dir, s) }
		return writeFile(file, func(w io.Writer) error {
			if passphrase == nil {
				return fill(w)
			}
			return passphrase.encrypt(w, fill)
		})
	})
	if err != nil {
		return Copy{}, err
	}
	return who.describe(), nil
}

func writeArchive(ctx context.Context, w io.Writer, dir nodedir.Dir, s Store) error {
	// gzip is here for its checksum. The store's tables are compressed already,
	// and an archive that cannot swell cannot fill a disk.
	zipped, _ := gzip.NewWriterLevel(w, gzip.NoCompression) // the level is valid
	zipped.Name = label
	archive, now := tar.NewWriter(zipped), time.Now().Truncate(time.Second)
	add := func(name string, size int64) error {
		return archive.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: now, Format: tar.FormatUSTAR})
	}
	for _, name := range topFiles {
		data, err := os.ReadFile(filepath.Join(string(dir), name))
		if name == nodedir.RestoredFile && errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err == nil {
			err = add(name, int64(len(data)))
		}
		if err == nil {
			_, err = archive.Write(data)
		}
		if err != nil {
			return err
		}
	}
	err := eachFile(ctx, s, func(header *tar.Header, content io.Reader) error {
		if err := add(path.Join(nodedir.StoreDir, header.Name), header.Size); err != nil {
			return err
		}
		_, err := io.Copy(archive, content)
		return err
	})
	if err != nil {
		return err
	}
	return errors.Join(archive.Close(), zipped.Close())
}

// eachFile visits the store's files as they stream in.
func eachFile(ctx context.Context, s Store, visit func(*tar.Header, io.Reader) error) error {
	r, w := io.Pipe()
	defer func() { _ = r.Close() }()
	go func() { w.CloseWithError(s.PackStore(ctx, w)) }()
	return readTar(ctx, r, visit)
}

// readTar reads to the end of r, which is where a stream says that it was whole.
func readTar(ctx context.Context, r io.Reader, visit func(*tar.Header, io.Reader) error) error {
	for archive := tar.NewReader(r); ctx.Err() == nil; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, r)
			return err
		}
		if err == nil {
			err = visit(header, archive)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}
