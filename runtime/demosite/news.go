package demosite

import (
	"fmt"
	"html"
	"net/http"
	"strings"
)

const storiesPerPage = 3

// addNews adds an archive whose stories stand among clutter, with numbered pages and no "next" link.
func addNews(mux *http.ServeMux) {
	books := catalogue()[:3*storiesPerPage]
	headline := func(b book) string { return "The reading circle takes up " + b.Title }
	mux.HandleFunc("GET /news/{$}", func(w http.ResponseWriter, r *http.Request) {
		pages := len(books) / storiesPerPage
		number, ok := numberIn(w, r, r.FormValue("page"), 1, pages)
		if !ok {
			return
		}
		var list strings.Builder
		for _, b := range books[(number-1)*storiesPerPage:][:storiesPerPage] {
			fmt.Fprintf(&list, `<div itemscope itemtype="https://schema.org/NewsArticle"><a itemprop="url" href="/news/%d">%s</a></div>`+"\n",
				b.ID, html.EscapeString(headline(b)))
		}
		list.WriteString("<p>")
		for other := 1; other <= pages; other++ {
			if other == number {
				fmt.Fprintf(&list, "<b>%d</b> ", other)
			} else {
				fmt.Fprintf(&list, `<a href="?page=%d">%[1]d</a> `, other)
			}
		}
		writePage(w, r, "News", list.String()+"</p>")
	})
	mux.HandleFunc("GET /news/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, ok := numberIn(w, r, r.PathValue("id"), 1, len(books))
		if !ok {
			return
		}
		writePage(w, r, headline(books[id-1]), fmt.Sprintf(`<div class="byline">By the news desk</div><div>%d March 2024</div>
<p>The circle has chosen <a href="/books/%[1]d">%s</a> for its next meeting, after a vote that took two evenings.</p>
<div class="ad">Bookends at half price, while stocks last. Order yours today!</div>
<p>Members may borrow a copy from the shop. Guests are welcome, and need not have finished the book.</p>
<section id="comments"><p>I voted for something shorter, as I do every time, and shall come for the cake.</p></section>`,
			id, html.EscapeString(books[id-1].Title)))
	})
}
