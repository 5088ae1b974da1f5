//go:build linux

package main

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"scrape/runtime/testenv/localpg"
)

const clusterLatency = 250 * time.Millisecond

const clusterScript = `local hosts = text.split(args.hosts, ",")
site { delay = 0, start = function() for _, host in ipairs(hosts) do visit("http://" .. host .. "/1") end end }
function on.start(page)
  local n = tonumber(page.url:match("%d+$"))
  for child = 2 * n, math.min(2 * n + 1, tonumber(args.pages)) do visit("/" .. child) end
  emit { url = page.url, title = page:text("h1") }
end`

// cluster crawls slow hosts with one worker, which is scrape run itself, and with four. The last load has enough
// connections to keep the machine busy.
func (b *bench) cluster() error {
	fmt.Printf("\ncluster: scrape run --store on hosts with %s of latency, from start to exit\n", clusterLatency)
	db, err := localpg.Start("shared_preload_libraries=pg_stat_statements")
	if err != nil {
		return err
	}
	defer db.Close()
	if _, err := db.Query("CREATE EXTENSION pg_stat_statements"); err != nil {
		return err
	}
	if err := writeFile(b.path("cluster.lua"), clusterScript); err != nil {
		return err
	}
	var alone float64
	hosts, pages := b.size(4, 128), b.size(2, 30)
	for _, load := range []clusterLoad{{1, 8, hosts, pages}, {4, 8, hosts, pages}, {4, 128, 4 * hosts, pages}} {
		rate, figures, err := b.crawlCluster(db, load)
		if err != nil {
			return err
		}
		alone = cmp.Or(alone, rate)
		fmt.Printf("  %d × %2d connections  %5d pages  %6.1f pages/s  %5.2f×  %s\n", load.workers, load.connections, load.hosts*load.pages, rate, rate/alone, figures)
	}
	return nil
}

type clusterLoad struct{ workers, connections, hosts, pages int }

func (b *bench) crawlCluster(db *localpg.Server, load clusterLoad) (rate float64, figures string, err error) {
	f, err := newFarm(load.hosts, 0, clusterLatency)
	if err != nil {
		return 0, "", err
	}
	defer f.server.Close()
	store := []string{"--store", db.URL, "--connections", fmt.Sprint(load.connections), "-q"}
	for range load.workers - 1 {
		worker := b.command(b.path("scrape"), append([]string{"worker"}, store...)...)
		if err := worker.Start(); err != nil {
			return 0, "", err
		}
		defer func() { _, _ = worker.Process.Signal(os.Interrupt), worker.Wait() }() // it ends as interrupted
	}
	if _, err := db.Query("SELECT pg_sleep(0.5), pg_stat_statements_reset()"); err != nil {
		return 0, "", err
	}
	run := b.command(b.path("scrape"), append([]string{
		"run", b.path("cluster.lua"), "-a", "hosts=" + strings.Join(f.hosts, ","), "-a", fmt.Sprint("pages=", load.pages),
	}, store...)...)
	run.Stderr = os.Stderr
	stopWatching := b.watchLocks(db.URL)
	begun, busyBefore, pages := time.Now(), processorTime(db.PID()), float64(load.hosts*load.pages)
	items, err := run.Output()
	rate, busy := pages/time.Since(begun).Seconds(), processorTime(db.PID())-busyBefore
	waited, watchErr := stopWatching()
	err = cmp.Or(err, watchErr)
	if count := strings.Count(string(items), "\n"); err != nil || count != int(pages) {
		return 0, "", cmp.Or(err, fmt.Errorf("%d items of %.0f", count, pages))
	}
	sums, err := db.Query(`SELECT sum(calls) || ' ' || sum(wal_bytes) || ' ' || sum(total_exec_time) FILTER (WHERE query LIKE '%apply_commits%')
		FROM pg_stat_statements WHERE query NOT LIKE '%pg_stat_activity%'`)
	var statements, logged, committing float64
	if err == nil {
		_, err = fmt.Sscan(sums, &statements, &logged, &committing)
	}
	return rate, fmt.Sprintf("a page: %.1f statements, %.2f ms of the database's CPU, %.2f ms in commits, %.3f ms waiting for locks, %.1f KB of WAL",
		statements/pages, busy.Seconds()*1000/pages, committing/pages, waited.Seconds()*1000/pages, logged/1024/pages), err
}

// watchLocks counts the sessions that wait for a lock, every 10 ms, since the server keeps no sum of such waits. stop
// returns what they come to.
func (b *bench) watchLocks(url string) (stop func() (time.Duration, error)) {
	var waiting, looks int64
	begun, stopping, stopped := time.Now(), make(chan struct{}, 1), make(chan error, 1)
	go func() {
		conn, err := pgx.Connect(b.ctx, url)
		if err == nil {
			defer conn.Close(b.ctx)
		}
		for ; err == nil && len(stopping) == 0; looks++ {
			time.Sleep(10 * time.Millisecond)
			err = conn.QueryRow(b.ctx, "SELECT $1::bigint + count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'", waiting).Scan(&waiting)
		}
		stopped <- err
	}()
	return func() (time.Duration, error) {
		stopping <- struct{}{}
		err := <-stopped
		return time.Since(begun) / time.Duration(max(looks, 1)) * time.Duration(waiting), err
	}
}

// processorTime sums that of a process and its children, living and dead.
func processorTime(pid int) (total time.Duration) {
	const tick = 10 * time.Millisecond
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%[1]d/children", pid)) // one that has gone is counted by its parent
	for _, id := range append(strings.Fields(string(children)), fmt.Sprint(pid)) {
		stat, _ := os.ReadFile("/proc/" + id + "/stat")
		if fields := strings.Fields(string(stat)); len(fields) > 17 {
			for _, field := range fields[13:17] {
				ticks, _ := strconv.Atoi(field)
				total += time.Duration(ticks) * tick
			}
		}
	}
	return total
}
