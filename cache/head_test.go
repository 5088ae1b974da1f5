package cache

import (
	"crypto/rand"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"testing"
	"time"
)

func largeEntry() *Entry {
	entry := sampleEntry()
	entry.Body = make([]byte, 50_000)
	_, _ = rand.Read(entry.Body)
	return entry
}

func TestAnUnchangedBodyIsStoredOnce(t *testing.T) {
	c, err := Open(filepath.Join(t.TempDir(), "cache"))
	must(t, err)
	defer c.Close()
	entry := largeEntry()
	holds := func(when string) {
		for _, key := range []Key{{1}, {2}} {
			got, _, err := c.Get(key)
			if stamp, _ := c.Stamp(key); err != nil || !reflect.DeepEqual(got, entry) || stamp != entry.Stamp {
				t.Fatalf("%s: key %d gives the run %d, %v; want %d", when, key[0], stamp.Run, err, entry.Run)
			}
		}
	}
	for range 20 {
		entry.Run, entry.FetchedAt, entry.Header = entry.Run+1, entry.FetchedAt.Add(time.Hour), http.Header{"Date": {rand.Text()}}
		must(t, c.Put(Key{1}, entry, Key{2}))
		holds("revalidated")
	}
	if c.Size() > 60_000 {
		t.Errorf("the cache takes %d bytes", c.Size())
	}
	_, err = c.Prune(Policy{FetchedBefore: entry.FetchedAt.Add(-time.Minute)})
	must(t, err)
	holds("pruned by its latest time")
	entry = largeEntry()
	must(t, c.Put(Key{1}, entry))
	holds("changed")
}

func TestADamagedCacheIsSetAside(t *testing.T) {
	for hasOwner, least := range map[bool]int{true: 190, false: 0} {
		dir := filepath.Join(t.TempDir(), "cache")
		c, err := Open(dir)
		must(t, err)
		for i := range byte(200) {
			must(t, c.Put(Key{i}, sampleEntry()))
		}
		if hasOwner {
			_, err = c.Adopt("me")
			must(t, err)
		}
		must(t, c.Close())
		path := filepath.Join(dir, "000001.sst")
		table, err := os.ReadFile(path)
		must(t, err)
		table[len(table)/2] ^= 1
		must(t, os.WriteFile(path, table, 0o600))

		c, err = Open(dir)
		must(t, err)
		kept := 0
		must(t, c.Each(func(Listing) error { kept++; return nil }))
		must(t, c.Close())
		if _, err := os.Stat(filepath.Join(dir+".damaged", "000001.sst")); err != nil || c.SetAside == nil || kept < least || (!hasOwner && kept > 0) {
			t.Errorf("with an owner %t: %d pages are kept; set aside: %v, %v", hasOwner, kept, c.SetAside, err)
		}
	}
}
