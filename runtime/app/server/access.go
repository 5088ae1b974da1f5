package server

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"
)

// Access says who may use the server.
type Access struct {
	// Token is "" for a server that only this machine can reach.
	Token string
	// Hosts are the names that it answers to besides localhost. With a token, it also answers to any IP address.
	Hosts []string

	sessions *sessions
}

const (
	sessionCookie = "scrape_session"
	// policy lets nothing load from elsewhere, and no markup from a page run or fetch.
	policy = "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Guard refuses other sites, other names and anyone without the token, and keeps a page from loading anything from elsewhere.
func (a Access) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !a.answersTo(r.Host):
			refuse(w, http.StatusForbidden, "this server does not answer to that name; start it with --host NAME")
		case isCrossSite(r):
			refuse(w, http.StatusForbidden, "requests from other sites are refused")
		case r.URL.Path == "/healthz", a.Token == "":
			next.ServeHTTP(w, r)
		case r.Method == http.MethodPost && r.URL.Path == "/":
			a.signIn(w, r)
		case a.admits(r):
			next.ServeHTTP(w, r)
		case r.URL.Path == "/":
			showSignIn(w, "")
		default:
			header.Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, "send the server's SCRAPE_TOKEN, as Authorization: Bearer TOKEN")
		}
	})
}

// answersTo refuses a name that another site may have pointed at this machine.
func (a Access) answersTo(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return address.IsLoopback() || a.Token != ""
	}
	host = strings.TrimSuffix(host, ".")
	return strings.EqualFold(host, "localhost") || slices.ContainsFunc(a.Hosts, func(own string) bool { return strings.EqualFold(own, host) })
}

// isCrossSite lets another site do no more than link to the dashboard.
func isCrossSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		if parsed, err := url.Parse(origin); err != nil || !strings.EqualFold(parsed.Host, r.Host) {
			return true
		}
	}
	isLink := r.Method == http.MethodGet && r.URL.Path == "/" && r.Header.Get("Sec-Fetch-Dest") == "document"
	return strings.HasSuffix(r.Header.Get("Sec-Fetch-Site"), "-site") && !isLink
}

func same(a, b string) bool {
	first, second := sha256.Sum256([]byte(a)), sha256.Sum256([]byte(b))
	return subtle.ConstantTimeCompare(first[:], second[:]) == 1
}

func (a Access) admits(r *http.Request) bool {
	if scheme, token, isGiven := strings.Cut(r.Header.Get("Authorization"), " "); isGiven && strings.EqualFold(scheme, "Bearer") {
		return same(token, a.Token)
	}
	return slices.ContainsFunc(r.CookiesNamed(sessionCookie), func(cookie *http.Cookie) bool { return a.sessions.admits(cookie.Value) })
}

func (a Access) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 16<<10)
	if !same(strings.TrimSpace(r.PostFormValue("token")), a.Token) {
		showSignIn(w, "That is not the token.")
		return
	}
	session, expires := rand.Text(), time.Now().Add(sessionLife)
	if err := a.sessions.setEnd(session, expires); err != nil {
		refuse(w, http.StatusInternalServerError, "the sign-in is not saved: "+err.Error())
		return
	}
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: session, Path: "/", Expires: expires, HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https:"),
	})
	http.Redirect(w, r, "/", http.StatusSeeOther)
}

func (a Access) signOut(w http.ResponseWriter, r *http.Request) {
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		if err := a.sessions.setEnd(cookie.Value, time.Time{}); err != nil {
			refuse(w, http.StatusInternalServerError, "the sign-out is not saved, and lasts only until a restart: "+err.Error())
			return
		}
	}
	http.SetCookie(w, &http.Cookie{Name: sessionCookie, Path: "/", MaxAge: -1})
	http.Redirect(w, r, "/", http.StatusSeeOther)
}
