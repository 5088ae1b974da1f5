//go:build unix

package luabind

import (
	"math"
	"syscall"
)

// dataLimit is ulimit -d, or what the Go runtime leaves of ulimit -v.
func dataLimit() uint64 {
	var data, addresses syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_DATA, &data) != nil || syscall.Getrlimit(syscall.RLIMIT_AS, &addresses) != nil {
		return math.MaxUint64
	}
	return min(data.Cur, addresses.Cur/2)
}
