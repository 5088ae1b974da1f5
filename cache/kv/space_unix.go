//go:build unix

package kv

import "golang.org/x/sys/unix"

func freeSpace(dir string) (int64, error) {
	var stat unix.Statfs_t
	if err := unix.Statfs(dir, &stat); err != nil {
		return 0, err
	}
	if stat.Blocks == 0 { // some network and virtual file systems report no sizes
		return 0, unix.ENOTSUP
	}
	return int64(stat.Bavail * uint64(stat.Bsize)), nil
}
