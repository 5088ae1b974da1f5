package demosite

import (
	"fmt"
	"html"
	"net/http"
	"strings"
	"sync/atomic"
)

// addTroubles adds the parts that fail. They count requests rather than time, so that they do the same on every run.
func addTroubles(mux *http.ServeMux) {
	books := catalogue()
	const reviewPages, reviewsPerPage = 4, 3
	var reviewRequests atomic.Int64
	mux.HandleFunc("GET /reviews/{$}", func(w http.ResponseWriter, r *http.Request) {
		number, ok := numberIn(w, r, r.FormValue("page"), 1, reviewPages)
		if !ok {
			return
		}
		if nth := reviewRequests.Add(1); nth == 3 || nth == 4 {
			writePage(w, r, "Just a moment", `<p class="captcha">Too many requests. Come back later.</p>`)
			return
		}
		var list strings.Builder
		for _, b := range books[(number-1)*reviewsPerPage:][:reviewsPerPage] {
			fmt.Fprintf(&list, "<div class=\"review\"><h2>%s</h2><span class=\"stars\">%d</span></div>\n", html.EscapeString(b.Title), 3+b.ID%3)
		}
		if number < reviewPages {
			fmt.Fprintf(&list, `<a class="next" href="?page=%d">Next</a>`, number+1)
		}
		writePage(w, r, "Reviews", list.String())
	})

	mux.HandleFunc("GET /scores/{id}", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "Down for maintenance", http.StatusServiceUnavailable)
	})
	mux.HandleFunc("GET /mirror/scores/{id}", func(w http.ResponseWriter, r *http.Request) {
		if id, ok := numberIn(w, r, r.PathValue("id"), 1, len(books)); ok {
			writePage(w, r, books[id-1].Title, fmt.Sprintf(`<p class="score">%d</p>`, 70+id*11%30))
		}
	})

	// The first report offered never gets ready, and the second does at the second asking.
	var reportsOffered, readyAsked atomic.Int64
	mux.HandleFunc("GET /reports/{$}", func(w http.ResponseWriter, r *http.Request) {
		writePage(w, r, "Reports", fmt.Sprintf(`<a class="report" href="/reports/%d">Today's report</a>`, reportsOffered.Add(1)))
	})
	mux.HandleFunc("GET /reports/{id}", func(w http.ResponseWriter, r *http.Request) {
		if r.PathValue("id") == "1" || readyAsked.Add(1) == 1 {
			writePage(w, r, "Report", `<p class="pending">Being prepared.</p>`)
			return
		}
		writePage(w, r, "Report", fmt.Sprintf(`<p class="total">%d</p>`, len(books)))
	})
}
