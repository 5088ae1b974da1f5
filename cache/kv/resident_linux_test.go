package kv

import (
	"bytes"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"testing"
)

func residentValueLogs(t *testing.T, dir string) (size int) {
	mappings, err := os.ReadFile("/proc/self/smaps")
	must(t, err)
	found := regexp.MustCompile(regexp.QuoteMeta(dir)+`/\d+\.vlog\n(?s:.*?)Rss: +(\d+)`).FindAllSubmatch(mappings, -1)
	if found == nil {
		t.Fatal("no value log is mapped")
	}
	for _, match := range found {
		kilobytes, _ := strconv.Atoi(string(match[1]))
		size += kilobytes << 10
	}
	return size
}

func TestValueLogsDoNotStayResident(t *testing.T) {
	const values, valueSize = 600, 64 << 10
	dir := t.TempDir()
	db, err := Open(Options{Dir: dir, Kind: "test", Version: 1, InlineBelow: 256})
	must(t, err)
	defer db.Close()
	valueOf := func(i int) []byte { return bytes.Repeat([]byte{byte(i)}, valueSize) }
	for i := range values {
		var batch Batch
		batch.Set(fmt.Append(nil, i), valueOf(i))
		must(t, db.Write(&batch))
	}
	written := residentValueLogs(t, dir)
	for i := range values {
		value, _, err := db.Get(fmt.Append(nil, i))
		if err != nil || !bytes.Equal(value, valueOf(i)) {
			t.Fatalf("value %d differs: %v", i, err)
		}
	}
	if read := residentValueLogs(t, dir); max(written, read) > values*valueSize/3 {
		t.Errorf("of %d bytes, %d are resident after writing and %d after reading", values*valueSize, written, read)
	}
}

func TestOtherMemoryIsNotReleased(t *testing.T) {
	record := bytes.Repeat([]byte{1}, 1<<20)
	releaseValueLog(record)
	if kept := bytes.Count(record, []byte{1}); kept != len(record) {
		t.Errorf("%d of %d bytes are kept", kept, len(record))
	}
}
