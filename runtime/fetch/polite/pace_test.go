package polite

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"scrape/runtime/fetch/retry"
	. "scrape/runtime/testenv"
)

// gaps returns the seconds between requests that are answered so: 'c' complains, 's' takes 2 s, and '.' is quick.
func gaps(t *testing.T, delay time.Duration, answers string) (seconds string) {
	synctest.Test(t, func(t *testing.T) {
		gate, last := new(Gates).For("host"), time.Now()
		for _, answer := range answers {
			permit, err := gate.Acquire(t.Context(), Ticket{Delay: retry.Exactly(delay), Concurrency: 1, Adapts: delay > 0})
			Must(t, err)
			seconds, last = seconds+fmt.Sprintf(" %.0f", time.Since(last).Seconds()), time.Now()
			permit.Latency, permit.Overloaded = time.Millisecond, answer == 'c'
			if answer == 's' {
				permit.Latency = 2 * time.Second
			}
			permit.Release(Success, "")
		}
	})
	return seconds[len(" 0 "):]
}

func TestDelayAdapts(t *testing.T) {
	Equal(t, "after complaints", gaps(t, time.Second, "ccccc............"), "2 4 8 16 16 16 12 9 7 5 4 3 2 2 1 1")
	Equal(t, "after slow answers", gaps(t, time.Second, "ss......"), "4 4 4 3 2 1 1")
	Equal(t, "with no delay", gaps(t, 0, "cs.."), "0 0 0")
}
