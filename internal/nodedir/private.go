package nodedir

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"example.org/valid/internal/fault"
)

const othersAccess = 0o077

// hasModes is false where access is by lists that a directory hands down.
const hasModes = runtime.GOOS != "windows"

// MakePrivate takes away whatever access others have to the directory and to
// the node's files, and returns the paths where they had any.
func (d Dir) MakePrivate() (mended []string, err error) {
	if !hasModes {
		return nil, nil
	}
	paths := []string{string(d)}
	for _, name := range []string{KeyFile, tokenFile, SettingsFile, RestoredFile, lockFile, StoreDir} {
		paths = append(paths, d.path(name))
	}
	entries, _ := os.ReadDir(d.Store()) // opening the store reports one that cannot be read
	for _, entry := range entries {
		paths = append(paths, filepath.Join(d.Store(), entry.Name()))
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err == nil && info.Mode()&othersAccess != 0 {
			mended, err = append(mended, path), os.Chmod(path, info.Mode()&^othersAccess)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fault.Invalid.Errorf("cannot close %s to other users (%w): run valid as its owner, or choose another --dir", path, err)
		}
	}
	return mended, nil
}

// checkUnshared refuses to make a node of a directory such as /tmp or /var/lib,
// which MakePrivate would close to its other users.
func (d Dir) checkUnshared() error {
	info, err := os.Stat(string(d))
	if err != nil || !hasModes || info.Mode()&othersAccess == 0 {
		return err
	}
	entries, err := os.ReadDir(string(d))
	holdsOthers := slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return entry.IsDir() && !slices.Contains([]string{StoreDir, stagingDir, "lost+found"}, entry.Name())
	})
	if info.Mode()&fs.ModeSticky != 0 || holdsOthers && !d.has(KeyFile) {
		return fault.Invalid.Errorf("%s is open to other users and has other uses: give the node a directory of its own, such as --dir %s", d, d.path("valid"))
	}
	return err
}
