// Package demosite is the practice site, demo.scrape.test. It is served over real HTTP on a loopback port, from
// the first request for it on, so that scripts reach it through the ordinary fetch path with no network.
package demosite

import (
	"crypto/sha256"
	"fmt"
	"html"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"
)

// Host is the practice site's name.
const Host = "demo.scrape.test"

// RedesignVariable, set in the environment, renames a class, to show what happens when a site changes.
const RedesignVariable = "SCRAPE_DEMO_REDESIGN"

// Server starts the site on demand. The zero value is ready.
type Server struct {
	mu      sync.Mutex
	server  *http.Server
	address string
}

// Address returns where the site listens if host is its name or one below it, and otherwise "".
func (s *Server) Address(host string) (string, error) {
	if host != Host && !strings.HasSuffix(host, "."+Host) {
		return "", nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server == nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return "", fmt.Errorf("cannot start the practice site: %w", err)
		}
		server := &http.Server{Handler: Handler(), ReadHeaderTimeout: time.Minute}
		s.server, s.address = server, listener.Addr().String()
		go func() { _ = server.Serve(listener) }() // it ends with Close
	}
	return s.address, nil
}

// Close stops the site if it was started.
func (s *Server) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.server != nil {
		_ = s.server.Close()
	}
}

// Handler returns the site, with its troubles yet to come.
func Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, r *http.Request) {
		writePage(w, r, "Practice site", `<ul>
<li><a href="/books/">A shop with pages</a></li>
<li><a href="/news/">A news archive</a></li>
<li><a href="/reviews/">Reviews, which block for a while</a></li>
<li><a href="/scores/1">Scores, always down</a>, and <a href="/mirror/scores/1">their mirror</a></li>
<li><a href="/reports/">Reports, which fail at every step at first</a></li>
<li><a href="/api/books">A JSON API with a cursor</a></li>
<li><a href="/members/">Loans, behind a login</a> (reader, practice) that expires after five pages</li>
<li><a href="/api/account">An API</a> that wants a bearer token from /api/token</li>
<li><a href="/search">A search form</a></li>
<li><a href="/app/">A page that needs JavaScript</a></li>
<li><a href="/desk/">An app</a> with a login (reader, practice), a search, routes and a frame</li>
<li><a href="/sitemap.xml">A sitemap</a> and <a href="/feed.xml">a feed</a></li>
<li><a href="/covers/">Images to download</a></li>
<li><a href="/stock/">A stock that changes every ten seconds</a></li>
<li><a href="/offers/">Offers whose prices change every ten seconds</a></li>
<li><a href="/books/wanted.csv">A spreadsheet of codes</a>, and <a href="/books/2/reviews">a book's reviews</a></li>
<li><a href="/events/">An endless calendar</a></li>
<li><a href="/directory/">A directory of businesses, each with a site of its own</a></li>
<li><a href="/whoami">Your address and user agent</a></li>
<li><a href="/private/">A part that robots.txt disallows</a></li>
</ul>`)
	})
	mux.HandleFunc("GET /robots.txt", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprint(w, "User-agent: *\nDisallow: /private/\n\nSitemap: http://"+Host+"/sitemap.xml\n")
	})
	mux.HandleFunc("GET /private/", func(w http.ResponseWriter, r *http.Request) {
		writePage(w, r, "Private", "<p>A polite scraper never sees this.</p>")
	})
	addShop(mux)
	addNews(mux)
	addTroubles(mux)
	addMembers(mux)
	addExtras(mux)
	addDesk(mux)
	addDirectory(mux)
	return mux
}

// writePage sends an HTML page with an ETag, or 304 if the client has it.
func writePage(w http.ResponseWriter, r *http.Request, title, body string) {
	page := fmt.Sprintf(`<!DOCTYPE html>
<html lang="en">
<head><meta charset="utf-8"><title>%[1]s</title></head>
<body>
<nav><a href="/">Home</a></nav>
<main>
<h1>%[1]s</h1>
%s
</main>
</body>
</html>
`, html.EscapeString(title), body)
	if os.Getenv(RedesignVariable) != "" {
		page = strings.ReplaceAll(page, `class="price"`, `class="cost"`)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("ETag", fmt.Sprintf(`"%.8x"`, sha256.Sum256([]byte(page))))
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(page))
}
