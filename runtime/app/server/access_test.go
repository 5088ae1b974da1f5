package server

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"scrape/runtime/testenv"
)

// ask sends a request such as "GET localhost/api" through the guard. headers alternate names and values.
func ask(a Access, request, form string, headers ...string) *httptest.ResponseRecorder {
	method, url, _ := strings.Cut(request, " ")
	r, w := httptest.NewRequest(method, "http://"+url, strings.NewReader(form)), httptest.NewRecorder()
	r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	a.Guard(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r)
	return w
}

func TestWhoIsLetIn(t *testing.T) {
	open, guarded := Access{}, Access{Token: "sesame", Hosts: []string{"box.test"}, sessions: openSessions(t.TempDir(), "sesame")}
	for name, c := range map[string]struct{ got, want int }{
		"this machine":              {ask(open, "GET localhost/api", "").Code, 200},
		"another name":              {ask(open, "GET other.test/api", "").Code, 403},
		"another site's script":     {ask(open, "POST localhost/api", "", "Origin", "http://other.test").Code, 403},
		"another site's link":       {ask(open, "GET localhost/", "", "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document").Code, 200},
		"no token":                  {ask(guarded, "GET box.test/api", "").Code, 401},
		"a wrong token":             {ask(guarded, "GET box.test/api", "", "Authorization", "Bearer sesam").Code, 401},
		"the token":                 {ask(guarded, "GET box.test/api", "", "Authorization", "Bearer sesame").Code, 200},
		"a health check without it": {ask(guarded, "GET box.test/healthz", "").Code, 200},
	} {
		testenv.Equal(t, name, c.got, c.want)
	}
}

func TestSignInLastsThirtyDaysAndOneToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		restarted := func(token string) Access { return Access{Token: token, sessions: openSessions(dir, token)} }
		cookie, _, _ := strings.Cut(ask(restarted("sesame"), "POST localhost/", "token=sesame").Header().Get("Set-Cookie"), ";")
		status := func(token string) int { return ask(restarted(token), "GET localhost/api", "", "Cookie", cookie).Code }
		time.Sleep(29 * 24 * time.Hour)
		testenv.Equal(t, "after 29 days", status("sesame"), 200)
		testenv.Equal(t, "under a new token", status("other"), 401)
		time.Sleep(24 * time.Hour)
		testenv.Equal(t, "after 30 days", status("sesame"), 401)
	})
}
