package fetch

import (
	"context"
	"fmt"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"scrape/cache"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/weburl"
)

func TestSafeNames(t *testing.T) {
	for _, c := range []struct{ path, disposition, kind, want string }{
		{"/a/r%C3%A9sum%C3%A9.pdf", "", "", "résumé.pdf"}, {"/", "", "text/html; charset=utf-8", "a_test.html"},
		{"/..%2F..%2Fetc%2Fpasswd", "", "", "passwd"}, {"/x", `attachment; filename="..\\..\\.bashrc"`, "", "bashrc"},
		{"/x", `attachment; filename*=UTF-8''a%0Ab%3F.txt`, "", "a_b_.txt"}, {"/CON.txt", "", "", "_CON.txt"}, {"/-rf", "", "image/png", "rf.png"},
		{"/" + strings.Repeat("é", 200) + ".zip", "", "", strings.Repeat("é", 60) + ".zip"},
	} {
		Equal(t, c.path, nameOf(weburl.FromSerialized("http://a.test"+c.path), http.Header{"Content-Disposition": {c.disposition}, "Content-Type": {c.kind}}), c.want)
	}
}

const cookieFile = "\ufeff# Netscape HTTP Cookie File\r\n\r\n#HttpOnly_.a.test\tTRUE\t/\tTRUE\t1900000000\tsid\tx y\r\nb.test FALSE /p FALSE 0 empty\r\n"

func TestParseCookieFile(t *testing.T) {
	cookies, err := ParseCookieFile([]byte(cookieFile))
	Must(t, err)
	Equal(t, "cookies", fmt.Sprint(cookies), fmt.Sprint([]Cookie{
		{Name: "sid", Value: "x y", Domain: "a.test", Path: "/", Secure: true, HTTPOnly: true, Expires: time.Unix(1900000000, 0)},
		{Name: "empty", Domain: "b.test", Path: "/p", HostOnly: true},
	}))
	_, err = ParseCookieFile([]byte(cookieFile + "sid=secret"))
	Equal(t, "a bad line", fmt.Sprintf("%.22v", err), "line 5 is not a cookie")
	_, err = ParseCookieFile([]byte("# Netscape HTTP Cookie File\n"))
	Equal(t, "an empty export", fmt.Sprintf("%.18v", err), "it holds no cookie")
}

func FuzzParseCookieFile(f *testing.F) {
	f.Add(cookieFile)
	f.Fuzz(func(t *testing.T, content string) {
		cookies, _ := ParseCookieFile([]byte(content))
		for _, c := range cookies {
			Equal(t, "a line end in a cookie", strings.ContainsAny(c.Name+c.Value, "\r\n"), false)
		}
	})
}

func TestResolverIsBoundedAndRemembers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var running, asked atomic.Int64
		r := newResolver()
		lookUp := func(context.Context, string) ([]netip.Addr, error) {
			asked.Add(1)
			if running.Add(1) > lookUpsAtOnce {
				t.Error("too many look-ups at once")
			}
			time.Sleep(time.Second)
			running.Add(-1)
			return []netip.Addr{netip.IPv6Loopback()}, nil
		}
		for range 2 {
			var all sync.WaitGroup
			for i := range 10_000 {
				all.Go(func() { _, _ = r.resolve(t.Context(), fmt.Sprint(i), lookUp) })
			}
			all.Wait()
		}
		Equal(t, "look-ups", asked.Load(), 10_000)
	})
}

// A daily run over a year revisits a page about as often as it changes.
func TestAutoAgeFollowsChanges(t *testing.T) {
	for _, page := range []struct{ changesEvery, least, most int }{{1, 365, 365}, {30, 30, 80}, {1000, 10, 20}} {
		var stored *cache.Entry
		visits := 0
		for day := range 365 {
			now := time.Unix(0, 0).AddDate(50, 0, day)
			if stored == nil || now.Sub(stored.FetchedAt) >= autoAge(stored.Stamp) {
				entry := &cache.Entry{Stamp: cache.Stamp{FetchedAt: now}, Body: fmt.Append(nil, day/page.changesEvery)}
				noteChange(entry, stored)
				stored, visits = entry, visits+1
			}
		}
		if visits < page.least || visits > page.most {
			t.Errorf("a page that changes every %d days got %d visits", page.changesEvery, visits)
		}
	}
}
