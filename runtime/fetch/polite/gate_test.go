package polite

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"scrape/runtime/fetch/retry"
	. "scrape/runtime/testenv"
)

func TestGate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, began := new(Gates).For("host"), time.Now()
		ticket := Ticket{Delay: retry.Exactly(time.Second), Concurrency: 2, Breaker: DefaultBreaker(), Patience: time.Hour}
		pass := func(ticket Ticket, takes time.Duration, outcome Outcome, url string) time.Duration {
			permit, err := gate.Acquire(t.Context(), ticket)
			Must(t, err)
			defer permit.Release(outcome, url)
			defer time.Sleep(takes)
			return time.Since(began)
		}
		free := ticket
		free.Free = true
		Equal(t, "robots.txt", pass(free, 0, Inconclusive, ""), 0)
		var running sync.WaitGroup
		for _, want := range []time.Duration{0, time.Second, 10 * time.Second} {
			running.Go(func() { Equal(t, "start of a slow request", pass(ticket, 10*time.Second, Success, ""), want) })
			synctest.Wait()
		}
		running.Wait()

		for _, url := range []string{"a", "a", "b", "c", "d", "a"} {
			pass(ticket, 0, Failure, url)
		}
		Equal(t, "open after four URLs", gate.Breaker.State().Open, false)
		opened := pass(ticket, 0, Failure, "e")
		impatient, refusing := ticket, ticket
		impatient.Patience, refusing.Breaker.Wait = time.Second, false
		var deferral *Deferral
		_, err := gate.Acquire(t.Context(), impatient)
		Equal(t, "deferred", errors.As(err, &deferral) && time.Until(deferral.Until) == time.Minute, true)
		_, err = gate.Acquire(t.Context(), refusing)
		Equal(t, "refused", err, ErrOpen)

		for i, want := range []time.Duration{65 * time.Second, 130 * time.Second} {
			running.Go(func() {
				Equal(t, "end of a probe", pass(ticket, 5*time.Second, []Outcome{Failure, Success}[i], "p")+5*time.Second-opened, want)
			})
			synctest.Wait()
		}
		Equal(t, "the request behind the probes", pass(ticket, 0, Success, "")-opened, 130*time.Second)
		running.Wait()
	})
}
