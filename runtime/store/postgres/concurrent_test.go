package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"scrape/runtime/store"
	. "scrape/runtime/testenv"
)

// leases returns a run's holder, and for each of so many hosts a lease with a writer of its own, as another process has.
func leases(t *testing.T, count int) (*Run, []*Lease) {
	db, err := Connect(Postgres(t).URL, slog.New(slog.DiscardHandler))
	Must(t, err)
	t.Cleanup(db.Close)
	Must(t, db.Join())
	site, err := db.Hold("site")
	Must(t, err)
	t.Cleanup(func() { Must(t, site.Close()) })
	var first store.Commit
	for i := range count {
		first.Visits = append(first.Visits, store.Visit{ID: store.Fingerprint{15: byte(1 + i)}, Entry: store.Entry{Lane: store.Lane{Host: fmt.Sprint(i)}}})
	}
	begun, err := site.Begin(store.RunSpec{First: &first})
	Must(t, err)
	run := begun.(*Run)
	t.Cleanup(run.Close)
	_, err = run.Request([]byte("{}"), 0)
	Must(t, err)
	tickets, err := all[Ticket](db, "SELECT area, host, ticket FROM lanes ORDER BY host")
	Must(t, err)
	var taken []*Lease
	for _, ticket := range tickets {
		joined, err := site.Joined(run.namespace)
		Must(t, err)
		t.Cleanup(joined.Close)
		lease, err := joined.Lease(ticket)
		Must(t, err)
		taken = append(taken, lease)
	}
	return run, taken
}

func itemsFrom(t *testing.T, run *Run, from int) (items []string) {
	Must(t, run.Items(int64(from), func(item []byte) error {
		items = append(items, string(item))
		return nil
	}))
	return items
}

// beginCommit applies a lease's commit in a transaction, which stays open until end is called.
func beginCommit(t *testing.T, lease *Lease, c *store.Commit) (end func()) {
	tx, err := lease.db.Pool.Begin(t.Context())
	Must(t, err)
	encoded := encodeCommit(c)
	encoded.Host, encoded.Fence, encoded.Serial = &lease.host, lease.fence, 1
	_, err = lease.apply(t.Context(), tx.QueryRow, []*commit{encoded}, false)
	Must(t, err)
	return func() { Must(t, tx.Commit(t.Context())) }
}

func TestASlowCommitHoldsUpNoOtherAndIsNotSkipped(t *testing.T) {
	run, both := leases(t, 2)
	known := store.RunMeta{Kind: "handled", Name: "page"}
	Must(t, store.Write(run, &store.Commit{Meta: []store.RunMeta{known}}))
	of := func(name string) *store.Commit {
		return &store.Commit{Items: [][]byte{[]byte(name)}, Meta: []store.RunMeta{known, {Kind: "own", Name: name}}, Counts: store.Counts{Pages: 1}}
	}
	var news []string
	hear := func(meta store.RunMeta) { news = append(news, meta.Name) }

	end := beginCommit(t, both[0], of("slow"))
	select {
	case receipt := <-both[1].Commit(of("quick")):
		Must(t, receipt.Err)
	case <-time.After(8 * time.Second):
		t.Error("the second commit waits for the first")
	}
	Equal(t, "the items meanwhile", fmt.Sprint(itemsFrom(t, run, 0)), "[quick]")
	Must(t, both[1].News(hear))
	end()
	Must(t, both[1].News(hear))
	Equal(t, "the items after those", fmt.Sprint(itemsFrom(t, run, 1)), "[slow]")
	Equal(t, "pages and items", fmt.Sprint(run.Totals().Pages, run.Totals().Items), "2 2")
	Equal(t, "the news", fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(news)))), "[page quick slow]")
}

func TestAWeakValueGivesWayToOneThatIsUnderWay(t *testing.T) {
	run, both := leases(t, 2)
	weak := func(value string) *store.Commit {
		return &store.Commit{Meta: []store.RunMeta{{Kind: "kind", Name: string(make([]byte, 100)), Value: value, IsWeak: true}}}
	}
	end := beginCommit(t, both[0], weak("first"))
	second := both[1].Commit(weak("second"))
	for isWaiting := false; !isWaiting; {
		Must(t, run.db.row("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)", nil, values{&isWaiting}))
	}
	end()
	Must(t, (<-second).Err)
	var got []string
	Must(t, run.EachMeta("kind", func(_, value string) { got = append(got, value) }))
	Equal(t, "the values", fmt.Sprint(got), "[first]")
}

// The workers meet the same links and keys in different orders, and link to each other's hosts.
func TestWorkersThatCrossLoseAndRepeatNothing(t *testing.T) {
	const workers, rounds, links = 4, 25, 6
	run, each := leases(t, workers)
	var working sync.WaitGroup
	for w, lease := range each {
		working.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(w)))
			for round := range rounds {
				var receipts []<-chan store.Receipt
				for _, link := range random.Perm(links) {
					id := store.Fingerprint{1, byte(round), byte(link)}
					receipts = append(receipts, lease.Commit(&store.Commit{
						Visits: []store.Visit{{ID: id, Entry: store.Entry{Lane: store.Lane{Host: fmt.Sprint(link % workers)}}}},
						Items:  [][]byte{fmt.Append(nil, "shared ", round, link), fmt.Append(nil, "own ", w, round, link)}, Keys: []store.Fingerprint{id, {}},
						Counts: store.Counts{Pages: 1, Skipped: map[string]int64{"odd": 1}},
					}))
				}
				for _, receipt := range receipts {
					if err := (<-receipt).Err; err != nil {
						t.Error(err)
					}
				}
			}
		})
	}
	ended := make(chan struct{}, 1)
	go func() {
		working.Wait()
		ended <- struct{}{}
	}()
	var streamed []string
	for isLast := false; !isLast; {
		isLast = len(ended) > 0
		streamed = append(streamed, itemsFrom(t, run, len(streamed))...)
	}
	const distinct = rounds * links
	if !slices.Equal(streamed, itemsFrom(t, run, 0)) {
		t.Error("the items that were streamed differ from those read afterwards")
	}
	Equal(t, "distinct items", len(slices.Compact(slices.Sorted(slices.Values(streamed)))), (1+workers)*distinct)
	totals := run.Totals()
	Equal(t, "items, repeats, pages, queued and skipped", fmt.Sprint(len(streamed), totals.Items, totals.Repeats, totals.Pages, totals.Queued, totals.Skipped["odd"]),
		fmt.Sprint((1+workers)*distinct, (1+workers)*distinct, (workers-1)*distinct, workers*distinct, workers+distinct, workers*distinct))
}

func TestARunBeginsThoughATableIsLockedForAWhile(t *testing.T) {
	run, _ := leases(t, 1)
	tx, err := run.db.Pool.Begin(t.Context())
	Must(t, err)
	_, err = tx.Exec(t.Context(), "LOCK entries")
	Must(t, err)
	time.AfterFunc(500*time.Millisecond, func() { _ = tx.Rollback(context.Background()) })
	next, err := run.Begin(store.RunSpec{Variant: "other", First: &store.Commit{Requeue: &store.Entry{}}})
	Must(t, err)
	defer next.Close()
	Equal(t, "queued", next.Totals().Queued, 1)
}

func TestACommitReadsNoOtherHostsRows(t *testing.T) {
	const hosts = 2000
	run, only := leases(t, 1)
	var many store.Commit
	for i := range hosts {
		many.Meta = append(many.Meta, store.RunMeta{Kind: "answered", Name: fmt.Sprint("host", i)})
		many.Visits = append(many.Visits, store.Visit{ID: store.Fingerprint{1, byte(i), byte(i >> 8)}, Entry: store.Entry{Lane: store.Lane{Host: fmt.Sprint("host", i)}}})
	}
	Must(t, store.Write(run, &many))
	tx, err := run.db.Pool.Begin(t.Context())
	Must(t, err)
	defer func() { Must(t, tx.Rollback(t.Context())) }()
	fetched := func() (rows int) {
		Must(t, tx.QueryRow(t.Context(), "SELECT sum(idx_tup_fetch + seq_tup_read) FROM pg_stat_xact_user_tables WHERE relname IN ('facts', 'lanes')").Scan(&rows))
		return rows
	}
	before, c := fetched(), encodeCommit(&store.Commit{Meta: many.Meta[:1], Requeue: &many.Visits[0].Entry})
	c.Host, c.Fence, c.Serial = &only[0].host, only[0].fence, 1
	_, err = run.apply(t.Context(), tx.QueryRow, []*commit{c}, false)
	Must(t, err)
	if rows := fetched() - before; rows < 1 || rows > 20 {
		t.Errorf("it has read %d rows, with %d hosts", rows, hosts)
	}
}
