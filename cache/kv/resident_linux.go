package kv

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// releaseValueLog empties the mapping that a record lies in, if that is a value log's. Any other memory would lose its contents.
func releaseValueLog(record []byte) {
	address := uintptr(unsafe.Pointer(unsafe.SliceData(record)))
	mappings, _ := os.ReadFile("/proc/self/maps") // without it, the pages stay
	for line := range strings.Lines(string(mappings)) {
		if !strings.HasSuffix(line, ".vlog\n") {
			continue
		}
		var start, end uintptr
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &access); err == nil && start <= address && address < end && strings.HasSuffix(access, "s") {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_DONTNEED) // as above
			return
		}
	}
}
