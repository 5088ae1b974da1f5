package e2e

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

const giteaConfig = `RUN_MODE = prod
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = $PORT
ROOT_URL = http://127.0.0.1:$PORT/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[service]
REQUIRE_SIGNIN_VIEW = true
[cron.update_checker]
ENABLED = false
`

// startGitea gives each user so many private repositories, and returns the server's URL.
func startGitea(t *testing.T, repositories int, users ...string) string {
	home := &project{t: t, dir: t.TempDir()}
	paths := []string{"--work-path", home.dir, "--config", filepath.Join(home.dir, "app.ini")}
	gitea := func(args ...string) {
		if out, err := exec.Command(Tool(t, "gitea"), slices.Concat(paths, args)...).CombinedOutput(); err != nil {
			t.Fatalf("gitea %s: %v\n%s", args, err, out)
		}
	}
	base := "http://" + startListener(t, "gitea", func(port string) []string {
		home.write("app.ini", strings.ReplaceAll(giteaConfig, "$PORT", port))
		gitea("migrate")
		for _, user := range users {
			gitea("admin", "user", "create", "--username", user, "--password", user+"-Passw0rd", "--email", user+"@example.com", "--must-change-password=false")
		}
		return append(paths, "web")
	})
	for _, user := range users {
		for _, name := range Numbered("of-"+user, repositories) {
			request, err := http.NewRequest(http.MethodPost, base+"/api/v1/user/repos", strings.NewReader(`{"name":"`+name+`","private":true}`))
			Must(t, err)
			request.Header.Set("Content-Type", "application/json")
			request.SetBasicAuth(user, user+"-Passw0rd")
			response, err := http.DefaultClient.Do(request)
			Must(t, err)
			Must(t, response.Body.Close())
			Equal(t, "status", response.StatusCode, http.StatusCreated)
		}
	}
	return base
}

func TestDocumentedLoginOnGitea(t *testing.T) {
	if !Long() {
		t.Skip("it runs under SCRAPE_LONG=1")
	}
	const repositories = 12
	base := startGitea(t, repositories, "ann", "bob")
	blocks := codeBlocks(t, filepath.Join(Root(), "docs", "real-sites.md"))
	example := blocks[slices.IndexFunc(blocks, func(b codeBlock) bool { return strings.Contains(b.text, "login_form") })].text
	settings, _, _ := strings.Cut(example, "function on.start")
	p := newProject(t, strings.NewReplacer("http://demo.scrape.test/members/", base+"/explore/repos", "http://demo.scrape.test/login", base+"/user/login").Replace(settings)+`
function on.start(page) page:follow(".flex-item-title a.name + a", "repository") end
function on.repository(page) emit { h = page:texts(".repo-header .flex-item-title a")[2] } end`)
	as := func(user string) (items []string) {
		p.env = []string{"SITE_USER=" + user, "SITE_PASSWORD=" + user + "-Passw0rd"}
		return itemsFor(Numbered("of-"+user, repositories))
	}
	items := as("ann")
	for range 2 {
		p.run(0, "--refresh", "--set", "delay=0").says("logging in", "(0 from the cache)").printsInAnyOrder(items...)
	}
	killed := p.start("--refresh", "--set", "delay=0.1")
	Await(t, "some items", func() bool { return killed.itemCount() >= 3 })
	killed.kill()
	p.run(0, "--set", "delay=0").says("resuming", "logging in").printsInAnyOrder(items...)

	p.run(0, "--set", "delay=0").printsInAnyOrder(items...)
	items = as("bob")
	p.run(0, "--set", "delay=0").printsInAnyOrder(items...)
	items = as("ann")
	p.run(0, "--offline").printsInAnyOrder(items...)
}
