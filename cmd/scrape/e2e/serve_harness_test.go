package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"scrape/runtime/app/server"
	. "scrape/runtime/testenv"
)

// service is a running scrape serve.
type service struct {
	*process
	url, token string
}

// serve starts a server on the project's folder, which ends with the test.
func (p *project) serve(args ...string) *service {
	p.t.Helper()
	s := &service{process: p.tool(append([]string{"serve", ".", "--listen", "127.0.0.1:0"}, args...)...).started()}
	p.t.Cleanup(func() {
		if s.ProcessState == nil {
			s.terminate()
		}
	})
	Await(p.t, "the server's address", func() bool {
		s.url = regexp.MustCompile(`at http://127\.0\.0\.1:\d+ `).FindString(s.stderr.String())
		return s.url != ""
	})
	s.url = strings.Fields(s.url)[1]
	for _, variable := range p.env {
		if token, isToken := strings.CutPrefix(variable, "SCRAPE_TOKEN"+"="); isToken {
			s.token = token
		}
	}
	return s
}

func (s *service) terminate() {
	Must(s.t, s.Process.Signal(syscall.SIGTERM))
	s.exits(143)
}

// send takes "METHOD /path BODY" and headers as "Name: value", and returns "STATUS BODY".
func (s *service) send(line string, headers ...string) string {
	s.t.Helper()
	parts := append(strings.SplitN(line, " ", 3), "")
	request, err := http.NewRequestWithContext(s.t.Context(), parts[0], s.url+parts[1], strings.NewReader(parts[2]))
	Must(s.t, err)
	request.Header.Set("Authorization", "Bearer "+s.token)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		request.Header.Set(name, value)
		if name == "Host" {
			request.Host = value
		}
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	Must(s.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	Must(s.t, err)
	return fmt.Sprint(response.StatusCode, " ", string(body))
}

// site returns the zero value for one that is not there.
func (s *service) site(name string) (found server.Description) {
	s.t.Helper()
	var sites []server.Description
	Must(s.t, json.Unmarshal([]byte(strings.TrimPrefix(s.send("GET /api/sites"), "200 ")), &sites))
	for _, site := range sites {
		if site.Name == name {
			found = site
		}
	}
	return found
}

// awaitRun returns a site's last run once that has at least a number.
func (s *service) awaitRun(name string, number int64) (run *server.Run) {
	s.t.Helper()
	Await(s.t, fmt.Sprint("run ", number, " of ", name), func() bool {
		run = s.site(name).LastRun
		return run != nil && run.Number >= number
	})
	return run
}

// command starts a run by the route run or retry, and returns its record.
func (s *service) command(name, route string) *server.Run {
	s.t.Helper()
	number := int64(1)
	if last := s.site(name).LastRun; last != nil {
		number += last.Number
	}
	Holds(s.t, s.send("POST /api/sites/"+name+"/"+route), "202 ")
	return s.awaitRun(name, number)
}

func (s *service) awaitState(name string, state server.State) {
	s.t.Helper()
	Await(s.t, fmt.Sprint(name, " to be ", state), func() bool { return s.site(name).State == state })
}

// catalogue serves "/" with links to so many pages.
func catalogue(t *testing.T, pages int) *Server {
	return Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string {
		if hit.Target == "/" {
			return Links(Numbered("/", pages)...)
		}
		return Heading(hit)
	})
}
