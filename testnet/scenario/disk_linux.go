package scenario

import (
	"fmt"
	"syscall"
)

// needDisk fails unless the file system of dir has so many bytes free.
func needDisk(dir string, bytes uint64) error {
	var fs syscall.Statfs_t
	if err := syscall.Statfs(dir, &fs); err != nil {
		return err
	}
	if free := fs.Bavail * uint64(fs.Bsize); free < bytes {
		return fmt.Errorf("%w: it needs %d MiB in %s, which has %d MiB free: choose another --root", ErrCannotRun, bytes>>20, dir, free>>20)
	}
	return nil
}
