package postgres

import (
	"encoding/json"
	"sync"
	"sync/atomic"
	"time"

	"scrape/cache"
	"scrape/cache/codec"
)

// Cache is a site's responses. It implements cache.Store, whose methods without an error answer as an empty cache
// would while the database fails.
type Cache struct {
	db              *DB
	site            int32
	runEnds         sync.Map // run: time.Time
	trimmed         atomic.Int64
	records, stamps batcher[[]byte, foundRow]
}

// Cache returns the site's cache.
func (s *Site) Cache() *Cache { return &Cache{db: s.db, site: s.id} }

// Close implements cache.Store.
func (*Cache) Close() error { return nil }

// foundRow is a column of the response to a key, or nil, and whether that key is no alias.
type foundRow struct {
	Value    []byte
	IsDirect bool
}

func (c *Cache) lookUp(column string) func(keys [][]byte) ([]foundRow, error) {
	return func(keys [][]byte) ([]foundRow, error) {
		return all[foundRow](c.db, `
			SELECT value, is_direct IS TRUE FROM unnest($2::bytea[]) WITH ORDINALITY AS wanted(k, place) LEFT JOIN LATERAL (
				SELECT `+column+`, true FROM responses WHERE site = $1 AND key = k UNION ALL
				SELECT `+column+`, false FROM responses WHERE site = $1 AND key = (SELECT target FROM aliases WHERE site = $1 AND key = k) LIMIT 1
			) AS found(value, is_direct) ON true ORDER BY place`, c.site, keys)
	}
}

// Get implements cache.Store.
func (c *Cache) Get(key cache.Key) (entry *cache.Entry, direct bool, err error) {
	found, err := c.records.do(c.lookUp("record"), key[:])
	if err != nil || found[0].Value == nil {
		return nil, false, err
	}
	entry, err = cache.DecodeEntry(codec.NewDecoder(found[0].Value))
	return entry, found[0].IsDirect, err
}

func bytesOf(keys []cache.Key) [][]byte {
	list := make([][]byte, len(keys))
	for i := range keys {
		list[i] = keys[i][:]
	}
	return list
}

// Stamps implements cache.Store.
func (c *Cache) Stamps(keys ...cache.Key) []cache.Stamp {
	stamps := make([]cache.Stamp, len(keys))
	if len(keys) == 0 {
		return nil
	}
	found, _ := c.stamps.do(c.lookUp("stamp"), bytesOf(keys)...)
	for i, row := range found {
		if row.Value != nil {
			stamps[i] = cache.DecodeStamp(codec.NewDecoder(row.Value))
		}
	}
	return stamps
}

// Stamp implements cache.Store.
func (c *Cache) Stamp(key cache.Key) (cache.Stamp, bool) {
	stamp := c.Stamps(key)[0]
	return stamp, !stamp.FetchedAt.IsZero()
}

// Put implements cache.Store.
func (c *Cache) Put(key cache.Key, entry *cache.Entry, aliases ...cache.Key) error {
	const longestStamp = 48
	var record codec.Encoder
	entry.Encode(&record)
	listing, err := json.Marshal(cache.Listing{
		Method: entry.Method, URL: entry.URL, FinalURL: entry.FinalURL(), Status: entry.Status, FetchedAt: entry.FetchedAt, Size: len(entry.Body),
	})
	if err != nil {
		return err
	}
	_, err = c.db.exec(`
		WITH aliased AS (INSERT INTO aliases SELECT $1, unnest($8::bytea[]), $2 ON CONFLICT (site, key) DO UPDATE SET target = $2)
		INSERT INTO responses SELECT $1, $2, $3, $4, $5, $6, $7 FROM `+lazily+`
		ON CONFLICT (site, key) DO UPDATE SET fetched_at = $3, run = $4, stamp = $5, listing = $6, record = $7`,
		c.site, key[:], entry.FetchedAt, entry.Run, []byte(record[:min(len(record), longestStamp)]), listing, []byte(record), bytesOf(aliases))
	return err
}

// Delete implements cache.Store.
func (c *Cache) Delete(key cache.Key) error {
	_, err := c.db.exec("WITH aliased AS (DELETE FROM aliases WHERE site = $1 AND key = $2) DELETE FROM responses WHERE site = $1 AND key = $2", c.site, key[:])
	return err
}

// Adopt implements cache.Store.
func (c *Cache) Adopt(identity string) (owner string, err error) {
	err = c.db.row("UPDATE sites SET cache_owner = coalesce(cache_owner, $2) WHERE id = $1 RETURNING cache_owner", values{c.site, identity}, values{&owner})
	return owner, err
}

// ExtendRun implements cache.Store.
func (c *Cache) ExtendRun(run int64, until time.Time) error {
	c.runEnds.Store(run, until)
	_, err := c.db.exec("INSERT INTO run_ends SELECT $1, $2, $3 FROM "+lazily+" ON CONFLICT (site, run) DO UPDATE SET ended = greatest(run_ends.ended, $3)", c.site, run, until)
	return err
}

// RunEnd implements cache.Store.
func (c *Cache) RunEnd(stamp cache.Stamp) time.Time {
	var end time.Time
	if known, isKnown := c.runEnds.Load(stamp.Run); isKnown {
		end = known.(time.Time)
	} else if c.db.row("SELECT ended FROM run_ends WHERE site = $1 AND run = $2", values{c.site, stamp.Run}, values{&end}) == nil {
		c.runEnds.Store(stamp.Run, end)
	}
	if end.Before(stamp.FetchedAt) {
		return stamp.FetchedAt
	}
	return end
}

// Each implements cache.Store.
func (c *Cache) Each(visit func(cache.Listing) error) error {
	return inPages(c.db, "SELECT key, listing FROM responses WHERE site = $2 AND key > $1 ORDER BY key LIMIT 2000", []byte{}, values{c.site},
		func(row namedRow) ([]byte, error) {
			listing := cache.Listing{Key: cache.Key(row.Name)}
			if err := json.Unmarshal(row.Value, &listing); err != nil {
				return nil, err
			}
			return row.Name, visit(listing)
		})
}

// Size implements cache.Store.
func (c *Cache) Size() (size int64) {
	_ = c.db.row("SELECT coalesce(sum(octet_length(record)), 0) FROM responses WHERE site = $1", values{c.site}, values{&size})
	return size
}

// Prune implements cache.Store. The server's vacuum makes the room usable again.
func (c *Cache) Prune(policy cache.Policy) (cache.Pruned, error) {
	result := cache.Pruned{Before: c.Size()}
	removed, err := c.db.exec(`
		DELETE FROM responses AS r WHERE site = $1 AND ($2 OR (run <> ALL ($5) AND
			(fetched_at < $3 OR greatest(fetched_at, (SELECT ended FROM run_ends WHERE site = $1 AND run = r.run)) < $4)))`,
		c.site, policy.All, policy.FetchedBefore, policy.RunEndedBefore, append([]int64{}, policy.Spared...))
	result.Removed = int(removed)
	if err == nil && policy.MaxSize > 0 {
		removed, err = c.db.exec(`
			DELETE FROM responses WHERE site = $1 AND fetched_at <= (
				SELECT max(fetched_at) FROM (
					SELECT fetched_at, sum(octet_length(record)) OVER (ORDER BY fetched_at DESC) AS size FROM responses WHERE site = $1
				) AS sized WHERE size > $2
			)`, c.site, policy.MaxSize)
		result.Removed += int(removed)
	}
	if err != nil {
		return result, err
	}
	err = c.db.row(`
		WITH aliased AS (DELETE FROM aliases AS a WHERE site = $1 AND NOT EXISTS (SELECT FROM responses WHERE site = $1 AND key = a.target)),
		ended AS (DELETE FROM run_ends WHERE site = $1 AND run NOT IN (SELECT DISTINCT run FROM responses WHERE site = $1))
		SELECT count(*), coalesce(sum(octet_length(record)), 0) FROM responses WHERE site = $1`, values{c.site}, values{&result.Kept, &result.After})
	return result, err
}

// Trim implements cache.Store. Measuring reads every row, so it does that once a minute.
func (c *Cache) Trim(limit int64) error {
	if minute := time.Now().Unix() / 60; c.trimmed.Swap(minute) == minute || c.Size() <= limit {
		return nil
	}
	_, err := c.Prune(cache.Policy{MaxSize: limit / 10 * 7})
	return err
}
