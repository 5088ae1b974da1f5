// Package testenv gives tests what lies outside them: tools, the corpus, and a recording web server.
package testenv

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Long reports whether the full-size checks are to run.
func Long() bool { return os.Getenv("SCRAPE_LONG") == "1" }

// Size returns full under SCRAPE_LONG=1, and otherwise small.
func Size(small, full int) int {
	if Long() {
		return full
	}
	return small
}

// Thorough reports whether a run may take longer than someone would wait for it: under CI=true or SCRAPE_LONG=1.
func Thorough() bool { return Long() || os.Getenv("CI") == "true" }

// Sizes is Size for a slow test, with a third size for a run that is not Thorough.
func Sizes(quick, small, full int) int {
	if Thorough() {
		return Size(small, full)
	}
	return quick
}

// Slow skips a test that has no quick form, unless the run is Thorough.
func Slow(t testing.TB) {
	t.Helper()
	if !Thorough() {
		t.Skip("slow: it runs under CI=true or SCRAPE_LONG=1")
	}
}

// Missing skips the test for want of something, or fails it under CI=true.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is absent, and CI must have it", what)
	}
	t.Skipf("%s is absent", what)
}

// Tool returns the path of a program.
func Tool(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// Root returns the top folder of the project.
func Root() string {
	_, file, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(file), "..", "..")
}

// Corpus returns the path of a file or folder in the corpus of public test data.
func Corpus(t testing.TB, path ...string) string {
	t.Helper()
	root := cmp.Or(os.Getenv("SCRAPE_CORPUS"), filepath.Join("..", "shared", "corpus"))
	if !filepath.IsAbs(root) {
		root = filepath.Join(Root(), root)
	}
	if _, err := os.Stat(root); err != nil {
		Missing(t, "the corpus (SCRAPE_CORPUS)")
	}
	return filepath.Join(append([]string{root}, path...)...)
}

// Cases reads a corpus folder's cases.jsonl.
func Cases[T any](t testing.TB, folder string) (cases []T) {
	t.Helper()
	text, err := os.ReadFile(Corpus(t, folder, "cases.jsonl"))
	Must(t, err)
	for decoder := json.NewDecoder(bytes.NewReader(text)); decoder.More(); {
		var next T
		Must(t, decoder.Decode(&next))
		cases = append(cases, next)
	}
	if len(cases) == 0 {
		t.Fatalf("the corpus has no cases in %s", folder)
	}
	return cases
}

// Gunzip reads a gzipped file.
func Gunzip(t testing.TB, path string) []byte {
	t.Helper()
	packed, err := os.ReadFile(path)
	Must(t, err)
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	Must(t, err)
	content, err := io.ReadAll(reader)
	Must(t, err)
	return content
}

// Must ends the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is want.
func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

// Holds fails the test unless a text has all the parts.
func Holds(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%.2000s", part, text)
		}
	}
}
