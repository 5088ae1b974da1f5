package store

import (
	"cmp"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	. "scrape/runtime/testenv"
)

// TestFrontierAgainstAModel queues, takes and finishes entries at random, across reopenings, with more of them
// than a lane keeps in memory.
func TestFrontierAgainstAModel(t *testing.T) {
	s, err := OpenBadger(t.TempDir())
	Must(t, err)
	defer s.Close()
	property := rapid.Custom(func(r *rapid.T) []int { return rapid.SliceOfN(rapid.IntRange(0, 99), 150, 150).Draw(r, "steps") })
	for seed := range 10 {
		run, err := s.Begin(RunSpec{First: &Commit{}})
		Must(t, err)
		lane, serial := Lane{Host: "h"}, 0
		var queued, leased []*Entry
		byTurn := func(a, b *Entry) int {
			return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.Rank, b.Rank), slices.Compare(a.Payload, b.Payload))
		}
		for _, step := range property.Example(seed) {
			switch {
			case step%10 < 3:
				c := &Commit{}
				for range step * 7 {
					serial++
					entry := Entry{Lane: lane, Priority: float64(serial%5) - 2.5, Rank: int32(step%3 - 1), Payload: fmt.Appendf(nil, "%08d", serial)}
					visit := Visit{ID: Fingerprint{byte(serial), byte(serial >> 8), byte(serial >> 16)}, Entry: entry}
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
					run.Commit(&Commit{Done: leased[0]})
				}
				Must(t, (<-run.Commit(&Commit{})).Err)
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

func TestStateOfAReopenedRunThatIsDropped(t *testing.T) {
	s, err := OpenBadger(t.TempDir())
	Must(t, err)
	defer s.Close()
	run, err := s.Begin(RunSpec{First: &Commit{State: map[string][]byte{"k": []byte("finished")}}})
	Must(t, cmp.Or(err, run.Finish(false), run.Reopen(), (<-run.Commit(&Commit{State: map[string][]byte{"k": nil}})).Err))
	run.Close()
	run, err = s.Begin(RunSpec{First: &Commit{}})
	Must(t, err)
	defer run.Close()
	value, err := run.State("k")
	Must(t, err)
	Equal(t, "state", string(value), "finished")
}
