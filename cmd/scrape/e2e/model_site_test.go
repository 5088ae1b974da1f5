package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	. "scrape/runtime/testenv"
)

// modelSite answers by who asks and by what they have chosen. It gives every reply a new tracking cookie.
type modelSite struct {
	*Server
	mu       sync.Mutex
	sessions map[string]*modelSession
	replies  int
	// hangIn counts down to a request that never ends, of which hung then tells. hangsAfter lets it have its effect.
	hangIn     int
	hangsAfter bool
	hung       chan struct{}
}

type modelSession struct {
	user, region, token, query string
	cursor                     int
}

func newModelSite(t *testing.T) *modelSite {
	m := &modelSite{sessions: map[string]*modelSession{}}
	m.Server = Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) (body string) {
		m.mu.Lock()
		m.hangIn--
		hangs := m.hangIn == 0
		if !hangs || m.hangsAfter {
			body = m.answer(w, r, hit)
		}
		if hangs {
			close(m.hung)
		}
		m.mu.Unlock()
		if hangs {
			<-r.Context().Done()
			panic(http.ErrAbortHandler)
		}
		return body
	})
	return m
}

// hangAt makes the nth request from now hang; 0 makes none.
func (m *modelSite) hangAt(n int, afterEffect bool) <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hangIn, m.hangsAfter, m.hung = n, afterEffect, make(chan struct{})
	return m.hung
}

func cookieOf(r *http.Request, name string) string {
	if cookie, err := r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

func (m *modelSite) answer(w http.ResponseWriter, r *http.Request, hit Hit) string {
	m.replies++
	set := func(name, value string) { w.Header().Add("Set-Cookie", name+"="+value+"; Path=/; Max-Age=86400") }
	set("seen", fmt.Sprint("v", m.replies))
	session := m.sessions[cookieOf(r, "sid")]
	if session == nil {
		session = &modelSession{}
		m.sessions[fmt.Sprint("s", m.replies)] = session
		set("sid", fmt.Sprint("s", m.replies))
	}
	w.Header().Set("Content-Type", "text/html")
	form, _ := url.ParseQuery(hit.Body)
	route, rest, _ := strings.Cut(hit.Target[1:], "/")
	shown := ""
	switch r.Method + " " + route {
	case "GET login":
		if session.user != "" {
			return Redirect(w, "/p/home")
		}
		session.token = fmt.Sprint("t", m.replies)
		return `<form method=post><input type=hidden name=csrf value=` + session.token + `><input name=user><input type=password name=password></form>`
	case "POST login":
		if form.Get("csrf") != session.token {
			return Status(w, http.StatusForbidden)
		}
		m.sessions[fmt.Sprint("s", m.replies)] = &modelSession{user: form.Get("user")}
		set("sid", fmt.Sprint("s", m.replies))
		return Redirect(w, "/p/home")
	case "GET currency":
		set("currency", rest)
		return Redirect(w, "/p/home")
	case "POST language":
		set("language", fmt.Sprintf("%x", form.Get("to")))
	case "GET region":
		session.region = rest
	case "POST search":
		session.query, session.cursor = form.Get("q"), 1
		shown = fmt.Sprint(session.query, session.cursor)
	case "POST next":
		session.cursor++
		shown = fmt.Sprint(session.query, session.cursor)
	}
	text := strings.Join([]string{
		rest, shown, cmp.Or(session.user, r.Header.Get("Authorization")), cookieOf(r, "currency"), cookieOf(r, "language"), session.region,
	}, "|")
	return "<h1>" + text + "</h1><h2>(" + text + ")</h2>" + Links("/detail/"+rest)
}
