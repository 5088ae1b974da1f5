package cache

import (
	"time"

	"scrape/cache/codec"

	"github.com/klauspost/compress/s2"
)

// Listing describes an entry without its headers and body.
type Listing struct {
	Key       Key       `json:"-"`
	Method    string    `json:"method"`
	URL       string    `json:"url"`
	FinalURL  string    `json:"final_url"`
	Status    int       `json:"status"`
	FetchedAt time.Time `json:"fetched_at"`
	// Size is the body's.
	Size int `json:"size"`
}

// Each visits the sound entries, in no useful order. visit must not call the cache.
func (c *Cache) Each(visit func(Listing) error) error {
	c.swapping.RLock()
	defer c.swapping.RUnlock()
	return c.db.Salvage([]byte{responsePrefix}, func(key, record []byte) error {
		entry, _ := decodeHead(codec.NewDecoder(c.headOf(key[1:], record)))
		_, packed := decodeHead(codec.NewDecoder(record))
		size, _ := s2.DecodedLen(packed) // the record has passed its checksum
		return visit(Listing{Key(key[1:]), entry.Method, entry.URL, entry.FinalURL(), entry.Status, entry.FetchedAt, size})
	})
}
