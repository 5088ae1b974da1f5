package luabind

import (
	"cmp"
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"scrape/runtime/app/logging"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/site"
	"scrape/runtime/fetch/polite"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/jsontext"
)

// runScript runs a script in process, and returns its items and its errors.
func runScript(t *testing.T, path string, source []byte, args map[string]string) (items, problems string) {
	t.Helper()
	var out, errors strings.Builder
	opts := &engine.Options{
		Args: args, Site: &site.Site{Name: "site", Root: t.TempDir()}, Gates: &polite.Gates{},
		Outputs: []output.Target{{}}, Stdout: &out, Log: logging.New(logging.Options{Console: &errors, ConsoleLevel: slog.LevelError}),
	}
	script, err := Compile(path, source)
	if err == nil {
		err = script.Load(t.Context(), Environment{
			Args: args, Overrides: []string{"delay=0", "retry.backoff=1ms", "breaker.failures=99"},
			StartState: opts.StartState, Log: opts.Log, Stderr: io.Discard,
		})
	}
	if err != nil {
		Must(t, opts.Site.Close())
		return "", err.Error()
	}
	defer script.Close()
	summary, err := engine.Run(t.Context(), script, opts)
	Must(t, cmp.Or(err, summary.Stopped))
	return out.String(), errors.String()
}

// TestModules runs each script in testdata, which asserts for itself. Lines that begin "--> " are its items.
func TestModules(t *testing.T) {
	paths, err := filepath.Glob("testdata/*_test.lua")
	Must(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			source, err := os.ReadFile(path)
			Must(t, err)
			want := ""
			for line := range strings.Lines(string(source)) {
				if item, isItem := strings.CutPrefix(line, "--> "); isItem {
					want += item
				}
			}
			items, problems := runScript(t, path, source, map[string]string{"site": Serve(t, echo).URL})
			Equal(t, "errors", problems, "")
			Equal(t, "items", items, want)
		})
	}
}

// echo answers with the status and body in the query, or else describes the request.
func echo(w http.ResponseWriter, r *http.Request, hit Hit) string {
	query := r.URL.Query()
	w.Header().Set("X-Nth", strings.Repeat("i", hit.Nth))
	if query.Has("cookie") {
		w.Header().Set("Set-Cookie", query.Get("cookie"))
	}
	if status := map[string]int{"404": 404, "500": 500}[query.Get("status")]; status != 0 {
		w.WriteHeader(status)
	}
	if query.Has("body") {
		return query.Get("body")
	}
	return strings.Join([]string{
		hit.Method, hit.Target, r.Header.Get("Content-Type"), hit.Body, r.Header.Get("Cookie"), r.Header.Get("Authorization"),
	}, "|")
}

func TestScriptsSavedInOtherWays(t *testing.T) {
	const source = "-- a comment\nlocal s = [[é\nb]]\nemit { s = s }\nerror('here')\n"
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		encoded, err := unicode.UTF16(order, bom).NewEncoder().String(source)
		Must(t, err)
		return encoded
	}
	for name, saved := range map[string]string{
		"BOM": "\ufeff" + source, "CRLF": strings.ReplaceAll(source, "\n", "\r\n"), "CR": strings.ReplaceAll(source, "\n", "\r"),
		"#!": "\ufeff#!/usr/bin/env scrape " + source, "UTF-16LE": utf16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16BE": utf16(unicode.BigEndian, unicode.UseBOM), "UTF-16 with no BOM": utf16(unicode.LittleEndian, unicode.IgnoreBOM),
		"windows-1252": strings.ReplaceAll(source, "é", "\xe9"),
	} {
		items, problems := runScript(t, "my site.lua", []byte(saved), nil)
		Equal(t, name, items, `{"s":"é\nb"}`+"\n")
		Equal(t, name+" names the line in "+problems, strings.Contains(problems, "my site.lua:5: here\n   5 | error('here')"), true)
	}
}

func FuzzJSONRoundTrip(f *testing.F) {
	f.Add(`{"a":{},"b":[1.5,-0,1e400,"\ud83d\ude00\n"],"":null,"big":12345678901234567890}`)
	script, err := Compile("fuzz.lua", nil)
	Must(f, err)
	in := script.newInstance()
	roundTrip := func(text string) (string, bool) {
		if jsontext.Check([]byte(text)) != nil {
			return "", false
		}
		frozen, err := in.freeze(in.readJSON(jsontext.NewReader(text)))
		encoded, encodeErr := in.encodeJSON(in.thaw(frozen))
		return string(encoded), err == nil && encodeErr == nil
	}
	f.Fuzz(func(t *testing.T, text string) {
		if once, ok := roundTrip(text); ok && utf8.ValidString(text) {
			twice, _ := roundTrip(once)
			Equal(t, "after a second round trip", twice, once)
		}
	})
}
