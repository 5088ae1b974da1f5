package store_test

import (
	"cmp"
	"fmt"
	"log/slog"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"scrape/cache"
	"scrape/runtime/store"
	"scrape/runtime/store/badger"
	"scrape/runtime/store/postgres"
	. "scrape/runtime/testenv"
)

// TestConformance holds both kinds of store to one behaviour.
func TestConformance(t *testing.T) {
	suite := func(t *testing.T, open func(t *testing.T) (store.Store, cache.Store)) {
		for name, test := range map[string]func(*testing.T, store.Store){
			"frontier": frontierAgainstAModel, "delays": delayedEntries, "ranks": reranking, "commits": commitsAreWhole, "large": largeCommit, "reopening": reopening,
			"state": stateAcrossRuns, "dropped state": stateOfAReopenedRunThatIsDropped, "journal": journalOfAReplay, "baseline": baseline, "retract": retract, "notes": notes,
			"last good run": lastGoodRun, "dropping": dropping,
		} {
			t.Run(name, func(t *testing.T) {
				s, _ := open(t)
				test(t, s)
			})
		}
		t.Run("cache", func(t *testing.T) {
			_, c := open(t)
			responses(t, c)
		})
	}
	t.Run("Badger", func(t *testing.T) {
		suite(t, func(t *testing.T) (store.Store, cache.Store) {
			s, err := badger.Open(t.TempDir())
			Must(t, err)
			c, err := cache.Open(filepath.Join(t.TempDir(), "cache"))
			Must(t, err)
			t.Cleanup(func() { Must(t, cmp.Or(s.Close(), c.Close())) })
			return s, c
		})
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		db, err := postgres.Connect(Postgres(t).URL, slog.New(slog.DiscardHandler))
		Must(t, err)
		defer db.Close()
		suite(t, func(t *testing.T) (store.Store, cache.Store) {
			s, err := db.Hold(t.Name())
			Must(t, err)
			t.Cleanup(func() { Must(t, s.Close()) })
			return s, s.Cache()
		})
	})
}

func begin(t *testing.T, s store.Store, spec store.RunSpec) store.Run {
	t.Helper()
	spec.First = cmp.Or(spec.First, &store.Commit{})
	run, err := s.Begin(spec)
	Must(t, err)
	return run
}

func commit(t *testing.T, run store.Run, c store.Commit) {
	t.Helper()
	Must(t, (<-run.Commit(&c)).Err)
}

// text returns a function that takes what a store has read.
func text(t *testing.T) func([]byte, error) string {
	return func(value []byte, err error) string {
		t.Helper()
		Must(t, err)
		return string(value)
	}
}

func bytesOf(texts ...string) (list [][]byte) {
	for _, text := range texts {
		list = append(list, []byte(text))
	}
	return list
}

func itemsOf(t *testing.T, run store.View, from int64) (items []string) {
	Must(t, run.Items(from, func(item []byte) error { items = append(items, string(item)); return nil }))
	return items
}

// frontierAgainstAModel queues, takes and finishes entries at random, across reopenings, with more of them
// than a lane keeps in memory.
func frontierAgainstAModel(t *testing.T, s store.Store) {
	property := rapid.Custom(func(r *rapid.T) []int { return rapid.SliceOfN(rapid.IntRange(0, 99), 150, 150).Draw(r, "steps") })
	for seed := range Sizes(1, 2, 10) {
		run, err := s.Begin(store.RunSpec{First: &store.Commit{}})
		Must(t, err)
		lane, serial := store.Lane{Host: "h"}, 0
		var queued, leased []*store.Entry
		byTurn := func(a, b *store.Entry) int {
			return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Rank, b.Rank), slices.Compare(a.Payload, b.Payload))
		}
		for _, step := range property.Example(seed) {
			switch {
			case step%10 < 3:
				c := &store.Commit{}
				for range step * 7 {
					serial++
					entry := store.Entry{Lane: lane, Priority: float64(serial%5) - 2.5, Rank: int32(step%3 - 1), Payload: fmt.Appendf(nil, "%08d", serial)}
					visit := store.Visit{ID: store.Fingerprint{byte(serial), byte(serial >> 8), byte(serial >> 16)}, Entry: entry}
					c.Visits, queued = append(c.Visits, visit, visit), append(queued, &entry)
				}
				Must(t, (<-run.Commit(c)).Err)
			case step%10 < 7:
				slices.SortFunc(queued, byTurn)
				for range min(step*7, len(queued)) {
					got, _, err := run.Take(lane, time.Now())
					Must(t, err)
					if got == nil || string(got.Payload) != string(queued[0].Payload) {
						t.Fatalf("seed %d: took %+v, want %s", seed, got, queued[0].Payload)
					}
					queued, leased = queued[1:], append(leased, got)
				}
			case step%10 < 9:
				for ; len(leased) > step; leased = leased[1:] {
					run.Commit(&store.Commit{Done: leased[0]})
				}
				Must(t, (<-run.Commit(&store.Commit{})).Err)
			default:
				run.Close()
				run, err = s.Last("")
				Must(t, err)
				queued, leased = append(queued, leased...), nil
			}
			Equal(t, "queued", run.Totals().Queued, int64(len(queued)+len(leased)))
		}
		run.Close()
	}
}

func stateOfAReopenedRunThatIsDropped(t *testing.T, s store.Store) {
	run, err := s.Begin(store.RunSpec{First: &store.Commit{State: map[string][]byte{"k": []byte("finished")}}})
	Must(t, cmp.Or(err, run.Finish(store.Verdict{}), run.Reopen(), (<-run.Commit(&store.Commit{State: map[string][]byte{"k": nil}})).Err))
	run.Close()
	run, err = s.Begin(store.RunSpec{First: &store.Commit{}})
	Must(t, err)
	defer run.Close()
	value, err := run.State("k")
	Must(t, err)
	Equal(t, "state", string(value), "finished")
}

func delayedEntries(t *testing.T, s store.Store) {
	run, lane, now := begin(t, s, store.RunSpec{}), store.Lane{Host: "h", Cached: true}, time.Now()
	defer run.Close()
	for _, entry := range []store.Entry{
		{Payload: []byte("late"), NotBefore: now.Add(time.Hour)}, {Payload: []byte("first"), Priority: math.Inf(1)}, {Payload: []byte("due"), NotBefore: now.Add(-time.Minute)},
	} {
		entry.Lane = lane
		Equal(t, "lanes", fmt.Sprint((<-run.Commit(&store.Commit{Requeue: &entry})).Lanes), "[{h true}]")
	}
	lanes, err := run.Lanes()
	Equal(t, "lanes", fmt.Sprint(lanes, err), "[{h true}] <nil>")
	for _, want := range []string{"due", "first"} {
		entry, _, err := run.Take(lane, now)
		Equal(t, "entry", text(t)(entry.Payload, err), want)
	}
	entry, due, err := run.Take(lane, now)
	Equal(t, "what is left", fmt.Sprint(entry, due.Sub(now).Round(time.Minute), err), "<nil> 1h0m0s <nil>")
}

func commitsAreWhole(t *testing.T, s store.Store) {
	run, page, oldest := begin(t, s, store.RunSpec{}), store.Fingerprint{1}, time.Unix(1e9, 0)
	claim := func() bool {
		isClaimed, err := run.Claim(page)
		Must(t, err)
		return isClaimed
	}
	Equal(t, "claims", fmt.Sprint(claim(), claim()), "true false")
	run.Unclaim(page)
	Equal(t, "a withdrawn claim", claim(), true)
	skipped := store.Visit{ID: store.Fingerprint{2}, Skip: "far"}
	run.Commit(&store.Commit{
		Claim: &page, Items: bytesOf("a", "b\x00\xff"), Visits: []store.Visit{skipped, skipped}, Meta: []store.RunMeta{{Kind: "k", Name: "n\x00", Value: "1"}},
		Counts: store.Counts{Pages: 1, Cached: 1, OldestCached: oldest, Retries: 2, Misses: 3, Skipped: map[string]int64{"far": 1}},
	})
	run.Commit(&store.Commit{Items: bytesOf("c"), Visits: []store.Visit{skipped}, Meta: []store.RunMeta{{Kind: "k", Name: "n\x00", Value: "2"}, {Kind: "kk"}}})
	run.Close()
	run, err := s.Last("")
	Must(t, err)
	defer run.Close()
	totals, facts := run.Totals(), ""
	Must(t, run.EachMeta("k", func(name, value string) { facts += name + value }))
	Equal(t, "totals", fmt.Sprint(totals.Pages, totals.Cached, totals.Retries, totals.Misses, totals.Items, totals.Skipped, totals.OldestCached.Equal(oldest)), "1 1 2 3 3 map[far:2] true")
	Equal(t, "items", fmt.Sprint(itemsOf(t, run, 1)), "[b\x00\xff c]")
	Equal(t, "facts", facts, "n\x002")
	Equal(t, "a committed claim", claim(), false)
}

func dropping(t *testing.T, s store.Store) {
	for _, variant := range []string{"old", "kept"} {
		run := begin(t, s, store.RunSpec{Variant: variant, Info: store.Info{Args: map[string]string{"is": variant}}})
		commit(t, run, store.Commit{Items: [][]byte{make([]byte, 100_000)}, State: map[string][]byte{"key": []byte(variant)}})
		Must(t, cmp.Or(run.Finish(store.Verdict{}), s.PutMeta("kind", variant, []byte(variant))))
		run.Close()
	}
	Must(t, cmp.Or(s.Drop("old"), s.DropMeta("kind", "old")))
	for variant, want := range map[string]string{"old": "0 old ", "kept": "1 kept kept"} {
		size, err := s.Size(variant)
		Must(t, err)
		Equal(t, variant, fmt.Sprint(size/100_000, " ", text(t)(s.NextState(variant, "key", false)), " ", text(t)(s.Meta("kind", variant))), want)
	}
	views, err := s.Views()
	Must(t, err)
	Equal(t, "the runs", fmt.Sprint(len(views), views[0].Info().Args), "1 map[is:kept]")
}

func largeCommit(t *testing.T, s store.Store) {
	run, c := begin(t, s, store.RunSpec{}), store.Commit{Items: [][]byte{make([]byte, 20<<20), {1}}}
	defer run.Close()
	for i := range 50_000 {
		entry := store.Entry{Lane: store.Lane{Host: fmt.Sprint(i % 3)}, Payload: make([]byte, 100)}
		c.Visits, c.Items = append(c.Visits, store.Visit{ID: store.Fingerprint{byte(i), byte(i >> 8)}, Entry: entry}), append(c.Items, []byte{2})
	}
	commit(t, run, c)
	Equal(t, "queued and items", fmt.Sprint(run.Totals().Queued, len(itemsOf(t, run, 0))), "50000 50002")
}

func reopening(t *testing.T, s store.Store) {
	run, lane := begin(t, s, store.RunSpec{}), store.Lane{Host: "h"}
	defer run.Close()
	for _, url := range []string{"", "http://h/"} {
		failure := store.Failure{URL: url, Cause: "why\xff", Retry: store.Entry{Lane: lane, Payload: []byte("again " + url)}}
		commit(t, run, store.Commit{Failure: &failure, Counts: store.Counts{Pages: int64(min(1, len(url)))}})
	}
	failures := ""
	Must(t, cmp.Or(run.Failures(func(f store.Failure) { failures += f.URL + f.Cause }), run.Finish(store.Verdict{})))
	Equal(t, "failures", failures, "why\xffhttp://h/why\xff")
	Equal(t, "is finished", run.Info().Finished.IsZero(), false)
	Must(t, run.Reopen())
	totals := run.Totals()
	Equal(t, "totals", fmt.Sprint(totals.Pages, totals.Failed, totals.Queued, run.Info().Finished.IsZero()), "0 0 2 true")
	entry, _, err := run.Take(lane, time.Now())
	Equal(t, "entry", text(t)(entry.Payload, err), "again ")
}

func stateAcrossRuns(t *testing.T, s store.Store) {
	key, seen := strings.Repeat("long", 5000), ""
	step := func(spec store.RunSpec, value []byte, finishes bool) {
		run := begin(t, s, spec)
		defer run.Close()
		seen += text(t)(run.State(key)) + ","
		commit(t, run, store.Commit{State: map[string][]byte{key: value}})
		if finishes {
			Must(t, run.Finish(store.Verdict{}))
		}
	}
	step(store.RunSpec{}, []byte("1"), true)
	step(store.RunSpec{}, []byte("unfinished"), false)
	step(store.RunSpec{}, []byte("2"), true)
	Equal(t, "next and current", text(t)(s.NextState("", key, false))+text(t)(s.NextState("", key, true)), "21")
	step(store.RunSpec{Trial: true}, []byte("trial"), true)
	step(store.RunSpec{Variant: "other"}, []byte("other"), true)
	views, err := s.Views()
	Equal(t, "views", fmt.Sprint(len(views), err), "3 <nil>")
	step(store.RunSpec{}, nil, true)
	step(store.RunSpec{}, nil, true)
	Equal(t, "what each run began with", seen, ",1,1,1,,2,,")
}

func journalOfAReplay(t *testing.T, s store.Store) {
	key := []byte{0, 1}
	begin(t, s, store.RunSpec{First: &store.Commit{Items: bytesOf("a"), Journal: []store.Record{{Key: key, Value: []byte("v")}}}}).Close()
	for _, want := range []string{"v", ""} {
		run := begin(t, s, store.RunSpec{Replay: want != ""})
		Equal(t, "journal and items", fmt.Sprint(text(t)(run.Journal(key)), itemsOf(t, run, 0)), want+"[]")
		run.Close()
	}
}

func baseline(t *testing.T, s store.Store) {
	keyed := func(page byte, items ...string) store.Commit {
		c := store.Commit{Page: store.Fingerprint{page}, Outcome: store.Handled, Items: bytesOf(items...)}
		for _, item := range items {
			c.Keys = append(c.Keys, store.Fingerprint{item[0]})
		}
		return c
	}
	finish := func(run store.Run) (vanished string) {
		Must(t, run.Vanished(func(item []byte, page store.PageOutcome) (bool, error) {
			vanished += fmt.Sprint(string(item), ":", page, " ")
			return page == store.Failed, nil
		}))
		Must(t, run.Finish(store.Verdict{IsKeyed: true}))
		run.Close()
		return vanished
	}
	run := begin(t, s, store.RunSpec{})
	commit(t, run, keyed(1, "a1", "a2", "b1"))
	commit(t, run, keyed(2, "b2", "c1"))
	Equal(t, "items and repeats", fmt.Sprint(itemsOf(t, run, 0), run.Totals().Repeats), "[a1 b1 c1] 2")
	finish(run)
	run = begin(t, s, store.RunSpec{})
	commit(t, run, keyed(1, "a3"))
	commit(t, run, store.Commit{Page: store.Fingerprint{2}, Outcome: store.Failed})
	Equal(t, "previous", text(t)(run.Previous(store.Fingerprint{'a'})), "a1")
	Equal(t, "vanished", finish(run), "b1:1 c1:2 ")
	Equal(t, "vanished next", finish(begin(t, s, store.RunSpec{})), "a3:0 c1:0 ")
}

func retract(t *testing.T, s store.Store) {
	run := begin(t, s, store.RunSpec{})
	defer run.Close()
	commit(t, run, store.Commit{Page: store.Fingerprint{1}, Items: bytesOf("a", "x", "x"), Keys: []store.Fingerprint{{'a'}, {}, {}}})
	earlier, last := run.Totals(), store.Commit{Page: store.Fingerprint{2}, Items: bytesOf("a", "b", "y"), Keys: []store.Fingerprint{{'a'}, {'b'}, {}}}
	for range 2 {
		commit(t, run, last)
		Equal(t, "items and repeats", fmt.Sprint(itemsOf(t, run, 0), run.Totals().Repeats), "[a x x b y] 1")
		Must(t, run.Retract(last.Page, earlier))
		Must(t, run.Retract(last.Page, earlier))
		Equal(t, "retracted", fmt.Sprint(itemsOf(t, run, 0), run.Totals().Repeats), "[a x x] 0")
	}
}

func lastGoodRun(t *testing.T, s store.Store) {
	page := store.Fingerprint{1}
	// finish returns what the run began with, and the items of all the runs that can be viewed after it.
	finish := func(item string, outcome store.PageOutcome, verdict store.Verdict) string {
		run := begin(t, s, store.RunSpec{})
		defer run.Close()
		last, err := run.LastOutcome(page)
		Must(t, err)
		seen := []string{text(t)(run.State("k")), fmt.Sprint(last)}
		commit(t, run, store.Commit{Items: bytesOf(item), Page: page, Outcome: outcome, State: map[string][]byte{"k": []byte(item)}})
		Must(t, run.Finish(verdict))
		views, err := s.Views()
		Must(t, err)
		for _, view := range views {
			seen = append(seen, fmt.Sprint(itemsOf(t, view, 0), view.Info().IsEarlier))
		}
		return strings.Join(seen, " ")
	}
	inDoubt := store.Verdict{Withheld: "why", DropsState: true}
	Equal(t, "a good run", finish("a", store.Handled, store.Verdict{}), " 0 [a] false")
	Equal(t, "one in doubt", finish("b", store.Failed, inDoubt), "a 1 [b] false [a] true")
	Equal(t, "another", finish("c", store.Failed, inDoubt), "a 1 [c] false [a] true")
	Equal(t, "a good one again", finish("d", store.Handled, store.Verdict{}), "a 1 [d] false")
}

func notes(t *testing.T, s store.Store) {
	name, all := strings.Repeat("long", 5000), ""
	Must(t, cmp.Or(s.PutMeta("k", name, []byte("1")), s.PutMeta("k", name, []byte("2")), s.PutMeta("kk", "", []byte("3"))))
	Must(t, s.EachMeta("k", func(own string, value []byte) { all += own + string(value) }))
	Equal(t, "notes", all, name+"2")
	Equal(t, "one, and none", text(t)(s.Meta("kk", ""))+text(t)(s.Meta("k", "")), "3")
}

func responses(t *testing.T, c cache.Store) {
	old, young, alias, now := cache.Key{1}, cache.Key{2}, cache.Key{3}, time.Now().Truncate(time.Second)
	for _, identity := range []string{"first", "second"} {
		owner, err := c.Adopt(identity)
		Equal(t, "the owner", text(t)([]byte(owner), err), "first")
	}
	Must(t, c.Put(old, &cache.Entry{Stamp: cache.Stamp{FetchedAt: now.Add(-time.Hour), Run: 1}, URL: "old", Body: []byte("body")}, alias))
	Must(t, cmp.Or(c.Put(young, &cache.Entry{Stamp: cache.Stamp{FetchedAt: now, Run: 2}, URL: "young"}), c.ExtendRun(1, now.Add(-time.Minute))))
	entry, direct, err := c.Get(alias)
	Equal(t, "by alias", fmt.Sprint(text(t)(entry.Body, err), direct), "bodyfalse")
	stamps := c.Stamps(young, cache.Key{9}, alias)
	Equal(t, "stamps", fmt.Sprint(stamps[0].Run, stamps[1].Run, stamps[2].Run, now.Sub(c.RunEnd(stamps[2]))), "2 0 1 1m0s")
	left := func(policy cache.Policy) (urls string) {
		_, err := c.Prune(policy)
		Must(t, cmp.Or(err, c.Each(func(l cache.Listing) error { urls += l.URL; return nil })))
		return urls
	}
	Equal(t, "by the run's end", left(cache.Policy{RunEndedBefore: now.Add(-2 * time.Minute)}), "oldyoung")
	Equal(t, "spared", left(cache.Policy{FetchedBefore: now, Spared: []int64{1}}), "oldyoung")
	Equal(t, "by age", left(cache.Policy{FetchedBefore: now}), "young")
	_, found := c.Stamp(alias)
	Equal(t, "the alias is found", found, false)
	Must(t, c.Delete(young))
	Equal(t, "deleted", left(cache.Policy{}), "")
}

func reranking(t *testing.T, s store.Store) {
	run, lane, c := begin(t, s, store.RunSpec{}), store.Lane{Host: "h"}, store.Commit{}
	defer run.Close()
	for _, name := range "abcde" {
		c.Visits = append(c.Visits, store.Visit{ID: store.Fingerprint{byte(name)}, Entry: store.Entry{Lane: lane, Payload: []byte{byte(name)}}})
	}
	commit(t, run, c)
	order := ""
	for range c.Visits {
		entry, _, err := run.Take(lane, time.Now())
		order += text(t)(entry.Payload, err)
		Must(t, run.Rerank(func(e *store.Entry) int32 { return -int32(e.Payload[0] / 2) }))
		commit(t, run, store.Commit{Done: entry})
	}
	lanes, err := run.Lanes()
	Equal(t, "order, and what is left", fmt.Sprint(order, lanes, err), "adebc[] <nil>")
}
