package polite

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"scrape/runtime/fetch/retry"
	. "scrape/runtime/testenv"
)

// process has gates of its own, and a handle on the timetable.
type process struct {
	t      *testing.T
	gate   *Gate
	ticket Ticket
}

func newProcess(t *testing.T, path string, delay time.Duration) process {
	timetable, err := OpenTimetable(path)
	Must(t, err)
	t.Cleanup(timetable.Close)
	return process{t, new(Gates).For("host"), Ticket{Delay: retry.Exactly(delay), Concurrency: 1, Breaker: DefaultBreaker(), Patience: time.Hour, Timetable: timetable}}
}

func (p process) request(answer func(*Permit)) {
	permit, err := p.gate.Acquire(p.t.Context(), p.ticket)
	Must(p.t, err)
	permit.Sent()
	answer(permit)
	permit.Release(Success, "")
}

func TestProcessesTakeTurnsAtAHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, begun := filepath.Join(t.TempDir(), "timetable"), time.Now()
		var running sync.WaitGroup
		var mu sync.Mutex
		var starts []string
		for name, delay := range map[string]time.Duration{"quick": time.Second, "slow": 5 * time.Second} {
			p := newProcess(t, path, delay)
			running.Go(func() {
				time.Sleep(delay / 10)
				for range 3 {
					p.request(func(*Permit) {
						mu.Lock()
						defer mu.Unlock()
						starts = append(starts, fmt.Sprint(name, "@", time.Since(begun)))
					})
				}
			})
		}
		running.Wait()
		Equal(t, "starts", fmt.Sprint(starts), "[quick@100ms slow@5.1s quick@6.1s quick@7.1s slow@12.1s slow@17.1s]")
	})
}

func TestRobotsGetsItsTurnBesideAQuickerProcess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path, begun := filepath.Join(t.TempDir(), "timetable"), time.Now()
		quick, slow := newProcess(t, path, time.Second), newProcess(t, path, 2*time.Second)
		var running sync.WaitGroup
		defer running.Wait()
		running.Go(func() {
			for range 30 {
				quick.request(func(*Permit) {})
			}
		})
		time.Sleep(1500 * time.Millisecond)
		slow.ticket.Free = true
		slow.request(func(*Permit) { Equal(t, "its start", time.Since(begun), 3*time.Second) })
	})
}

func TestProcessesShareAPause(t *testing.T) {
	for _, delay := range []time.Duration{0, time.Second} {
		synctest.Test(t, func(t *testing.T) {
			path, begun := filepath.Join(t.TempDir(), "timetable"), time.Now()
			first, second, impatient := newProcess(t, path, delay), newProcess(t, path, delay), newProcess(t, path, delay)
			first.request(func(permit *Permit) { permit.Pause(begun.Add(time.Minute), 429) })
			impatient.ticket.Patience = time.Second
			_, err := impatient.gate.Acquire(t.Context(), impatient.ticket)
			deferral, _ := errors.AsType[*Deferral](err)
			Equal(t, "put off for", deferral.Until.Sub(begun), time.Minute)
			second.request(func(*Permit) { Equal(t, "the other's start", time.Since(begun), time.Minute) })
		})
	}
}

func TestTimetableOutlastsAClockThatIsSetBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "timetable")
	for _, ahead := range []time.Duration{24 * time.Hour, 0} { // each bubble's clock begins at the same time
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(ahead)
			begun := time.Now()
			newProcess(t, path, time.Second).request(func(permit *Permit) {
				Equal(t, "the wait", time.Since(begun), map[bool]time.Duration{true: time.Minute}[ahead == 0])
				permit.Pause(time.Now().Add(time.Minute), 429)
			})
		})
	}
}

func TestAPauseOutlastsOtherHosts(t *testing.T) {
	p := newProcess(t, filepath.Join(t.TempDir(), "timetable"), 0)
	p.request(func(permit *Permit) { permit.Pause(time.Now().Add(time.Hour), 503) })
	timetable := p.ticket.Timetable
	_, own := timetable.find("host")
	var neighbours []int64
	for i := 0; len(neighbours) < 2*slotsPerBucket; i++ {
		if _, offset := timetable.find(fmt.Sprint(i)); offset/(slotsPerBucket*slotSize) == own/(slotsPerBucket*slotSize) {
			timetable.update(fmt.Sprint(i), func(*slot, int64) {})
			neighbours = append(neighbours, offset)
		}
	}
	Equal(t, "its slot is taken", slices.Contains(neighbours, own), false)
	Equal(t, "paused by", timetable.pauseOf("host").PausedBy, 503)
}
