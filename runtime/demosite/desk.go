package demosite

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

//go:embed desk.js
var deskScript string

// deskToken is the same in every process, so that a login which a run has stored still holds in the next.
const deskToken = "practice-desk-token"

// addDesk adds an app that has to be driven: it keeps a token in localStorage, searches as one types, and has its
// routes in the fragment.
func addDesk(mux *http.ServeMux) {
	const hitsPerPage = 5
	books := catalogue()
	mux.HandleFunc("GET /desk/{$}", func(w http.ResponseWriter, r *http.Request) {
		writePage(w, r, "Lending desk", `<div id="app"></div><script src="desk.js"></script>`)
	})
	mux.HandleFunc("GET /desk/desk.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = fmt.Fprint(w, deskScript)
	})
	mux.HandleFunc("GET /desk/hours", func(w http.ResponseWriter, r *http.Request) {
		writePage(w, r, "Hours", `<p class="hours">Open from nine to five.</p>`)
	})
	mux.HandleFunc("POST /desk/api/login", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("user") != "reader" || r.FormValue("password") != "practice" {
			http.Error(w, `{"error":"wrong user or password"}`, http.StatusUnauthorized)
			return
		}
		_, _ = fmt.Fprintf(w, `{"token":%q}`, deskToken)
	})
	mux.HandleFunc("GET /desk/api/books", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+deskToken {
			http.Error(w, `{"error":"log in first"}`, http.StatusUnauthorized)
			return
		}
		hits := slices.DeleteFunc(slices.Clone(books), func(b book) bool {
			if id := r.FormValue("id"); id != "" {
				return id != strconv.Itoa(b.ID)
			}
			return !strings.Contains(strings.ToLower(b.Title), strings.ToLower(r.FormValue("q")))
		})
		from, _ := strconv.Atoi(r.FormValue("from")) // the first page has none
		hits = hits[min(max(from, 0), len(hits)):]
		_ = json.NewEncoder(w).Encode(struct { // the client has gone
			Books []book `json:"books"`
			More  bool   `json:"more"`
		}{hits[:min(len(hits), hitsPerPage)], len(hits) > hitsPerPage})
	})
}
