package postgres

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"scrape/runtime/store"
	. "scrape/runtime/testenv"
	"scrape/runtime/testenv/localpg"
)

// leasedRun begins a run with one host, and leases that.
func leasedRun(t *testing.T, address string, info store.Info) (*Site, *Lease) {
	db, err := Connect(address, slog.New(slog.DiscardHandler))
	Must(t, err)
	t.Cleanup(db.Close)
	Must(t, db.Join())
	var ticket Ticket
	db.OnTickets = func(issued []Ticket) { ticket = issued[0] }
	site, err := db.Hold("site")
	Must(t, err)
	t.Cleanup(func() { Must(t, site.Close()) })
	begun, err := site.Begin(store.RunSpec{Info: info, First: &store.Commit{Requeue: &store.Entry{Lane: store.Lane{Host: "a"}}}})
	Must(t, err)
	t.Cleanup(begun.Close)
	_, err = begun.(*Run).Request([]byte("{}"), 0)
	Must(t, err)
	lease, err := begun.(*Run).Lease(ticket)
	Must(t, err)
	return site, lease
}

func TestTheStatesLockOutlastsACrashAndGuardsCommits(t *testing.T) {
	server, err := localpg.Start("wal_writer_delay=10s", "synchronous_commit=off") // whatever does not wait for the disk is lost
	if errors.Is(err, localpg.ErrMissing) {
		Missing(t, "PostgreSQL")
	}
	Must(t, err)
	t.Cleanup(server.Close)
	_, lease := leasedRun(t, server.URL, store.Info{})
	isHeldAfterACrash := func() string {
		server.Crash()
		Must(t, server.Resume())
		holders, err := server.Query("SELECT count(member) FROM scrape.locks")
		Must(t, err)
		return holders
	}
	_, unlock, err := lease.Lock(nil, store.StateLock)
	Must(t, err)
	Equal(t, "holders once taken", isHeldAfterACrash(), "1")
	Must(t, store.Write(lease, &store.Commit{State: map[string][]byte{"n": []byte("1")}}))
	unlock(0)
	Equal(t, "holders once freed", isHeldAfterACrash(), "0")

	_, _, err = lease.Lock(nil, store.StateLock)
	Must(t, err)
	_, err = server.Query("UPDATE scrape.locks SET member = NULL") // as after a switch to a standby that was behind
	Must(t, err)
	Equal(t, "a commit without the lock", store.Write(lease, &store.Commit{State: map[string][]byte{"n": []byte("2")}}), store.ErrFenced)
	value, err := lease.State("n")
	Equal(t, "the state", fmt.Sprint(string(value), err), "1<nil>")
}

func TestALargeCommitIsAppliedOnceAndWhole(t *testing.T) {
	_, lease := leasedRun(t, Postgres(t).URL, store.Info{})
	count := Size(20, 300)
	c := &store.Commit{Claim: &store.Fingerprint{1}, IfClaimed: "twice", Counts: store.Counts{Pages: 1}, State: map[string][]byte{"last": {1}}}
	for i := range count + 1 {
		c.Items, c.Keys = append(c.Items, make([]byte, 1<<20)), append(c.Keys, store.Fingerprint{1, byte(i % count), byte(i % count >> 8)})
	}
	figures := func() string {
		totals := lease.Totals()
		state, err := lease.State("last")
		return fmt.Sprint(totals.Pages, totals.Items, totals.Repeats, totals.Skipped, len(state), err)
	}
	Must(t, store.Write(lease, c))
	Equal(t, "applied", figures(), fmt.Sprint(1, count, 1, " map[] 1 <nil>"))
	written := lease.serial
	lease.serial = 0 // as if the answer had been lost
	Must(t, store.Write(lease, c))
	Equal(t, "sent again", fmt.Sprint(figures(), lease.serial), fmt.Sprint(1, count, 1, " map[] 1 <nil>", written))
	Must(t, store.Write(lease, c))
	Equal(t, "its page is claimed", figures(), fmt.Sprint(1, count, 1, " map[twice:1] 1 <nil>"))
}

// holdsAnyText begins a run with arguments and an item in several scripts, and reads them back.
func holdsAnyText(t *testing.T, address string) {
	const text = "Ærø 東京 \u2028 😀"
	site, lease := leasedRun(t, address, store.Info{Args: map[string]string{"q": text}})
	Must(t, store.Write(lease, &store.Commit{Items: [][]byte{[]byte(text)}}))
	views, err := site.Views()
	Must(t, err)
	got := views[0].Info().Args["q"]
	Must(t, views[0].Items(0, func(item []byte) error { got += string(item); return nil }))
	Equal(t, address, got, text+text)
}

func TestDatabasesInOtherEncodings(t *testing.T) {
	server := Postgres(t)
	for _, encoding := range []string{"latin1", "sql_ascii", "euc_jp"}[:Sizes(1, 3, 3)] {
		_, err := server.Query("CREATE DATABASE in_" + encoding + " TEMPLATE template0 ENCODING " + encoding)
		Must(t, err)
		holdsAnyText(t, strings.Replace(server.URL, "/postgres?", "/in_"+encoding+"?", 1))
	}
}

func TestThroughPgBouncer(t *testing.T) {
	program := Tool(t, "pgbouncer")
	direct, err := url.Parse(Postgres(t).URL)
	Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	Must(t, listener.Close())
	dir, err := os.MkdirTemp("", "scrape-pgbouncer-") // another user must be able to read it
	Must(t, err)
	defer os.RemoveAll(dir)
	settings := fmt.Sprintf("[databases]\npostgres = host=127.0.0.1 port=%s user=scrape password=%s\n[pgbouncer]\nlisten_addr = 127.0.0.1\n"+
		"listen_port = %d\nunix_socket_dir =\nauth_type = any\npool_mode = session\n", direct.Port(), localpg.Password, listener.Addr().(*net.TCPAddr).Port)
	Must(t, errors.Join(os.Chmod(dir, 0o755), os.WriteFile(filepath.Join(dir, "ini"), []byte(settings), 0o644)))
	pooler := exec.Command(program, filepath.Join(dir, "ini"))
	if os.Geteuid() == 0 {
		pooler.Args = append(pooler.Args, "-u", "postgres")
	}
	Must(t, pooler.Start())
	t.Cleanup(func() { _, _ = pooler.Process.Kill(), pooler.Wait() })
	direct.Host = listener.Addr().String()
	Await(t, "PgBouncer", func() bool {
		conn, err := net.Dial("tcp", direct.Host)
		return err == nil && conn.Close() == nil
	})
	holdsAnyText(t, direct.String())
}

func TestUpkeepHandsOnALaneWhoseJobHasLapsed(t *testing.T) {
	server := Postgres(t)
	site, _ := leasedRun(t, server.URL, store.Info{})
	issued := 0
	site.db.OnTickets = func(tickets []Ticket) { issued += len(tickets) }
	_, err := server.Query(`UPDATE scrape.lanes SET issued = now() - interval '1 minute';
		INSERT INTO scrape.river_job (kind, args, state, max_attempts) SELECT 'lane', jsonb_build_object('ticket', ticket), 'running', 25 FROM scrape.lanes`)
	Must(t, err)
	for want, age := range []string{"3 seconds", "16 seconds"} {
		_, err := server.Query("UPDATE scrape.river_job SET attempted_at = now() - interval '" + age + "'")
		Must(t, errors.Join(err, site.db.Upkeep("lane")))
		Equal(t, "tickets after "+age, issued, want)
	}
}
