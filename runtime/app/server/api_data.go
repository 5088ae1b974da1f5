package server

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"scrape/runtime/app"
	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// answered puts a question to the site's stores, and itself tells the client of a failure.
func (s *servedSite) answered(w http.ResponseWriter, question inspect.Question, receive func(inspect.Answer) error) bool {
	err := s.ask(question, receive)
	if errors.Is(err, inspect.ErrNeverRun) {
		refuse(w, http.StatusNotFound, s.name+" has not run yet")
	} else if err != nil {
		refuse(w, http.StatusInternalServerError, err.Error())
	}
	return err == nil
}

// count reads a parameter that is a whole number.
func count(w http.ResponseWriter, r *http.Request, name string, usual, least, most int64) (int64, bool) {
	number, err := strconv.ParseInt(cmp.Or(r.URL.Query().Get(name), fmt.Sprint(usual)), 10, 64)
	if err != nil || number < least || number > most {
		refuse(w, http.StatusBadRequest, fmt.Sprintf("%s must be a whole number from %d to %d", name, least, most))
		return 0, false
	}
	return number, true
}

func (s *servedSite) showStatus(w http.ResponseWriter, r *http.Request) {
	var status *inspect.Status
	limit, isValid := count(w, r, "limit", 1000, 0, 1_000_000)
	if isValid && s.answered(w, inspect.Question{Kind: inspect.RunStatus}, func(answer inspect.Answer) error {
		status = answer.Status
		return nil
	}) {
		status.Site, status.Waits, status.Warnings = s.name, append([]polite.Wait{}, status.Waits...), append([]string{}, status.Warnings...)
		status.Failures = append([]inspect.Failure{}, status.Failures[:min(len(status.Failures), int(limit))]...)
		writeJSON(w, http.StatusOK, status)
	}
}

type itemPage struct {
	Total int64             `json:"total"`
	Items []json.RawMessage `json:"items"`
	// Datasets lists them, where the run has several.
	Datasets []string `json:"datasets,omitempty"`
	// Matches counts all that a search finds, or all of the dataset that is asked for.
	Matches *int64 `json:"matches,omitempty"`
	// Next is the from of the following page, or nil.
	Next *int64 `json:"next"`
	// LastGood says that the items are the last good run's, since the latest is in doubt.
	LastGood bool `json:"last_good,omitempty"`
}

// itemsQuestion reads which items a client wants. It may see those of a run in doubt, before it accepts them.
func itemsQuestion(r *http.Request) inspect.Question {
	query := r.URL.Query()
	question := inspect.Question{Kind: inspect.RunItems, Export: inspect.Sound, Search: query.Get("q"), Dataset: query.Get("dataset")}
	if query.Get("run") == "latest" {
		question.Export = inspect.AsChosen
	}
	return question
}

func (s *servedSite) listItems(w http.ResponseWriter, r *http.Request) {
	const largest = 32 << 20
	from, isValid := count(w, r, "from", 0, 0, 1<<53)
	if !isValid {
		return
	}
	limit, isValid := count(w, r, "limit", 100, 1, 1000)
	page, size := itemPage{Items: []json.RawMessage{}}, 0
	question := itemsQuestion(r)
	question.From, question.Limit = from, limit+1
	var datasets output.Datasets
	var known []string
	if isValid && s.answered(w, question, func(answer inspect.Answer) error {
		switch {
		case answer.Status != nil:
			page.Total, page.LastGood = answer.Status.Items, !answer.Status.Exported.IsZero()
			datasets, known = answer.Status.Run.Datasets, answer.Status.Run.Datasets.All()
			if datasets.AreSeveral() {
				page.Datasets = known
			}
			if question.Dataset != "" {
				datasets = output.Datasets{Names: []string{question.Dataset}}
			}
		case answer.Item == nil:
			page.Matches = &answer.Matches
		case len(page.Items) < int(limit) && size < largest:
			page.Items, size = append(page.Items, bytes.Clone(output.ObjectOf(datasets.InStream(answer.Item)))), size+len(answer.Item)
		case page.Next == nil:
			page.Next = &answer.Position
		}
		return nil
	}) {
		if name := question.Dataset; name != "" && *page.Matches == 0 && !slices.Contains(known, name) {
			refuse(w, http.StatusNotFound, "the run has no dataset "+name)
			return
		}
		writeJSON(w, http.StatusOK, page)
	}
}

// export goes through a file, so that a slow client does not hold the site, and a failure is not half a download.
func (s *servedSite) export(w http.ResponseWriter, r *http.Request) {
	format := cmp.Or(r.URL.Query().Get("format"), "jsonl")
	if !slices.Contains(output.Formats(), format) {
		refuse(w, http.StatusBadRequest, "format must be one of "+strings.Join(output.Formats(), ", "))
		return
	}
	if err := s.sendItems(w, r, format); err != nil {
		refuse(w, http.StatusInternalServerError, err.Error())
	}
}

func (s *servedSite) sendItems(w http.ResponseWriter, r *http.Request, format string) error {
	var items app.RunItems
	defer items.Close()
	question := itemsQuestion(r)
	if !s.answered(w, question, items.Receive) {
		return nil
	} else if err := items.Only(question.Dataset); err != nil {
		refuse(w, http.StatusNotFound, err.Error())
		return nil
	}
	folder, err := os.MkdirTemp("", "scrape-export-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	path := filepath.Join(folder, "items."+format)
	if _, err = items.Write(r.Context(), s.name, []output.Target{{To: path}}, nil, deliver.Worth{}); err == nil {
		w.Header().Set("Content-Type", "application/octet-stream")
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": s.name + "." + format}))
		http.ServeFile(w, r, path)
	}
	return err
}

// cachedPage goes as JSON, so that no browser takes it for a page of this server.
type cachedPage struct {
	URL       string      `json:"url"`
	Status    int         `json:"status"`
	FetchedAt time.Time   `json:"fetched_at"`
	Headers   http.Header `json:"headers"`
	Size      int         `json:"size"`
	// Body is cut to longestShown.
	Body string `json:"body"`
}

const longestShown = 2 << 20

func (s *servedSite) showPage(w http.ResponseWriter, r *http.Request) {
	var got inspect.Answer
	url := r.URL.Query().Get("url")
	if url == "" {
		refuse(w, http.StatusBadRequest, "give the page's url")
		return
	}
	if !s.answered(w, inspect.Question{Kind: inspect.ShowResponse, Patterns: []string{url}}, func(answer inspect.Answer) error {
		got = answer
		return nil
	}) {
		return
	}
	entry := got.Entry
	if got.NoResponse != "" {
		refuse(w, http.StatusNotFound, "that request got no response: "+got.NoResponse)
		return
	} else if entry == nil || entry.Halted {
		refuse(w, http.StatusNotFound, "no response is cached; only those with the status 2xx, 404 or 410 are kept")
		return
	}
	for name, lines := range entry.Header {
		for i, line := range lines {
			lines[i] = secret.Mask(line)
		}
		if weburl.IsSecretName(name) {
			entry.Header[name] = []string{"***"}
		}
	}
	text := secret.MaskValues(fetch.NewResponse(fetch.Get(weburl.FromSerialized(entry.URL)), entry, true).Text())
	writeJSON(w, http.StatusOK, cachedPage{
		secret.Mask(entry.FinalURL()), entry.Status, entry.FetchedAt, entry.Header, len(entry.Body), text[:min(len(text), longestShown)],
	})
}
