package testenv

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Server is a web server on loopback that records what it is asked.
type Server struct {
	*httptest.Server
	mu     sync.Mutex
	hits   []Hit
	counts map[string]int
	robots string
}

// Hit is one request.
type Hit struct {
	Method, Target, Body string
	Header               http.Header
	At                   time.Time
	// Nth counts the requests for this target from 1.
	Nth int
}

// Handler answers a request. It may return the body, or write to w itself.
type Handler func(w http.ResponseWriter, r *http.Request, hit Hit) string

// Serve starts a server for the length of the test. Its robots.txt is empty until SetRobots.
func Serve(t testing.TB, handler Handler) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	return ServeOn(t, listener, handler)
}

// ServeOn is Serve with a listener of the caller's.
func ServeOn(t testing.TB, listener net.Listener, handler Handler) *Server {
	s := &Server{Server: &httptest.Server{Listener: listener, Config: &http.Server{}}, counts: map[string]int{}}
	s.Config.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hit := Hit{Method: r.Method, Target: r.RequestURI, Header: r.Header, At: time.Now()}
		body, _ := io.ReadAll(r.Body)
		s.mu.Lock()
		s.counts[hit.Target]++
		hit.Body, hit.Nth = string(body), s.counts[hit.Target]
		s.hits = append(s.hits, hit)
		reply := s.robots
		s.mu.Unlock()
		if hit.Target != "/robots.txt" || reply == HandlerAnswers {
			reply = handler(w, r, hit)
		}
		_, _ = io.WriteString(w, reply)
	})
	s.Config.ErrorLog = log.New(io.Discard, "", 0)
	s.Start()
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

// HandlerAnswers, given to SetRobots, leaves robots.txt to the handler.
const HandlerAnswers = "\x00"

// SetRobots sets the text of robots.txt.
func (s *Server) SetRobots(text string) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.robots = text
	return s
}

// Hits returns the requests so far, apart from those for robots.txt.
func (s *Server) Hits() []Hit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.hits), func(hit Hit) bool { return hit.Target == "/robots.txt" })
}

// Targets returns the targets of Hits, separated by spaces.
func (s *Server) Targets() string {
	var targets []string
	for _, hit := range s.Hits() {
		targets = append(targets, hit.Target)
	}
	return strings.Join(targets, " ")
}

// Count returns how often a target was asked for.
func (s *Server) Count(target string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.counts[target]
}

// Total returns the count of all requests, robots.txt included.
func (s *Server) Total() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.hits)
}

// Status answers with a status and no body.
func Status(w http.ResponseWriter, status int) string {
	w.WriteHeader(status)
	return ""
}

// Redirect answers 302 with a Location exactly as given.
func Redirect(w http.ResponseWriter, location string) string {
	w.Header().Set("Location", location)
	return Status(w, http.StatusFound)
}

// Links returns a page that links to the targets.
func Links(targets ...string) string {
	return `<a href="` + strings.Join(targets, `">x</a><a href="`) + `">x</a>`
}

// Await waits until a condition holds.
func Await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !condition(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// Numbered returns prefix+"1" to prefix+count.
func Numbered(prefix string, count int) (targets []string) {
	for i := 1; i <= count; i++ {
		targets = append(targets, fmt.Sprint(prefix, i))
	}
	return targets
}

// Heading returns a page whose h1 is its own target.
func Heading(hit Hit) string { return "<h1>" + hit.Target + "</h1>" }
