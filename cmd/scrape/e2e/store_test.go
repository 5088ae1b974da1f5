package e2e

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	. "scrape/runtime/testenv"
	"scrape/runtime/testenv/localpg"
)

const storeVariable = "SCRAPE_TEST_STORE"

// withStore gives the project a database of its own, under TestOneMachinesTestsOnPostgreSQL.
func (p *project) withStore(args []string) []string {
	url := os.Getenv(storeVariable)
	if url == "" || !slices.Contains([]string{"run", "status", "why", "export", "cache", "serve"}, args[0]) {
		return args
	}
	name := fmt.Sprintf("d%.8x", sha256.Sum256([]byte(p.dir)))
	conn, err := pgx.Connect(context.Background(), url)
	Must(p.t, err)
	_, _ = conn.Exec(context.Background(), "CREATE DATABASE "+name) // it may be there already
	Must(p.t, conn.Close(context.Background()))
	return slices.Concat(args, []string{"--store", strings.Replace(url, "/postgres?", "/"+name+"?", 1)})
}

// TestOneMachinesTestsOnPostgreSQL runs them all under SCRAPE_LONG=1, apart from those about a site's folder, other
// commands, or clusters. CI runs a part of them by setting SCRAPE_TEST_ON_POSTGRESQL to a pattern.
func TestOneMachinesTestsOnPostgreSQL(t *testing.T) {
	const others = "PostgreSQL|Cluster|Pruning|KilledAtRandom|Damage|Hostile|Team|Personal|CommandLine|Snippet|Tutorial|Mistake|Dashboard|" +
		"ManyRuns|Disk|ReadingWrites|FewFile|ExportGivesWhat|SignInBehind|DocumentedUnit|Terminal|Shell|Dev|Get|Record|Prox|LargeDown|Browser|Examples|ThreeJobs|Workbench|FolderOfFormat1|Repair|Teach"
	chosen := os.Getenv("SCRAPE_TEST_ON_POSTGRESQL")
	if !Long() && chosen == "" {
		t.Skip("it runs under SCRAPE_LONG=1")
	}
	tests := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.timeout=8m", "-test.parallel=4", "-test.run="+chosen, "-test.skip="+others)
	tests.Env = append(os.Environ(), "SCRAPE_LONG=", storeVariable+"="+Postgres(t).URL)
	out, err := tests.CombinedOutput()
	passed := strings.Count(string(out), "\n--- PASS")
	t.Log(passed, "have passed")
	if err != nil || passed == 0 {
		t.Fatalf("%v\n%s", err, regexp.MustCompile(`(?m)^ *(=== (RUN|PAUSE|CONT)|--- PASS).*\n`).ReplaceAll(out, nil))
	}
}

func query(t *testing.T, db *localpg.Server, sql string) string {
	t.Helper()
	value, err := db.Query(sql)
	Must(t, err)
	return value
}

// startWorkers starts them at once, each in an empty folder, and waits until they have joined.
func startWorkers(t *testing.T, db *localpg.Server, count int, like *project, args ...string) (workers []*process) {
	for range count {
		p := &project{t: t, dir: t.TempDir(), env: like.env, timeout: like.timeout}
		worker := p.tool(append([]string{"worker", "--store", db.URL}, args...)...).started()
		workers = append(workers, worker)
		t.Cleanup(func() {
			if worker.ProcessState == nil {
				worker.kill()
			}
		})
	}
	for _, worker := range workers {
		Await(t, "a worker to join", func() bool { return strings.Contains(worker.stderr.String(), "joined the cluster") })
	}
	return workers
}

func TestClusterSetsItselfUpAndRefusesClearly(t *testing.T) {
	db, p := Postgres(t), newProject(t, "emit {}")
	for _, worker := range startWorkers(t, db, 10, p) {
		worker.kill()
	}
	p.do(0, "status", "site.lua", "--store", db.URL).shows("has not run yet")
	query(t, db, "UPDATE scrape.version SET version = 99")
	for url, want := range map[string]string{
		db.URL: "its schema has version 99",
		strings.Replace(db.URL, localpg.Password, localpg.Password+"x", 1): "password authentication failed",
		strings.Replace(db.URL, "/postgres?", "/other?", 1):                `database "other" does not exist`,
		strings.Replace(db.URL, "postgres://", "mysql://", 1):              "want a URL such as",
		strings.Replace(db.URL, "scrape:", "scrape:a@", 1):                 "percent-encoded",
		strings.Replace(db.URL, "@127.0.0.1:", "@127.0.0.1:x", 1):          "want a URL such as",
	} {
		for _, command := range [][]string{{"run", "site.lua"}, {"worker"}, {"export", "site.lua"}} {
			said := p.do(2, append(command, "--store", url)...).says(want).stderr.String()
			Equal(t, "the password is shown", strings.Contains(said, localpg.Password), false)
		}
	}
	db.Crash()
	p.run(2, "--store", db.URL).says("cannot use the database postgres at 127.0.0.1:", "refused")
}
