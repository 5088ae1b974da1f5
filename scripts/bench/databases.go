//go:build linux

package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"time"

	"scrape/runtime/testenv/localpg"
)

const databaseScript = `for i = 1, tonumber(args.items) do
  emit { id = i, url = "https://shop.example/products/" .. i, title = "Product " .. i .. ", in oak", price = i % 9000 / 100 + 0.005, stock = i % 50, tags = { "wood", "t" .. i % 7 } }
end`

// bulkLoader is a database with its own client.
type bulkLoader struct {
	name, to string
	// empty removes what an earlier load has left, load is the client's command, and count asks for the rows.
	empty func() error
	load  func(csv string) *exec.Cmd
	count func() *exec.Cmd
}

// databases holds the delivery of a run's items against each database's own load of the same items as CSV.
func (b *bench) databases() error {
	items := b.size(10_000, 1_000_000)
	fmt.Printf("\ndatabases: %d items of six fields, from start to exit\n", items)
	db, err := localpg.Start()
	if err != nil {
		return err
	}
	defer db.Close()
	if err := writeFile(b.path("items.lua"), databaseScript); err != nil {
		return err
	}
	scrape := func(command, to string) *exec.Cmd {
		return b.command(b.path("scrape"), command, b.path("items.lua"), "-a", fmt.Sprint("items=", items), "-o", to, "--raw-cells")
	}
	if _, err := b.measure(scrape("run", b.path("items.csv"))); err != nil {
		return err
	}
	for _, loader := range []bulkLoader{b.sqliteLoader(), b.postgresLoader(db)} {
		var samples [3][]sample
		for range b.rounds {
			for i, command := range []*exec.Cmd{loader.load(b.path("items.csv")), scrape("export", loader.to), scrape("run", loader.to)} {
				taken, err := b.measureLoad(loader, command, items)
				if err != nil {
					return err
				}
				samples[i] = append(samples[i], taken)
			}
		}
		unmappedMB, err := peakUnmapped(scrape("run", loader.to))
		if err != nil {
			return err
		}
		fmt.Printf("  %s; apart from mapped files, the run takes %d MB\n", loader.name, unmappedMB)
		printRatios([]*contender{{name: "export", samples: samples[1]}, {name: "its own load", samples: samples[0]}, {name: "a whole run", samples: samples[2]}})
	}
	return nil
}

func (b *bench) measureLoad(loader bulkLoader, command *exec.Cmd, items int) (sample, error) {
	if err := loader.empty(); err != nil {
		return sample{}, err
	}
	taken, err := b.measure(command)
	if err != nil {
		return taken, err
	}
	if rows, err := loader.count().Output(); err != nil || string(rows) != fmt.Sprintln(items) {
		return taken, errors.Join(fmt.Errorf("%s has left %q rows", command, rows), err)
	}
	return taken, nil
}

// peakUnmapped runs a command, and samples its resident memory apart from the files that it has mapped, which the system can take back.
func peakUnmapped(command *exec.Cmd) (peakMB int, err error) {
	if err := command.Start(); err != nil {
		return 0, err
	}
	anonymous := regexp.MustCompile(`RssAnon:\s*(\d+) kB`)
	for {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", command.Process.Pid)) // a process that has ended has no such line
		match := anonymous.FindSubmatch(status)
		if match == nil {
			return peakMB, command.Wait()
		}
		size, _ := strconv.Atoi(string(match[1]))
		peakMB = max(peakMB, size>>10)
		time.Sleep(20 * time.Millisecond)
	}
}

func (b *bench) sqliteLoader() bulkLoader {
	path := b.path("items.db")
	return bulkLoader{
		name: "SQLite", to: path,
		empty: func() error {
			if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		},
		load: func(csv string) *exec.Cmd {
			return b.command("sqlite3", path, "CREATE TABLE items (id INTEGER, url TEXT, title TEXT, price REAL, stock INTEGER, tags TEXT)", ".import --csv --skip 1 "+csv+" items")
		},
		count: func() *exec.Cmd { return b.command("sqlite3", path, "SELECT count(*) FROM items") },
	}
}

func (b *bench) postgresLoader(db *localpg.Server) bulkLoader {
	return bulkLoader{
		name: "PostgreSQL", to: db.URL,
		empty: func() error {
			_, dropErr := db.Query("DROP TABLE IF EXISTS items, _scrape")
			_, err := db.Query("CHECKPOINT")
			return errors.Join(dropErr, err)
		},
		load: func(csv string) *exec.Cmd {
			return b.command("psql", db.URL, "-q1", "-c", "CREATE TABLE items (id bigint, url text, title text, price float8, stock bigint, tags jsonb)", "-c", `\copy items FROM '`+csv+`' CSV HEADER`)
		},
		count: func() *exec.Cmd { return b.command("psql", db.URL, "-Atc", "SELECT count(*) FROM items") },
	}
}
