package demosite

import (
	"archive/zip"
	"compress/gzip"
	"fmt"
	"html"
	"net/http"
	"slices"
	"strings"
	"time"
)

// appPage has no content until its script has fetched some.
const appPage = `<noscript>This page needs JavaScript.</noscript>
<ul id="books"></ul>
<button id="more" hidden>More</button>
<script>
let next = "";
async function load() {
  const reply = await (await fetch("/api/books?cursor=" + next)).json();
  for (const book of reply.books) {
    books.append(Object.assign(document.createElement("li"), {className: "book", textContent: book.title}));
  }
  next = reply.next;
  more.hidden = !next;
}
more.onclick = load;
load();
</script>`

// addExtras adds a page that needs JavaScript, a search form, files, a stock that changes, a calendar and a mirror
// of the request.
func addExtras(mux *http.ServeMux) {
	books := catalogue()
	mux.HandleFunc("GET /app/{$}", func(w http.ResponseWriter, r *http.Request) { writePage(w, r, "App", appPage) })
	mux.HandleFunc("GET /search", func(w http.ResponseWriter, r *http.Request) {
		page := `<form><input name="q"> <select name="tag"><option value="">Any<option value="sea">The sea<option value="crime">Crime</select>
<button name="go" value="1">Search</button></form>`
		for _, b := range books {
			if tag := r.FormValue("tag"); r.FormValue("go") != "" && (tag == "" || slices.Contains(b.Tags, tag)) &&
				strings.Contains(strings.ToLower(b.Title), strings.ToLower(r.FormValue("q"))) {
				page += fmt.Sprintf("\n<a class=\"hit\" href=\"/books/%d\">%s</a>", b.ID, html.EscapeString(b.Title))
			}
		}
		writePage(w, r, "Search", page)
	})
	mux.HandleFunc("GET /covers/{$}", func(w http.ResponseWriter, r *http.Request) {
		writePage(w, r, "Covers", `<img src="1.svg" alt=""> <img src="2.svg" alt=""> <img src="3.svg" alt="">`)
	})
	mux.HandleFunc("GET /covers/{name}", func(w http.ResponseWriter, r *http.Request) {
		if id, ok := numberIn(w, r, strings.TrimSuffix(r.PathValue("name"), ".svg"), 1, len(books)); ok {
			cover := `<svg xmlns="http://www.w3.org/2000/svg" width="300" height="40"><text y="25">` + html.EscapeString(books[id-1].Title) + "</text></svg>\n"
			http.ServeContent(w, r, "cover.svg", published(id), strings.NewReader(cover))
		}
	})
	// Every ten seconds one book sells out, another comes in, and a third has fewer copies.
	mux.HandleFunc("GET /stock/{$}", func(w http.ResponseWriter, r *http.Request) {
		tick, rows := int(time.Now().Unix()/10), ""
		for i := range 6 {
			rows += fmt.Sprintf("<tr><td>%s<td>%d\n", html.EscapeString(books[(tick+i)%len(books)].Title), 1+8*min(i, 1))
		}
		writePage(w, r, "Stock", "<table><tr><th>Title<th>Copies\n"+rows+"</table>")
	})
	mux.HandleFunc("GET /events/all.zip", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/zip")
		_ = zip.NewWriter(w).Close() // the client has gone
	})
	mux.HandleFunc("GET /events/{month...}", func(w http.ResponseWriter, r *http.Request) {
		month, err := time.Parse("2006-01", r.PathValue("month"))
		if err != nil {
			month = time.Now()
		}
		next := time.Date(month.Year(), month.Month()+1, 1, 0, 0, 0, 0, time.UTC).Format("2006-01")
		writePage(w, r, "Events in "+month.Format("January 2006"),
			`<a href="/events/`+next+`?utm_source=calendar">Next month</a> <a href="/events/`+next+`">Next</a> <a href="/events/all.zip">Archive</a>`)
	})
	mux.HandleFunc("GET /whoami", func(w http.ResponseWriter, r *http.Request) {
		writePage(w, r, "You", `<p class="address">`+r.RemoteAddr+`</p><p class="agent">`+html.EscapeString(r.UserAgent())+"</p>")
	})
	addLists(mux)
}

func published(id int) time.Time { return time.Date(2026, 1, id, 0, 0, 0, 0, time.UTC) }

// addLists adds an index with a gzipped sitemap, and a feed.
func addLists(mux *http.ServeMux) {
	books := catalogue()
	mux.HandleFunc("GET /sitemap.xml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/xml")
		_, _ = fmt.Fprintf(w, `<sitemapindex><sitemap><loc>http://%s/sitemap-books.xml.gz</loc></sitemap></sitemapindex>`, Host)
	})
	mux.HandleFunc("GET /sitemap-books.xml.gz", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/gzip")
		list := fmt.Sprintf("<urlset>\n<url><loc>http://%s/books/</loc></url>\n", Host)
		for _, b := range books {
			list += fmt.Sprintf("<url><loc>http://%s/books/%d</loc><lastmod>%s</lastmod></url>\n", Host, b.ID, published(b.ID).Format(time.DateOnly))
		}
		packed := gzip.NewWriter(w)
		_, _ = fmt.Fprint(packed, list, "</urlset>\n")
		_ = packed.Close() // the client has gone
	})
	mux.HandleFunc("GET /feed.xml", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/rss+xml")
		feed := `<rss version="2.0"><channel><title>New books</title>`
		for _, b := range books[len(books)-3:] {
			feed += fmt.Sprintf("<item><link>http://%s/books/%d</link><pubDate>%s</pubDate></item>\n", Host, b.ID, published(b.ID).Format(time.RFC1123Z))
		}
		_, _ = fmt.Fprint(w, feed, "</channel></rss>\n")
	})
}
