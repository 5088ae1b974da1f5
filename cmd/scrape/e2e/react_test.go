package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

// buildShop returns the folder of the React app in testdata, as Vite builds it.
func buildShop(t *testing.T) string {
	dir := t.TempDir()
	Must(t, os.CopyFS(dir, os.DirFS("testdata/shop")))
	for _, args := range [][]string{{"install", "--ignore-scripts", "--no-audit", "--no-fund"}, {"exec", "--no", "vite", "build"}} {
		command := exec.CommandContext(t.Context(), Tool(t, "npm"), args...)
		command.Dir = dir
		if out, err := command.CombinedOutput(); err != nil {
			t.Fatalf("npm %s: %v\n%s", args[0], err, out)
		}
	}
	return filepath.Join(dir, "dist")
}

const (
	shopLogin = `tab:fill("#user", "ann") tab:fill("#password", "secret") tab:press("Enter")`
	// shopCrawl logs in by the hook, and leaves the routes and the virtual list to render.
	shopCrawl = `site { delay = 0, render = true, login = function() browse("$1/", function(tab) ` + shopLogin + ` end) end,
  logged_out = function(page) return page:find("#password") end,
  start = function()
    browse("$1/", function(tab)
      tab:fill("#q", "lamp")
      while tab:click("button.more") do end
      tab:page():follow("li a", "item")
    end)
    visit("$1/#/stock", "stock", { render = { scroll = true } })
  end }
function on.item(page) emit { h = page:text("h1") } end
function on.stock(page) for _, part in ipairs(page:texts(".part")) do emit { h = part } end end`
	// shopWalk does it all in one tab.
	shopWalk = `site { delay = 0 }
browse("$1/", function(tab)
  ` + shopLogin + `
  tab:fill("#q", "lamp")
  while tab:click("button.more") do end
  for _, link in ipairs(tab:page():links("li a")) do tab:go(link) emit { h = tab:page():text("h1") } end
  tab:click("#to-stock")
  local seen = {}
  repeat
    for _, part in ipairs(tab:page():texts(".part")) do
      if not seen[part] then seen[part] = true emit { h = part } end
    end
  until not tab:scroll("#stock")
end)`
)

func TestReactAppGivesEveryRowOnceThroughKillsAndOffline(t *testing.T) {
	if !Long() {
		t.Skip("building the app from npm needs SCRAPE_LONG=1")
	}
	Tool(t, "chromium")
	files := http.FileServer(http.Dir(buildShop(t)))
	lamps, parts := Numbered("lamp-", 45), Numbered("part-", 1000)
	var want []string
	for _, name := range slices.Concat(lamps, parts) {
		want = append(want, item(name))
	}
	killAt := []string{"/api/search?q=lamp&from=20", "/api/item/lamp-30"}
	for name, script := range map[string]string{"crawl": shopCrawl, "walk": shopWalk} {
		t.Run(name, func(t *testing.T) {
			site := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
				var reply any
				switch call, isAPI := strings.CutPrefix(r.URL.Path, "/api/"); {
				case !isAPI:
					files.ServeHTTP(w, r)
					return ""
				case call == "login" && hit.Body == "ann:secret":
					reply = map[string]string{"token": "t0ken"}
				case r.Header.Get("Authorization") != "Bearer t0ken":
					return Status(w, http.StatusUnauthorized)
				case slices.Contains(killAt, hit.Target) && hit.Nth == 1:
					<-r.Context().Done()
				case call == "search":
					from, _ := strconv.Atoi(r.FormValue("from"))
					names := slices.DeleteFunc(slices.Concat(Numbered("desk-", 9), lamps), func(name string) bool { return !strings.Contains(name, r.FormValue("q")) })[from:]
					reply = map[string]any{"names": names[:min(10, len(names))], "more": len(names) > 10}
				case call == "stock":
					reply = parts
				default:
					reply = map[string]string{"title": strings.TrimPrefix(call, "item/")}
				}
				text, _ := json.Marshal(reply)
				return string(text)
			})
			p := newProject(t, script, site)
			for _, target := range killAt {
				run := p.start("-o", "out.jsonl")
				Await(t, target, func() bool { return site.Count(target) > 0 })
				run.kill()
			}
			p.run(0, "-o", "out.jsonl").says("resuming")
			Equal(t, "items", sortedLines(p.read("out.jsonl")), sortedLines(strings.Join(want, "\n")+"\n"))
			requests := site.Total()
			p.withoutBrowser().run(0, "--offline").printsInAnyOrder(want...)
			Equal(t, "requests", site.Total(), requests)
		})
	}
}
