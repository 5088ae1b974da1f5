package e2e

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

var format1 = filepath.Join("testdata", "format1")

// releasedProject has the scripts of format1, and with isUnpacked, what the release stored for them.
func releasedProject(t *testing.T, isUnpacked bool) *project {
	p := &project{t: t, dir: t.TempDir()}
	Must(t, os.CopyFS(p.dir, os.DirFS(format1)))
	for archive := tar.NewReader(bytes.NewReader(Gunzip(t, filepath.Join(format1, "folder.tar.gz")))); isUnpacked; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		Must(t, err)
		if header.Typeflag == tar.TypeReg {
			content, err := io.ReadAll(archive)
			Must(t, err)
			p.write(header.Name, string(content))
		}
	}
	return p
}

// checkReleasedRuns carries on from each run that the release has left.
func checkReleasedRuns(t *testing.T, p *project, store ...string) {
	do := func(code int, args ...string) *process {
		t.Helper()
		return p.do(code, append(args, store...)...)
	}
	books := do(0, "export", "finished.lua").stdout.String()
	Equal(t, "items exported", strings.Count(books, `"price":"£`), 24)
	Equal(t, "items offline", sortedLines(do(0, "run", "finished.lua", "--offline").stdout.String()), sortedLines(books))
	do(1, "run", "finished.lua", "--offline", "--set", "headers.Accept-Language=de").says("under another identity")

	p.env = []string{"SCRAPE_DEMO_REDESIGN=1"}
	do(1, "run", "finished.lua", "--refresh", "-v").says("in doubt: price is empty", "book 25\n")
	Equal(t, "the last good run's items", do(1, "export", "finished.lua").stdout.String(), books)
	p.env = nil
	do(0, "run", "finished.lua", "--changed").prints()

	for script, want := range map[string]string{"stopped.lua": `"nth":24}`, "replayed.lua": `{"hits":4}`} {
		before := do(0, "export", script).stdout.String()
		run := do(0, "run", script).says("resuming").shows(before, want)
		distinct := len(slices.Compact(slices.Sorted(strings.Lines(run.stdout.String()))))
		Equal(t, script+": items, distinct ones, and whether it was midway", fmt.Sprint(run.itemCount(), distinct, before != "" && before != run.stdout.String()), "24 24 true")
	}

	Equal(t, "a member's items offline", do(0, "run", "member.lua", "--offline").itemCount(), 8)
	Equal(t, "a member's items anew", do(0, "run", "member.lua", "--refresh").says("logging in").itemCount(), 8)

	do(0, "status", "missed.lua", "--json").shows(`"in_doubt":true`, "/gone")
	do(1, "run", "missed.lua", "--retry-failed").shows("Frankenstein").says("failed   1")
}

func TestFolderOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	p := releasedProject(t, true)
	Equal(t, "the format before", p.read(".scrape/finished/checkpoints/FORMAT"), "scrape checkpoint store 1\n")
	p.do(0, "test", "finished.lua").shows("ok: 6 cases")
	checkReleasedRuns(t, p)
	Equal(t, "the format after", p.read(".scrape/finished/checkpoints/FORMAT"), "scrape checkpoint store 2\n")

	p.write("site.lua", `emit(html.parse("<p>We hire.</p><p>Role: Harbour Pilot, full time.</p>"):entities("roles.model")[1])`)
	p.run(0).prints(`{"type":"ROLE","text":"Harbour Pilot"}`)

	s := p.serve()
	s.awaitRun("served", 1)
	run := s.command("served", "run")
	Equal(t, "the next served run", fmt.Sprint(run.Number, " ", run.Outcome, " ", run.Items), "2 ok 1")
	Holds(t, s.send("GET /metrics"), `scrape_runs_total{outcome="ok",site="served"} 2`)
}

func TestPostgreSQLSchemaOfFormat1OpensWhole(t *testing.T) {
	t.Parallel()
	db := Postgres(t)
	query(t, db, string(Gunzip(t, filepath.Join(format1, "database.sql.gz"))))
	Equal(t, "the version before", query(t, db, "SELECT version FROM scrape.version"), "1")
	checkReleasedRuns(t, releasedProject(t, false), "--store", db.URL)
	Equal(t, "the version after", query(t, db, "SELECT version FROM scrape.version"), "3")
}
