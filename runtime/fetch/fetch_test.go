package fetch

import (
	"bytes"
	"cmp"
	"compress/flate"
	"compress/gzip"
	"compress/zlib"
	"context"
	"crypto/x509"
	"errors"
	"io"
	"log"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
	"time"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/zstd"

	"scrape/cache"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/fetch/retry"
	"scrape/runtime/store/badger"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/weburl"
)

type client struct {
	*Fetcher
	t *testing.T
}

func newClient(t *testing.T, changes ...func(*Options)) client {
	responses, err := cache.Open(t.TempDir())
	Must(t, err)
	notes, err := badger.Open(t.TempDir())
	Must(t, err)
	t.Cleanup(func() { Must(t, errors.Join(responses.Close(), notes.Close())) })
	opts := Options{
		Config: Config{
			UserAgent: "scrape", Timeout: 10 * time.Second, Concurrency: 1, Retry: retry.Default(), Breaker: polite.BreakerPolicy{Failures: 99},
			MaxBody: 1 << 20, MaxRobots: 100, MaxRedirects: 20,
		},
		Identity: "first", IsOwn: func(*weburl.URL) bool { return false },
		Cache: responses, Meta: notes, Gates: &polite.Gates{}, Log: slog.New(slog.DiscardHandler),
	}
	for _, change := range changes {
		change(&opts)
	}
	return reopen(t, opts)
}

// reopen stands for a new process on the same stores.
func reopen(t *testing.T, opts Options) client {
	f, err := New(opts)
	Must(t, err)
	t.Cleanup(func() { Must(t, f.Close()) })
	return client{f, t}
}

// get returns the page's text, or "!" and the kind of failure.
func (c client) get(url string, changes ...func(*Request)) string {
	target, err := weburl.Parse(url)
	Must(c.t, err)
	request := Get(target)
	for _, change := range changes {
		change(request)
	}
	response, err := c.Attempt(c.t.Context(), &Call{Request: request, Waiting: c.t.Context()})
	if failed := (*Error)(nil); errors.As(err, &failed) {
		return "!" + string(failed.Kind)
	}
	Must(c.t, err)
	return response.Text()
}

func TestTargetsGoOutByteForByte(t *testing.T) {
	c, server := newClient(t), Serve(t, func(_ http.ResponseWriter, _ *http.Request, hit Hit) string { return hit.Target })
	for _, target := range []string{"/index.php?/a/=/o/", "/?a", "/?", "/a%2Fb", "/a%2fb|c", "//a//b", "/?q=100%&r=%zz", "/[a]?b[]=1"} {
		Equal(t, target, c.get(server.URL+target), target)
	}
	// net/http's server refuses this one.
	Equal(t, "a bare percent sign", c.get(rawServer(t, func(line string) string { return "\r\n" + line })+"/100%"), "GET /100% HTTP/1.1")
}

// rawServer answers each request with "200 OK" and what reply makes of its first line.
func rawServer(t *testing.T, reply func(requestLine string) string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			request := make([]byte, 4096)
			n, _ := conn.Read(request)
			line, _, _ := strings.Cut(string(request[:n]), "\r\n")
			_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\n"+reply(line))
			_ = conn.Close()
		}
	}()
	return "http://" + listener.Addr().String()
}

func TestSloppyHeaders(t *testing.T) {
	for _, header := range []string{"", "X-Name: caf\xe9\r\n", "Content-Encoding: utf-8\r\n", "Content-Encoding: gzip\r\n", "Bad Name: 1\r\n"} {
		Equal(t, header, newClient(t).get(rawServer(t, func(string) string { return header + "\r\n<h1>é</h1>" })), "<h1>é</h1>")
	}
}

func TestRedirects(t *testing.T) {
	describe := func(r *http.Request, hit Hit) string {
		return strings.Join([]string{hit.Method, hit.Target, hit.Body, r.Header.Get("Cookie"), r.Header.Get("X-Key"), r.Header.Get("Authorization")}, "|")
	}
	other := Serve(t, func(_ http.ResponseWriter, r *http.Request, hit Hit) string { return describe(r, hit) })
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		switch query := r.URL.Query(); {
		case query.Has("to"):
			w.Header().Set("Location", query.Get("to"))
			return Status(w, cmp.Or(map[string]int{"307": 307}[query.Get("status")], 302))
		case query.Has("page"):
			w.Header().Set("Content-Type", "text/html")
			return query.Get("page")
		case hit.Target == "/loop":
			return Redirect(w, "/loop")
		}
		return describe(r, hit)
	})
	c := newClient(t)
	to := func(location string) string { return server.URL + "/d/?to=" + weburl.Escape(location) }
	post := func(r *Request) { r.Method, r.Body = http.MethodPost, []byte("b") }
	secrets := func(r *Request) { r.Header = http.Header{"X-Key": {"k"}, "Authorization": {"a"}, "Cookie": {"c=1"}} }
	Equal(t, "raw bytes, a space and a tab", c.get(to("caf\xe9 é\tx")), "GET|/d/caf%E9%20%C3%A9x||||")
	Equal(t, "POST after 302", c.get(to("/a"), post), "GET|/a||||")
	Equal(t, "POST after 307", c.get(to("/a")+"&status=307", post), "POST|/a|b|||")
	Equal(t, "secrets within an origin", c.get(to("/a"), secrets), "GET|/a||c=1|k|a")
	Equal(t, "secrets to another", c.get(to(other.URL), secrets), "GET|/||||")
	Equal(t, "credentials in the URL", c.get(strings.Replace(to(other.URL), "//", "//u:p@", 1)), "GET|/||||")
	Equal(t, "another scheme", c.get(to("file:///etc/passwd")), "!limit")
	Equal(t, "a loop", c.get(server.URL+"/loop"), "!limit")
	Equal(t, "requests in the loop", server.Count("/loop"), 21)
	for page, followed := range map[string]bool{
		`<meta http-equiv=refresh content="0; url=t.html">`: true, `<META CONTENT="1.5,URL = 't.html'" HTTP-EQUIV = "Refresh">`: true,
		`<meta http-equiv=refresh content="300; url=t.html">`: false, `<meta http-equiv=refresh content=0>`: false,
		`<noscript><meta http-equiv=refresh content="0; url=t.html"></noscript>`: false, `<!--<meta http-equiv=refresh content="0;t.html">-->`: false,
		`<meta http-equiv=refresh content="0; url=javascript:go()">`: false,
	} {
		Equal(t, page, c.get(server.URL+"/d/?page="+weburl.Escape(page)), map[bool]string{true: "GET|/d/t.html||||", false: page}[followed])
	}
}

func TestCookies(t *testing.T) {
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, hit Hit) string {
		w.Header()["Set-Cookie"] = r.URL.Query()["set"]
		if r.URL.Path == "/login" {
			return Redirect(w, "/home")
		} else if hit.Target == "/self" && hit.Nth == 1 {
			w.Header().Set("Set-Cookie", "seen=1; Path=/self")
			return Redirect(w, "/self")
		}
		return r.Header.Get("Cookie")
	})
	c := newClient(t, func(o *Options) { o.NoCache = true })
	Equal(t, "a redirect to itself", c.get(server.URL+"/self"), "seen=1")
	c.get(server.URL + "/?set=sid=1")
	Equal(t, "replaced within a redirect", c.get(server.URL+"/login?set=sid=2"), "sid=2")
	for _, line := range []string{`u={"a":1, "é":2}`, "gone=1", "gone=; expires=Thu, 01-Jan-70 00:00:00 GMT", "far=1; Domain=example.com", "deep=1; Path=/a", "old=1; Max-Age=0"} {
		c.get(server.URL + "/?set=" + weburl.Escape(line))
	}
	Equal(t, "in a new process", reopen(t, c.Options).get(server.URL+"/ab"), `sid=2; u={"a":1, "é":2}`)
	for line, reaches := range map[string]bool{"a=1; Domain=.Example.co.uk": true, "a=1; Domain=co.uk": false, "a=1": false} {
		cookie, ok := ParseSetCookie(line, weburl.FromSerialized("http://www.example.co.uk/"), time.Now())
		Equal(t, line+" reaches a sibling", ok && cookie.reaches("shop.example.co.uk"), reaches)
	}
}

func compress(t testing.TB, coding string, content []byte) []byte {
	var out bytes.Buffer
	raw, _ := flate.NewWriter(&out, 1)
	packer, _ := zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1))
	writer := map[string]io.WriteCloser{
		"gzip": gzip.NewWriter(&out), "deflate": zlib.NewWriter(&out), "raw": raw, "br": brotli.NewWriter(&out), "zstd": packer,
	}[coding]
	_, err := writer.Write(content)
	Must(t, cmp.Or(err, writer.Close()))
	return out.Bytes()
}

func TestBodies(t *testing.T) {
	text := []byte(strings.Repeat("some text ", 1000))
	gzipped, deflated := compress(t, "gzip", text), compress(t, "deflate", text)
	for name, c := range map[string]struct {
		coding string
		body   []byte
		want   string
	}{
		"gzip": {"GZIP", gzipped, ""}, "deflate": {"deflate", compress(t, "deflate", text), ""}, "raw deflate": {"deflate", compress(t, "raw", text), ""},
		"br": {"br", compress(t, "br", text), ""}, "zstd": {"zstd", compress(t, "zstd", text), ""},
		"two codings": {"gzip, deflate", compress(t, "deflate", gzipped), ""}, "junk after gzip": {"gzip", append(bytes.Clone(gzipped), "\r\n"...), ""},
		"two members": {"gzip", append(compress(t, "gzip", text[:7]), compress(t, "gzip", text[7:])...), ""},
		"cut gzip":    {"gzip", gzipped[:len(gzipped)/2], "!connection"}, "cut br": {"br", compress(t, "br", text)[:20], "!connection"},
		"no trailer": {"gzip", gzipped[:len(gzipped)-8], ""}, "half a trailer": {"gzip", gzipped[:len(gzipped)-3], ""},
		"no trailer of deflate": {"deflate", deflated[:len(deflated)-4], ""}, "cut before the trailer": {"gzip", gzipped[:len(gzipped)-12], "!connection"},
		"a wrong checksum":            {"gzip", append(bytes.Clone(gzipped[:len(gzipped)-8]), "wrong"...), "!connection"},
		"a wrong checksum of deflate": {"deflate", append(bytes.Clone(deflated[:len(deflated)-4]), "oops"...), "!connection"},
		"cut zstd":                    {"zstd", compress(t, "zstd", text)[:20], "!connection"}, "bomb": {"zstd", compress(t, "zstd", make([]byte, 2<<20)), "!limit"},
	} {
		server := Serve(t, func(w http.ResponseWriter, _ *http.Request, _ Hit) string {
			w.Header().Set("Content-Encoding", c.coding)
			return string(c.body)
		})
		Equal(t, name, newClient(t).get(server.URL) == cmp.Or(c.want, string(text)), true)
	}
}

func TestTrickleTimesOut(t *testing.T) {
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, _ Hit) string {
		for i := 0; i < 1000 && r.Context().Err() == nil; i++ {
			_, _ = w.Write([]byte("x"))
			w.(http.Flusher).Flush()
			time.Sleep(10 * time.Millisecond)
		}
		return ""
	})
	Equal(t, "outcome", newClient(t).get(server.URL, func(r *Request) { r.Timeout = 100 * time.Millisecond }), "!timeout")
}

func TestRobotsBeyondItsLimitIsIgnored(t *testing.T) {
	server := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return "page" }).
		SetRobots("User-agent: *\nDisallow: /a\n" + strings.Repeat("#", 61) + "\nDisallow: /cut-in-the-middle\n")
	c := newClient(t, func(o *Options) { o.Robots = true })
	Equal(t, "outcomes", c.get(server.URL+"/a")+c.get(server.URL+"/cut-in-the-middle"), "!robotspage")
}

func TestTLSAndHTTP2(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto+r.RequestURI) }))
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	authorities := x509.NewCertPool()
	authorities.AddCert(server.Certificate())
	Equal(t, "an unknown authority", newClient(t).get(server.URL), "!connection")
	Equal(t, "a custom one", newClient(t, func(o *Options) { o.RootCAs = authorities }).get(server.URL+"/a%2Fb|c"), "HTTP/2.0/a%2Fb|c")
	Equal(t, "no checks", newClient(t, func(o *Options) { o.SkipTLSVerify = true }).get(server.URL+"//a"), "HTTP/2.0//a")
}

// disguised is a loopback connection that claims another address.
type disguised struct {
	net.Conn
	address netip.AddrPort
}

func (d disguised) RemoteAddr() net.Addr { return net.TCPAddrFromAddrPort(d.address) }

// TestPublicPagesCannotLeadToPrivateAddresses sends no packet beyond loopback: every dial reaches the one server.
func TestPublicPagesCannotLeadToPrivateAddresses(t *testing.T) {
	server := Serve(t, func(w http.ResponseWriter, r *http.Request, _ Hit) string {
		if to := r.URL.Query().Get("to"); to != "" {
			return Redirect(w, to)
		}
		return "reached"
	})
	names := map[string][]netip.Addr{
		"public.test": {netip.MustParseAddr("203.0.113.1")}, "inner.test": {netip.MustParseAddr("10.0.0.1")},
		"mixed.test": {netip.MustParseAddr("192.168.0.1"), netip.MustParseAddr("203.0.113.2")},
	}
	dialled := make(chan netip.Addr, 100)
	c := newClient(t, func(o *Options) {
		o.Robots = true
		o.Network.Resolve = func(_ context.Context, host string) ([]netip.Addr, error) {
			return append([]netip.Addr{}, names[host]...), nil
		}
		o.Network.Dial = func(_ context.Context, address netip.AddrPort) (net.Conn, error) {
			dialled <- address.Addr()
			conn, err := net.Dial("tcp", server.Listener.Addr().String())
			return disguised{conn, address}, err
		}
	})
	linked := func(r *Request) { r.PublicOnly = true }
	for _, host := range []string{"inner.test", "127.0.0.1", "2130706433", "0.0.0.0", "169.254.0.1", "100.64.0.1", "[::1]", "[::ffff:10.0.0.1]", "[fd00::1]", "[64:ff9b::a00:1]"} {
		Equal(t, "a redirect to "+host, c.get("http://public.test/?to="+weburl.Escape("http://"+host+"/")), "!limit")
		Equal(t, "a link to "+host, c.get("http://"+host+"/", linked), "!limit")
	}
	Equal(t, "a host with both kinds", c.get("http://mixed.test/", linked), "reached")
	for len(dialled) > 0 {
		Equal(t, "a private address was dialled", isPrivate(<-dialled), false)
	}
	Equal(t, "the script's own request", c.get("http://inner.test/?to=http://127.0.0.1/"), "reached")
	Equal(t, "a link, with a connection at hand", c.get("http://inner.test/x", linked), "!limit")
	Equal(t, "a link to a cached page", c.get("http://inner.test/?to=http://127.0.0.1/", linked), "!limit")
}

func TestDefaultAgeCountsFromTheRunsEnd(t *testing.T) {
	now := time.Now()
	c := newClient(t, func(o *Options) { o.Started, o.AsOf = now, now })
	for run, ended := range []time.Duration{11 * time.Hour, 13 * time.Hour} {
		Must(t, c.Cache.ExtendRun(int64(run+1), now.Add(-ended)))
		Equal(t, "fresh "+ended.String()+" after", c.isFresh(&Request{}, cache.Stamp{FetchedAt: now.Add(-72 * time.Hour), Run: int64(run + 1)}), run == 0)
	}
}

func FuzzHeaders(f *testing.F) {
	f.Add("a=b; Domain=.example.com; Expires=Wed, 21-Oct-2099 07:28:00 GMT; Max-Age=5; Path=/")
	f.Add("0.5 ; URL = 'x'")
	f.Fuzz(func(t *testing.T, value string) {
		if cookie, ok := ParseSetCookie(value, weburl.FromSerialized("http://www.example.com/a/b"), time.Now()); ok {
			Equal(t, "the domain is the site's", strings.HasSuffix(cookie.Domain, "example.com"), true)
			Equal(t, "it could break a header", strings.ContainsAny(cookie.Name+cookie.Value, ";\r\n"), false)
		}
		seconds, _, _ := parseRefresh(value)
		pause := retryAfter(http.Header{"Retry-After": {value}})
		Equal(t, "within bounds", seconds >= 0 && pause <= longestPause, true)
	})
}

func TestPagesFromBeforeTheClockWasSetBackAreStale(t *testing.T) {
	now := time.Now()
	for name, change := range map[string]func(*Options){
		"by default":     func(*Options) {},
		"with --refresh": func(o *Options) { o.Refresh = true },
		"with a max_age": func(o *Options) { o.MaxAge = new(48 * time.Hour) },
		"with auto":      func(o *Options) { o.MaxAge = new(AutoAge) },
	} {
		c := newClient(t, func(o *Options) { o.Run, o.Started, o.AsOf = 2, now.Add(-time.Minute), now.Add(-time.Minute) }, change)
		Equal(t, "fresh "+name, c.isFresh(&Request{}, cache.Stamp{FetchedAt: now.Add(time.Hour), Run: 1}), false)
		Equal(t, "the run's own page "+name, c.isFresh(&Request{}, cache.Stamp{FetchedAt: now.Add(time.Hour), Run: 2}), true)
		Equal(t, "a page whose time has come meanwhile "+name, c.isFresh(&Request{}, cache.Stamp{FetchedAt: now, Since: now, Run: 1}), !c.Refresh)
		Must(t, c.Cache.ExtendRun(3, now.Add(time.Hour)))
		Equal(t, "an old page of a run that ended ahead "+name, c.isFresh(&Request{}, cache.Stamp{FetchedAt: now.Add(-72 * time.Hour), Since: now.Add(-73 * time.Hour), Run: 3}), false)
	}
}
