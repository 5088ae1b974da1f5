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
	post := gatePost{
		Host: hostKey(host), Version: rand.Int64() | 1, Replaces: posting.Version, State: posting.State,
		Holders: append(slices.Repeat([]int64{t.member}, own), posting.Others...), HeldFor: []byte(held.Reason),
	}
	if !held.Routine {
		post.Held = new(time.Until(held.Until).Seconds())
	}
	versions, err := db.postings.do(db.postAll, post)
	if err != nil {
		return 0, err
	}
	return versions[0], nil
}

// gatePost is a gate's new row. Held is in seconds.
type gatePost struct {
	Host     string   `json:"host"`
	Version  int64    `json:"version"`
	Replaces int64    `json:"replaces"`
	State    []byte   `json:"state"`
	Holders  []int64  `json:"holders"`
	Held     *float64 `json:"held"`
	HeldFor  []byte   `json:"held_for"`
}

// postAll returns the version of each post, or 0. Of two for one host only one is tried, since the other would be too late.
func (db *DB) postAll(posts []gatePost) ([]int64, error) {
	var taken []int64
	err := db.row(`
		WITH given AS (
			SELECT DISTINCT ON (host) * FROM jsonb_to_recordset($1)
				AS p(host text, version bigint, replaces bigint, state text, holders bigint[], held float8, held_for text) ORDER BY host
		), posted AS (
			INSERT INTO gates SELECT host, version, bytes(state), clock_timestamp(), holders, clock_timestamp() + make_interval(secs => held), bytes(held_for)
			FROM given, `+lazily+` ORDER BY host
			ON CONFLICT (host) DO UPDATE SET (version, state, posted, holders, held_until, held_for) =
				(excluded.version, excluded.state, excluded.posted, excluded.holders, excluded.held_until, excluded.held_for)
			WHERE gates.version IN (excluded.version, (SELECT replaces FROM given WHERE given.host = excluded.host)) RETURNING version
		) SELECT array_agg(version) FROM posted`, values{posts}, values{&taken})
	versions := make([]int64, len(posts))
	for i, post := range posts {
		if slices.Contains(taken, post.Version) {
			versions[i] = post.Version
		}
	}
	return versions, err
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
