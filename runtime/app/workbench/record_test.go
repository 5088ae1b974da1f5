package workbench

import (
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"scrape/runtime/app"
	"scrape/runtime/engine"
	. "scrape/runtime/testenv"
)

// newBench writes a script, in which $1 stands for a server's URL.
func newBench(t *testing.T, server *Server, script string) (*Bench, *strings.Builder) {
	session := &app.Session{Options: engine.Options{Log: slog.New(slog.DiscardHandler)}, Dir: t.TempDir(), Overrides: []string{"delay=0"}, Stderr: io.Discard}
	session.Open()
	t.Cleanup(session.Close)
	var out strings.Builder
	b := &Bench{Session: session, Path: filepath.Join(t.TempDir(), "site.lua"), Out: &out}
	b.rewrite(t, server, script)
	return b, &out
}

func (b *Bench) rewrite(t *testing.T, server *Server, script string) {
	Must(t, os.WriteFile(b.Path, []byte(strings.ReplaceAll(script, "$1", server.URL)), 0o666))
}

// recordedItems records the script, and returns the items that its tests then expect.
func (b *Bench) recordedItems(t *testing.T) string {
	passed, err := b.Record(t.Context(), 10)
	Must(t, err)
	Equal(t, "the recording has worked", passed, true)
	r, err := readRecording(Folder(b.Path))
	Must(t, err)
	return fmt.Sprintf("%s", r.Cases[0].Items)
}

func TestRecordingKeepsWhatRobotsAllowedSaid(t *testing.T) {
	server := Serve(t, nil).SetRobots("User-agent: *\nDisallow: /private")
	b, _ := newBench(t, server, `emit { private = robots.allowed("$1/private"), public = robots.allowed("$1/public") }`)
	Equal(t, "items", b.recordedItems(t), `[{"private":false,"public":true}]`)
}

func TestRecordingKeepsPostsToOneURLApart(t *testing.T) {
	secondIsDone := make(chan struct{})
	server := Serve(t, func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Body == "first" {
			<-secondIsDone
			time.Sleep(20 * time.Millisecond)
		} else {
			close(secondIsDone)
		}
		return hit.Body
	})
	const prologue = `site { concurrency = 2 } local http = require "http" local function post(body) return { "POST", "$1/", { body = body } } end `
	b, out := newBench(t, server, prologue+`local r = http.request_batch { post "first", post "second" } emit { a = r[1].body, b = r[2].body }`)
	Equal(t, "items", b.recordedItems(t), `[{"a":"first","b":"second"}]`)

	for edited, want := range map[string]string{
		`local r = http.request_batch { post "second", post "first" } emit { a = r[2].body, b = r[1].body }`: "ok: 1 case",
		`fetch("$1/", { body = "third" })`: "not among the recorded requests",
	} {
		b.rewrite(t, server, prologue+edited)
		out.Reset()
		_, err := b.Test(t.Context(), false)
		Must(t, err)
		Holds(t, out.String(), want)
	}
}

func TestDifferencesOfItems(t *testing.T) {
	for want, lists := range map[string][2][]string{
		`[item 1, b: 2 → 3]`:             {{`{"a":1,"b":2}`}, {`{"a":1.0,"b":3}`}},
		`[item 1: {"a":1} → nothing]`:    {{`{"a":1}`, `{"a":2}`}, {`{"a":2}`}},
		`[item 1, b: nothing → "added"]`: {{`{"a":1}`}, {`{"a":1,"b":"added"}`}},
	} {
		Equal(t, "changes", fmt.Sprint(diffItems(lists[0], lists[1])), want)
	}
}
