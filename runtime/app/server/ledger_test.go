package server

import (
	"fmt"
	"path/filepath"
	"testing"

	"scrape/runtime/testenv"
)

// The binary of commit 389058e wrote this ledger, for a site with keep = { outputs = 1 }.
func TestKeptOutputsOfFormat1OpenWhole(t *testing.T) {
	old, err := readLedger(filepath.Join("testdata", "format1"))
	testenv.Must(t, err)
	dir := t.TempDir()
	testenv.Must(t, old.write(dir))
	rewritten, err := readLedger(dir)
	testenv.Must(t, err)
	for _, l := range []ledger{old, rewritten} {
		testenv.Equal(t, "the files of each run", fmt.Sprint(l.Outputs), "[[/tmp/kept/kept-083226.csv]]")
	}
}
