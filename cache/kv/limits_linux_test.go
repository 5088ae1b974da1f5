package kv

import (
	"os"
	"syscall"
	"testing"
)

func TestTooFewDescriptorsAreNoDamage(t *testing.T) {
	dir, model := filledStore(t, 10)
	var usual syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &usual))
	inUse, err := os.ReadDir("/proc/self/fd")
	must(t, err)
	refusals := 0
	for limit := range uint64(len(inUse)) + 2 { // beyond that, a refusal comes from within Badger, which then leaks its lock
		must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: limit, Max: usual.Max}))
		db, err := Open(optionsFor(dir))
		must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &usual))
		if IsDamage(err) {
			t.Errorf("with %d descriptors: %v", limit, err)
		} else if err != nil {
			refusals++
		} else {
			must(t, db.Close())
		}
	}
	db := open(t, dir)
	defer db.Close()
	if got := len(contents(t, db)); got != len(model) || refusals == 0 {
		t.Errorf("%d records after %d refusals", got, refusals)
	}
}
