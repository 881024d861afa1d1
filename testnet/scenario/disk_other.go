//go:build !linux

package scenario

// needDisk leaves it to the store to say that the disk is full.
func needDisk(string, uint64) error { return nil }
