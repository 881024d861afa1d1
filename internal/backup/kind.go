package backup

import (
	"bufio"
	"errors"
	"io/fs"
	"os"
	"strings"

	"filippo.io/age/armor"

	"example.org/valid/internal/fault"
)

// A kind is what a file's first bytes make it out to be.
type kind int

const (
	unknown kind = iota
	empty
	plainBackup
	encryptedBackup
	exportedKey
)

// label stands in a backup's gzip header, after its 10 fixed bytes.
const label = "valid-backup.tar"

func kindOf(r *bufio.Reader) kind {
	head, _ := r.Peek(64) // a shorter file is judged by what it has
	switch text := string(head); {
	case text == "":
		return empty
	case strings.HasPrefix(text, "\x1f\x8b") && strings.Index(text, label) == 10:
		return plainBackup
	case strings.HasPrefix(text, "age-encryption.org/"):
		return encryptedBackup
	case strings.HasPrefix(strings.TrimSpace(text), armor.Header):
		return exportedKey
	}
	return unknown
}

// checkReplaceable keeps a slip of the hand from destroying a file.
func checkReplaceable(path string, replaces func(kind) bool) error {
	info, err := os.Lstat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && info.Mode().IsRegular() {
		var file *os.File
		if file, err = os.Open(path); err == nil {
			defer func() { _ = file.Close() }()
			if found := kindOf(bufio.NewReader(file)); found == empty || replaces(found) {
				return nil
			}
		}
	}
	if err != nil {
		return fault.Invalid.Wrap(err)
	}
	return fault.Invalid.Errorf("%s exists, and would be lost: choose another name, or remove it", path)
}

// openCopy returns a file to restore or import, and its size.
func openCopy(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, fault.Invalid.Wrap(err)
	}
	if !info.Mode().IsRegular() {
		return nil, 0, fault.Invalid.Errorf("%s is not a file: give the one that `valid backup` or `valid key export` wrote", path)
	}
	file, err := os.Open(path)
	return file, info.Size(), fault.Invalid.Wrap(err)
}
