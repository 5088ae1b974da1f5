package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	. "scrape/runtime/testenv"
)

func TestRunningBrowserIsJoinedAndKeepsNothing(t *testing.T) {
	Slow(t)
	profile := t.TempDir()
	chromium := exec.Command(Tool(t, "chromium"), "--headless", "--no-sandbox", "--remote-debugging-port=0", "--user-data-dir="+profile,
		"--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "about:blank")
	chromium.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	Must(t, chromium.Start())
	defer func() {
		_ = syscall.Kill(-chromium.Process.Pid, syscall.SIGKILL)
		_ = chromium.Wait()
	}()
	var address []string
	Await(t, "the browser's address", func() bool {
		text, _ := os.ReadFile(filepath.Join(profile, "DevToolsActivePort"))
		address = strings.Fields(string(text))
		return len(address) == 2
	})
	p := newProject(t, quickSite+`browse("$1/#/a", function(tab)
  if tab:click("#user") then `+logsIn+` end
  emit { h = tab:page():text("h1") }
end)`, serveMembers(t, nil)).withoutBrowser()
	joined := "browser=ws://127.0.0.1:" + address[0] + address[1]
	p.run(0, "--set", joined).prints(item("ann a"))
	p.run(0, "--set", joined, "--set", "session=other", "-a", "user=bob").prints(item("bob a"))
	p.run(3, "--set", "browser=ws://127.0.0.1:"+address[0]+"/none", "--refresh").says("cannot join the browser")
}
