package crawl_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
	"scrape/runtime/testenv/sim"
)

func TestARedirectsRetryAfterIsKept(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		server := w.Serve(func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			if wait, isMoved := map[string]string{"/soon": "30", "/never": "9999"}[hit.Target]; isMoved {
				w.Header().Set("Retry-After", wait)
				return Redirect(w, "/ready")
			}
			return Heading(hit)
		})
		result := w.Run(`site { start = { "$1/soon", "$1/other", "$1/never" } }` + followAll)
		Equal(t, "requests", w.Times(server), "/soon@0s /other@1s /never@2s /ready@30s")
		Holds(t, result.Causes(), "1 × ", "beyond retry.max_wait")
	})
}

func TestFollowSendsABrowsersReferer(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		var other *Server
		handler := func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			switch hit.Target {
			case "/list?q=1":
				return Links("/own", other.URL+"/foreign", "/moved", "/shy", "/modest") + `<a href=/private rel="nofollow NoReferrer">`
			case "/moved":
				return Redirect(w, other.URL+"/arrived")
			case "/shy":
				return `<meta name=referrer content=no-referrer><a href=/from-shy></a><a href=/told referrerpolicy=unsafe-url>`
			case "/modest":
				w.Header().Set("Referrer-Policy", "origin")
				return Links("/from-modest")
			}
			return "<h1>" + hit.Target + "=" + hit.Header.Get("Referer") + "</h1>"
		}
		own := w.Serve(handler)
		other = w.Serve(handler)
		values := w.Run(`site { start = "$1/list?q=1#top", hosts = "*" }` + followAll).Values
		Equal(t, "referers", strings.Join(slices.Sorted(strings.FieldsSeq(strings.ReplaceAll(values, own.URL, "SITE"))), " "),
			"/arrived=SITE/ /foreign=SITE/ /from-modest=SITE/ /from-shy= /own=SITE/list?q=1 /private= /told=SITE/shy")
		requests := own.Total()
		w.Run(`site { start = "$1/own" }` + followAll)
		Equal(t, "requests for a page that was cached with a Referer", own.Total(), requests)
	})
}

func TestFeedsFollowTheirBaseAndCharset(t *testing.T) {
	sim.Test(t, func(t *testing.T, w *sim.World) {
		w.Serve(func(w http.ResponseWriter, _ *http.Request, hit Hit) string {
			if hit.Target != "/feeds/all" {
				return Heading(hit)
			}
			w.Header().Set("Content-Type", "application/atom+xml; charset=windows-1251")
			return `<feed xml:base="blog/"><entry xml:base="2020/"><link xml:base="05/" href="a"/></entry><entry><link href="` + "\xe4" + `"/></entry></feed>`
		})
		const want = "/feeds/blog/2020/05/a /feeds/blog/%D0%B4"
		Equal(t, "by sitemap", w.Run(`site { start = function() sitemap("$1/feeds/all") end }`+followAll).Values, want)
		Equal(t, "by follow", w.Run(`site { start = "$1/feeds/all" }`+strings.Replace(followAll, `"a"`, `"link"`, 1)).Values, want)
	})
}
