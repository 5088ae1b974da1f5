package cache

import (
	"net/http"
	"reflect"
	"testing"
	"time"

	"scrape/cache/codec"
)

func sampleEntry() *Entry {
	return &Entry{
		Stamp: Stamp{FetchedAt: time.UnixMicro(1e15), Run: 7}, Method: "GET", URL: "http://a/", Redirects: []string{"http://b/"},
		Status: 200, Header: http.Header{"X": {"\xff", ""}}, Body: []byte("body"), Public: true,
	}
}

func TestEntriesAndAliasesSurviveReopening(t *testing.T) {
	dir := t.TempDir()
	c, err := Open(dir)
	if err == nil {
		err = c.Put(Key{1}, sampleEntry(), Key{2})
	}
	if err != nil || c.Close() != nil {
		t.Fatal(err)
	}
	if c, err = Open(dir); err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	for key, wantDirect := range map[Key]bool{{1}: true, {2}: false} {
		if got, direct, err := c.Get(key); err != nil || direct != wantDirect || !reflect.DeepEqual(got, sampleEntry()) {
			t.Errorf("key %d: got %+v, %t, %v", key[0], got, direct, err)
		}
	}
	if err := c.Delete(Key{1}); err != nil {
		t.Fatal(err)
	}
	if got, _, err := c.Get(Key{2}); got != nil || err != nil {
		t.Errorf("the alias of a deleted entry gives %+v, %v", got, err)
	}
}

func FuzzDecodeEntry(f *testing.F) {
	var record codec.Encoder
	sampleEntry().Encode(&record)
	f.Add([]byte(record))
	f.Fuzz(func(t *testing.T, record []byte) {
		entry, err := DecodeEntry(codec.NewDecoder(record))
		if err != nil {
			return
		}
		var again codec.Encoder
		entry.Encode(&again)
		if second, err := DecodeEntry(codec.NewDecoder(again)); err != nil || string(second.Body) != string(entry.Body) || second.URL != entry.URL {
			t.Errorf("a second round trip gives %+v, %v", second, err)
		}
	})
}
