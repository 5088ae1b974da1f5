package workbench

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"scrape/cache"
	"scrape/cache/atomicfile"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/web/charset"
)

// recordingFormat is the version of a recording, described in docs/storage.md.
const recordingFormat = 1

const manifestName = "recording.json"

// recording is a script's tests as they are stored.
type recording struct {
	Format     int               `json:"format"`
	RecordedAt time.Time         `json:"recorded_at"`
	Args       map[string]string `json:"args,omitempty"`
	Env        map[string]string `json:"env,omitempty"`
	// Broken holds the selectors that stopped matching when the pages were recorded again, until that is accepted.
	Broken []string    `json:"broken,omitempty"`
	Cases  []*testCase `json:"cases"`
}

// testCase is one call of a handler, or the whole of a plain script.
type testCase struct {
	Handler  string            `json:"handler,omitempty"`
	URL      string            `json:"url,omitempty"`
	Depth    int               `json:"depth,omitempty"`
	Data     []byte            `json:"data,omitempty"`
	Encoding charset.Charset   `json:"encoding,omitempty"`
	Page     *storedResponse   `json:"page,omitempty"`
	Fetches  []storedFetch     `json:"fetches,omitempty"`
	State    map[string][]byte `json:"state,omitempty"`
	Limited  bool              `json:"limited,omitempty"`

	Items []json.RawMessage `json:"items"`
	// itemsLive is how many items there were before the secrets were masked.
	itemsLive int
	// Links are each "handler URL".
	Links []string `json:"links,omitempty"`
}

type storedFetch struct {
	Method     string          `json:"method"`
	URL        string          `json:"url"`
	BodyHash   string          `json:"body_hash,omitempty"`
	Disallowed bool            `json:"disallowed,omitempty"`
	Response   *storedResponse `json:"response,omitempty"`
	Failure    *storedFailure  `json:"failure,omitempty"`
}

type storedFailure struct {
	Kind      fetch.Kind `json:"kind"`
	Status    int        `json:"status,omitempty"`
	Cause     string     `json:"cause"`
	Retryable bool       `json:"retryable,omitempty"`
}

type storedResponse struct {
	Status     int             `json:"status"`
	Redirected string          `json:"redirected_to,omitempty"`
	Headers    http.Header     `json:"headers,omitempty"`
	File       string          `json:"file"`
	Rendering  json.RawMessage `json:"rendering,omitempty"`

	body []byte
}

// Folder returns where a script's tests are kept.
func Folder(script string) string { return strings.TrimSuffix(script, filepath.Ext(script)) + ".tests" }

func (c *testCase) name() string {
	if c.Handler == "" {
		return "the script"
	}
	return "on." + c.Handler + ", for " + c.URL
}

func (r *recording) responses() (all []*storedResponse) {
	for _, c := range r.Cases {
		if c.Page != nil {
			all = append(all, c.Page)
		}
		for _, f := range c.Fetches {
			if f.Response != nil {
				all = append(all, f.Response)
			}
		}
	}
	return all
}

func readRecording(folder string) (*recording, error) {
	path := filepath.Join(folder, manifestName)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	r := &recording{}
	err = json.Unmarshal(text, r) // it reads the format even where a newer one has changed other fields
	switch {
	case r.Format > recordingFormat:
		return nil, fmt.Errorf("%s has format %d, and this scrape reads up to %d; upgrade scrape", path, r.Format, recordingFormat)
	case err == nil:
		err = r.complete(folder)
	}
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%v); restore it, or delete %s and record anew", path, err, folder) //nolint:errorlint // a missing page is not a missing recording
	}
	return r, nil
}

// complete checks the manifest, and reads the bodies that it names.
func (r *recording) complete(folder string) (err error) {
	if r.Format < 1 || len(r.Cases) == 0 {
		return errors.New("it has no format or no cases")
	}
	for _, c := range r.Cases {
		if c == nil {
			return errors.New("a case is null")
		}
		for i, item := range c.Items {
			var compact bytes.Buffer
			if json.Compact(&compact, item) != nil || item[0] != '{' {
				return errors.New("an item is not an object")
			}
			c.Items[i] = compact.Bytes()
		}
	}
	for _, response := range r.responses() {
		if !filepath.IsLocal(response.File) {
			return fmt.Errorf("the file %q lies outside the folder", response.File)
		}
		if response.body, err = os.ReadFile(filepath.Join(folder, response.File)); err != nil {
			return err
		}
	}
	return nil
}

// write replaces the previous recording, which may be nil. A body's name comes from its contents and the manifest
// is renamed into place, so a kill leaves one recording or the other whole.
func (r *recording) write(folder string, previous *recording) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	files := map[string][]byte{".gitattributes": []byte("# The pages must keep their bytes.\n* -text\n")}
	for _, response := range r.responses() {
		files[response.File] = response.body
	}
	for name, content := range files {
		if err := atomicfile.Write(filepath.Join(folder, name), content, false); err != nil {
			return err
		}
	}
	var manifest bytes.Buffer
	encoder := json.NewEncoder(&manifest)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(r); err != nil {
		return err
	}
	if err := atomicfile.Write(filepath.Join(folder, manifestName), manifest.Bytes(), false); err != nil || previous == nil {
		return err
	}
	for _, response := range previous.responses() {
		if _, kept := files[response.File]; !kept {
			_ = os.Remove(filepath.Join(folder, response.File)) // two responses may share it
		}
	}
	return nil
}

// fileName names a body for its handler, its contents and its type.
func fileName(handler string, header http.Header, body []byte) string {
	extension := cmp.Or(regexp.MustCompile(`html|json|xml|csv`).FindString(header.Get("Content-Type")), "txt")
	stem := regexp.MustCompile(`\W+`).ReplaceAllString(cmp.Or(handler, "page"), "_")
	sum := sha256.Sum256(body)
	return fmt.Sprintf("%s-%x.%s", stem, sum[:4], extension)
}

func (s *storedResponse) entry(url string, at time.Time) *cache.Entry {
	if s == nil {
		return nil
	}
	entry := &cache.Entry{Stamp: cache.Stamp{FetchedAt: at}, Method: http.MethodGet, URL: url, Status: s.Status, Header: s.Headers, Body: s.body, Extra: s.Rendering}
	if s.Redirected != "" {
		entry.Redirects = []string{s.Redirected}
	}
	return entry
}

// inputs returns what the script was given in each case.
func (r *recording) inputs() (traces []*task.Trace) {
	for _, c := range r.Cases {
		trace := &task.Trace{
			Handler: c.Handler, URL: c.URL, Depth: c.Depth, Data: c.Data, Charset: c.Encoding,
			Page: c.Page.entry(c.URL, r.RecordedAt), State: c.State, Limited: c.Limited,
		}
		for _, f := range c.Fetches {
			exchange := &task.Exchange{Method: f.Method, URL: f.URL, BodyHash: f.BodyHash, IsDisallowed: f.Disallowed, Response: f.Response.entry(f.URL, r.RecordedAt)}
			if failure := f.Failure; failure != nil {
				exchange.Failure = &fetch.Error{Kind: failure.Kind, Status: failure.Status, URL: f.URL, Cause: failure.Cause, Retryable: failure.Retryable}
			}
			trace.Exchanges = append(trace.Exchanges, exchange)
		}
		traces = append(traces, trace)
	}
	return traces
}
