package cache

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

// storeOf makes a closed cache that holds one entry with the given URL, under the key 1 and the alias 2.
func storeOf(t *testing.T, dir, url string) {
	c, err := Open(dir)
	must(t, err)
	must(t, c.Put(Key{1}, &Entry{Stamp: Stamp{FetchedAt: time.Now()}, URL: url}, Key{2}))
	_, err = c.Prune(Policy{})
	must(t, err)
	must(t, c.Close())
}

func TestAKilledPruneLeavesOneWholeCache(t *testing.T) {
	for want, folders := range map[string][]string{
		"cache":     {"cache", "cache.new"}, // while copying
		"cache.new": {"cache.old", "cache.new"},
	} {
		root := t.TempDir()
		for _, folder := range folders {
			built := filepath.Join(t.TempDir(), "cache")
			storeOf(t, built, folder)
			must(t, os.Rename(built, filepath.Join(root, folder)))
		}
		c, err := Open(filepath.Join(root, "cache"))
		must(t, err)
		entry, _, err := c.Get(Key{2})
		must(t, err)
		must(t, c.Close())
		if left, _ := os.ReadDir(root); entry == nil || entry.URL != want || len(left) != 1 {
			t.Errorf("from %v: got %+v, and the folders %v", folders, entry, left)
		}
	}
}

func TestPruneSparesRuns(t *testing.T) {
	c, err := Open(filepath.Join(t.TempDir(), "cache"))
	must(t, err)
	defer c.Close()
	now := time.Now()
	for run := range byte(3) {
		must(t, c.Put(Key{run}, &Entry{Stamp: Stamp{FetchedAt: now.Add(-48 * time.Hour), Run: int64(run)}}))
	}
	must(t, c.ExtendRun(1, now))
	pruned, err := c.Prune(Policy{RunEndedBefore: now.Add(-time.Hour), Spared: []int64{2}})
	must(t, err)
	if _, found := c.Stamp(Key{0}); found || pruned.Kept != 2 {
		t.Errorf("got %+v; the expired entry is there: %v", pruned, found)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
