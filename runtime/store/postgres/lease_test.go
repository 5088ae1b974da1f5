package postgres

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"scrape/runtime/store"
	. "scrape/runtime/testenv"
)

func TestCommitsAreFenced(t *testing.T) {
	db, err := Connect(Postgres(t).URL, slog.New(slog.DiscardHandler))
	Must(t, err)
	defer db.Close()
	Must(t, db.Join())
	tickets := map[string]Ticket{}
	db.OnTickets = func(issued []Ticket) {
		for _, ticket := range issued {
			tickets[ticket.Host] = ticket
		}
	}
	site, err := db.Hold("site")
	Must(t, err)
	defer site.Close()
	begun, err := site.Begin(store.RunSpec{First: &store.Commit{Visits: []store.Visit{
		{ID: store.Fingerprint{1}, Entry: store.Entry{Lane: store.Lane{Host: "a"}}}, {ID: store.Fingerprint{2}, Entry: store.Entry{Lane: store.Lane{Host: "b"}}},
	}}})
	Must(t, err)
	run := begun.(*Run)
	defer run.Close()
	_, err = run.Request([]byte("{}"), 0)
	Must(t, err)
	take := func(host string) (*Lease, *store.Commit) {
		lease, err := run.Lease(tickets[host])
		Must(t, err)
		entry, _, err := lease.Take(store.Lane{Host: host}, time.Now())
		Must(t, err)
		return lease, &store.Commit{Done: entry, Items: [][]byte{[]byte(host)}, Claim: &store.Fingerprint{9}, IfClaimed: "twice"}
	}

	paused, late := take("a")
	void := tickets["a"]
	Must(t, db.Reissue(void))
	successor, timely := take("a")
	for _, lease := range []*Lease{paused, successor} {
		claimed, err := lease.Claim(*timely.Claim)
		Equal(t, "a fenced lease's claim stops no successor", fmt.Sprint(claimed, err), "true <nil>")
	}
	Equal(t, "a paused worker is fenced", errors.Is((<-paused.Commit(late)).Err, store.ErrFenced), true)
	Must(t, (<-successor.Commit(timely)).Err)
	none, err := run.Lease(void)
	Equal(t, "a void ticket's lease", fmt.Sprint(none == nil, err), "true <nil>")

	successor.serial-- // as if the answer had been lost, and the commit were sent again
	Must(t, (<-successor.Commit(timely)).Err)
	other, same := take("b")
	Must(t, (<-other.Commit(same)).Err)
	totals := run.Totals()
	Equal(t, "items, queued and skipped", fmt.Sprint(totals.Items, totals.Queued, totals.Skipped), "1 0 map[twice:1]")

	_, err = db.exec("UPDATE members SET expires = now()")
	Must(t, err)
	Equal(t, "a lapsed member is fenced", errors.Is((<-other.Commit(&store.Commit{})).Err, store.ErrFenced), true)
}
