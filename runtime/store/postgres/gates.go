package postgres

import (
	"math/rand/v2"
	"slices"
	"time"

	"scrape/runtime/fetch/polite"
)

type gateRow struct {
	Host           string
	Version        int64
	State          []byte
	Age            time.Duration
	Holders, Alive []int64
}

const gateColumns = "host, version, state, clock_timestamp() - posted, holders, ARRAY(SELECT h FROM unnest(holders) AS h WHERE is_alive(h))"

// Read implements polite.SharedGates.
func (db *DB) Read(host string) (polite.Posting, error) {
	rows, err := all[gateRow](db, "SELECT "+gateColumns+" FROM gates WHERE host = $1", hostKey(host))
	if len(rows) == 0 {
		return polite.Posting{}, err
	}
	g, own := rows[0], db.Member()
	return polite.Posting{
		Version: g.Version, State: g.State, Age: g.Age, Orphaned: len(g.Alive) < len(g.Holders),
		Others: slices.DeleteFunc(g.Alive, func(member int64) bool { return member == own }),
	}, nil
}

// Post implements polite.SharedGates. Versions are random, so that a repeat knows its own, and none recurs after a crash.
func (db *DB) Post(host string, posting polite.Posting, own int, held polite.Wait) (int64, error) {
	t, err := db.awaitTerm()
	if err != nil {
		return 0, err
	}
	var heldFor *time.Duration
	if !held.Routine {
		heldFor = new(time.Until(held.Until))
	}
	version, holders := rand.Int64()|1, append(slices.Repeat([]int64{t.member}, own), posting.Others...)
	changed, err := db.exec(`
		INSERT INTO gates SELECT $1, $2, $4, clock_timestamp(), $5, clock_timestamp() + $6, $7 FROM `+lazily+`
		ON CONFLICT (host) DO UPDATE SET version = $2, state = $4, posted = excluded.posted, holders = $5, held_until = excluded.held_until, held_for = $7
		WHERE gates.version IN ($2, $3)`, hostKey(host), version, posting.Version, posting.State, holders, heldFor, []byte(held.Reason))
	return version * changed, err
}

// Recent implements polite.SharedGates.
func (db *DB) Recent() (map[string]polite.Posting, error) {
	rows, err := all[gateRow](db, "SELECT "+gateColumns+" FROM gates WHERE host NOT LIKE '% %' ORDER BY posted DESC LIMIT 1000")
	postings := map[string]polite.Posting{}
	for _, g := range rows {
		postings[g.Host] = polite.Posting{Version: g.Version, State: g.State, Age: g.Age, Others: g.Alive}
	}
	return postings, err
}
