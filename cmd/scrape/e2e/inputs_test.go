package e2e

import (
	"testing"

	. "scrape/runtime/testenv"
)

func TestResumeNoticesAChangedInput(t *testing.T) {
	t.Parallel()
	for reading, input := range map[string]string{
		`io.lines("label.txt")()`: "file label.txt", `io.open("./label.txt"):read()`: "file label.txt",
		`dofile("label.data")`: "file label.data", `os.getenv("LABEL")`: "variable LABEL",
	} {
		t.Run(reading, func(t *testing.T) {
			server, letGo := hanging(t)
			p := newProject(t, `site { start = "$1/", delay = 0 }
function on.start(page) page:follow("a") emit { h = `+reading+` } end`, server)
			label := func(text string) {
				p.write("label.txt", text)
				p.write("label.data", `return "`+text+`"`)
				p.env = []string{"LABEL=" + text}
			}
			label("old")
			startUntilStuck(p, server).kill()
			label("old")
			startUntilStuck(p, server).says("resuming").kill()
			label("new")
			letGo.Store(true)
			p.run(0).says("the "+input+" has changed: starting over").prints(item("new"), item("new"), item("new"))
		})
	}
}

func TestReplayKeepsTheItemsOfAScriptThatNotesWhatItHasDone(t *testing.T) {
	t.Parallel()
	for _, noting := range []string{
		`local f = io.open("done.txt", "a") f:write(path, " ") f:close()`, `held:write(path, " ")`, `os.execute("echo '" .. path .. " ' >> done.txt")`,
		`done = done .. path .. " " local f = io.open("next.txt", "w") f:write(done) f:close() os.rename("next.txt", "done.txt")`,
	} {
		t.Run(noting, func(t *testing.T) {
			server, letGo := hanging(t)
			p := newProject(t, `site { delay = 0 }
local held = io.open("done.txt", "a")
local done = io.open("done.txt"):read("*a")
for _, path in ipairs { "/", "/a", "/b" } do
  if not done:find(path .. " ", 1, true) then
    emit { h = fetch("$1" .. path):text("h1") }
    `+noting+`
  end
end`, server)
			startUntilStuck(p, server).kill()
			startUntilStuck(p, server).kill()
			letGo.Store(true)
			p.run(0).prints(item("/"), item("/a"), item("/b"))
		})
	}
}

func TestReplayRepeatsNoItemThatHasARandomField(t *testing.T) {
	t.Parallel()
	server, letGo := hanging(t)
	p := newProject(t, `site { delay = 0 }
for _, path in ipairs { "/", "/a", "/b" } do
  emit { h = fetch("$1" .. path):text("h1"), id = os.tmpname() }
  os.execute("true")
end`, server)
	p.env = []string{"TMPDIR=" + p.dir}
	startUntilStuck(p, server).kill()
	letGo.Store(true)
	Equal(t, "items", p.run(0).itemCount(), 3)
}
