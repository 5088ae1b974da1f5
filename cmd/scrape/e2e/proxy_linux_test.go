package e2e

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	. "scrape/runtime/testenv"
)

// refusingAddress is a port of this test's on which connections are closed at once.
func refusingAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// startListener runs a program on a free port, and returns its address.
func startListener(t *testing.T, program string, args func(port string) []string) string {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	Must(t, err)
	address := free.Addr().String()
	Must(t, free.Close())
	proxy := exec.Command(Tool(t, program), args(strings.TrimPrefix(address, "127.0.0.1:"))...)
	Must(t, proxy.Start())
	t.Cleanup(func() {
		_ = proxy.Process.Kill()
		_ = proxy.Wait()
	})
	Await(t, program, func() bool {
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
	return address
}

// realProxies starts tinyproxy and microsocks, which reach servers from 127.0.0.2 and 127.0.0.3.
func realProxies(t *testing.T) (web, socks string) {
	p := newProject(t, "")
	web = startListener(t, "tinyproxy", func(port string) []string {
		p.write("conf", "Port "+port+"\nListen 127.0.0.1\nBind 127.0.0.2\nBasicAuth me sesame\nTimeout 30\n")
		return []string{"-d", "-c", filepath.Join(p.dir, "conf")}
	})
	socks = startListener(t, "microsocks", func(port string) []string {
		return []string{"-i", "127.0.0.1", "-p", port, "-b", "127.0.0.3", "-u", "me", "-P", "se@same"}
	})
	return "http://me:sesame@" + web, "socks5://me:se%40same@" + socks
}

// sourceDigit answers with the last digit of the address that asks.
func sourceDigit(_ http.ResponseWriter, r *http.Request, hit Hit) string {
	return r.RemoteAddr[8:9] + hit.Target
}

const proxiedScript = `site { delay = 0, robots = false, cache = false, tls = { verify = false }, retry = false }
local seen = {}
for i = 1, 4 do seen[i] = fetch(args.url .. "/%2F|").body end
emit { h = table.concat(seen, " "):gsub("/%%2F|", "") .. "" }`

func TestRealProxies(t *testing.T) {
	web, socks := realProxies(t)
	plain := Serve(t, sourceDigit)
	secure := httptest.NewTLSServer(plain.Config.Handler)
	defer secure.Close()
	p := newProject(t, proxiedScript)
	through := func(code int, url, proxies string, args ...string) *process {
		return p.run(code, append(args, "--fresh", "-a", "url="+url, "--set", "proxies="+proxies)...)
	}
	wrong := strings.NewReplacer("sesame", "wrong-guess", "se%40same", "wrong-guess")
	for _, url := range []string{plain.URL, secure.URL} {
		through(0, url, web+","+socks).prints(item("2 3 2 3"))
		through(0, url, socks+","+web, "--set", "session=one").prints(item("3 3 3 3"))
		run := through(0, url, wrong.Replace(web)+","+wrong.Replace(socks)+",http://"+refusingAddress(t)+","+socks, "--set", "breaker.failures=1").
			prints(item("3 3 3 3")).says("retries  0")
		Equal(t, "benched in "+run.stderr.String(), strings.Count(run.stderr.String(), "is benched"), 3)
		run = through(3, url, wrong.Replace(web), "--set", "retry.backoff=0.01").says("no proxy works", "credentials")
		Equal(t, "the password in the log", strings.Contains(run.stderr.String(), "wrong-guess"), false)
		through(3, url, strings.Replace(socks, "socks5", "http", 1), "--set", "retry.backoff=0.01").says("no proxy works")
	}
	// A site that is down is no proxy's fault.
	run := through(1, "http://"+refusingAddress(t), socks+","+socks)
	Equal(t, "benched", strings.Contains(run.stderr.String(), "benched"), false)
}

func TestProxyOverTLSAndFromTheEnvironment(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(_ http.ResponseWriter, r *http.Request, _ Hit) string { return r.Host })
	var asked atomic.Int64
	forward := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		asked.Add(1)
		r.Out.URL.Host, r.Out.Host = strings.TrimPrefix(server.URL, "http://"), r.In.URL.Host
	}}
	plain, secure := httptest.NewServer(forward), httptest.NewTLSServer(forward)
	defer plain.Close()
	defer secure.Close()
	p := newProject(t, `site { delay = 0, cache = false, tls = { verify = false } } emit { h = fetch(args.url).body }`)
	p.run(0, "-a", "url=http://shop.test/", "--set", "proxies="+secure.URL).prints(item("shop.test"))
	for _, variable := range []string{"http_proxy", "ALL_PROXY"} {
		p.env = []string{"http_proxy=", "HTTP_PROXY=", "all_proxy=", "no_proxy=", "NO_PROXY=", variable + "=" + plain.URL}
		p.run(0, "-a", "url=http://shop.test/").prints(item("shop.test"))
	}
	p.run(0, "-a", "url=http://demo.scrape.test/robots.txt")
	Equal(t, "requests through the proxies", asked.Load(), 6)
	p.run(2, "--set", "proxies=ftp://me:sesame@host").says("proxy 1: the scheme ftp")
}
