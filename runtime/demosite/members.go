package demosite

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"strings"
	"sync"
)

// pagesPerSession is when a session expires, so that a crawl has to log in again.
const pagesPerSession = 5

// addMembers adds the part behind a login. The user is "reader", and the password "practice".
func addMembers(mux *http.ServeMux) {
	books := catalogue()
	var mu sync.Mutex
	tokens, pagesLeft := map[string]bool{}, map[string]int{}
	showForm := func(w http.ResponseWriter, r *http.Request, notice string) {
		token := rand.Text()
		tokens[token] = true
		writePage(w, r, "Log in", notice+`<form id="login" method="post" action="/login">
<input type="hidden" name="csrf" value="`+token+`">
<label>User <input name="user"></label> <label>Password <input type="password" name="password"></label>
<button>Log in</button>
</form>`)
	}
	locked := func(pattern string, handler http.HandlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			defer mu.Unlock()
			handler(w, r)
		})
	}
	locked("GET /login", func(w http.ResponseWriter, r *http.Request) { showForm(w, r, "") })
	locked("POST /login", func(w http.ResponseWriter, r *http.Request) {
		if !tokens[r.FormValue("csrf")] || r.FormValue("user") != "reader" || r.FormValue("password") != "practice" {
			showForm(w, r, `<p class="error">Wrong user or password.</p>`)
			return
		}
		session := rand.Text()
		pagesLeft[session] = pagesPerSession
		http.SetCookie(w, &http.Cookie{Name: "session", Value: session, Path: "/", HttpOnly: true})
		writePage(w, r, "Welcome", `<a href="/members/">Your loans</a>`)
	})
	locked("POST /api/token", func(w http.ResponseWriter, r *http.Request) {
		var sent struct{ Key string }
		if json.NewDecoder(r.Body).Decode(&sent) != nil || sent.Key != "practice" {
			http.Error(w, `{"error":"wrong key"}`, http.StatusForbidden)
			return
		}
		token := rand.Text()
		pagesLeft["Bearer "+token] = pagesPerSession
		_, _ = fmt.Fprintf(w, `{"token":%q}`, token)
	})
	locked("GET /api/account", func(w http.ResponseWriter, r *http.Request) {
		if pagesLeft[r.Header.Get("Authorization")] == 0 {
			http.Error(w, `{"error":"the token has expired"}`, http.StatusUnauthorized)
			return
		}
		pagesLeft[r.Header.Get("Authorization")]--
		_, _ = fmt.Fprint(w, `{"user":"reader","loans":8}`)
	})
	locked("GET /members/{id...}", func(w http.ResponseWriter, r *http.Request) {
		const loans = 8
		session, err := r.Cookie("session")
		if err != nil || pagesLeft[session.Value] == 0 {
			http.Redirect(w, r, "/login", http.StatusFound)
			return
		}
		pagesLeft[session.Value]--
		if id, ok := numberIn(w, r, r.PathValue("id"), 0, loans); ok && id > 0 {
			writePage(w, r, books[id-1].Title, fmt.Sprintf(`<p class="due">Due in %d days</p>`, 2*id))
		} else if ok {
			var list strings.Builder
			for _, b := range books[:loans] {
				fmt.Fprintf(&list, "<a class=\"loan\" href=\"/members/%d\">%s</a>\n", b.ID, html.EscapeString(b.Title))
			}
			writePage(w, r, "Your loans", list.String())
		}
	})
}
