package engine

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/site"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/fetch/retry"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/weburl"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// treeScript is a Script in Go: page n leads to pages 2n and 2n+1.
type treeScript struct {
	settings *settings.Settings
	site     string
}

const treePages = 500

func (s treeScript) Settings() *settings.Settings { return s.settings }
func (s treeScript) Plain() bool                  { return false }
func (s treeScript) Hooks() task.Hooks            { return task.Hooks{} }
func (s treeScript) Files() script.Files          { return script.NoFiles{} }

func (s treeScript) visit(t *task.Task, n int) {
	if n <= treePages {
		t.Visit(frontier.Visit{Request: fetch.Get(weburl.FromSerialized(fmt.Sprint(s.site, "/", n)))})
	}
}

func (s treeScript) Start(t *task.Task) error {
	s.visit(t, 1)
	return nil
}

func (s treeScript) Handle(t *task.Task, _ string, page *task.Page) error {
	n, err := strconv.Atoi(page.Text())
	s.visit(t, 2*n)
	s.visit(t, 2*n+1)
	return cmp.Or(err, t.Emit(fmt.Appendf(nil, `{"n":%d}`, n)))
}

func TestInterruptedRunResumesAndLeavesNoGoroutine(t *testing.T) {
	interrupted, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	server := Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/100" {
			interrupt()
		}
		return hit.Target[1:]
	})
	script, root := treeScript{settings: settings.Default(""), site: server.URL}, t.TempDir()
	script.settings.Delay = retry.Exactly(0)
	run := func(ctx context.Context) (*Summary, string) {
		var items strings.Builder
		summary, err := Run(ctx, script, &Options{
			Site: &site.Site{Name: "tree", Root: root}, Outputs: []output.Target{{}}, Stdout: &items, Gates: &polite.Gates{}, Log: slog.New(slog.DiscardHandler),
		})
		Must(t, err)
		return summary, items.String()
	}
	summary, _ := run(interrupted)
	Equal(t, "why it stopped", summary.Stopped, context.Canceled)
	summary, items := run(t.Context())
	Equal(t, "pages and items", fmt.Sprint(summary.Stopped, summary.Pages, strings.Count(items, "\n")), fmt.Sprint(nil, treePages, treePages))
	Equal(t, "requests", len(server.Hits()), treePages)
}
