package demosite

import (
	"encoding/json"
	"fmt"
	"html"
	"net/http"
	"strconv"
	"strings"
	"time"
)

type book struct {
	ID    int      `json:"id"`
	Title string   `json:"title"`
	Price float64  `json:"price"`
	Tags  []string `json:"tags"`
}

// shelf lists books in the public domain, each as "title|tags".
const shelf = `Frankenstein|gothic,science fiction
Pride and Prejudice|romance
Moby-Dick|adventure,sea
The Time Machine|science fiction
Dracula|gothic
Jane Eyre|gothic,romance
Treasure Island|adventure,sea
Middlemarch|
Les Misérables|history
Don Quixote|adventure,satire
Crime and Punishment|crime
The Odyssey|poetry,sea
Candide|satire
Wuthering Heights|gothic,romance
The War of the Worlds|science fiction
Great Expectations|
The Hound of the Baskervilles|crime
Gulliver's Travels|satire,sea
War and Peace|history
The Moonstone|crime
Leaves of Grass|poetry
Kidnapped|adventure,history
Emma|romance
Flatland|satire,science fiction`

const booksPerPage = 8

func catalogue() (books []book) {
	for line := range strings.SplitSeq(shelf, "\n") {
		title, tags, _ := strings.Cut(line, "|")
		id := len(books) + 1
		books = append(books, book{id, title, float64(499+id*7%12*100) / 100, strings.FieldsFunc(tags, func(r rune) bool { return r == ',' })})
	}
	return books
}

// numberIn reads a whole number within bounds, or answers 404. Empty text stands for the lower bound.
func numberIn(w http.ResponseWriter, r *http.Request, text string, low, high int) (int, bool) {
	if text == "" {
		return low, true
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < low || number > high {
		http.NotFound(w, r)
		return 0, false
	}
	return number, true
}

func linkedData(members string) string {
	return "\n" + `<script type="application/ld+json">{"@context": "https://schema.org", ` + members + "}</script>"
}

func addShop(mux *http.ServeMux) {
	books := catalogue()
	mux.HandleFunc("GET /books/{$}", func(w http.ResponseWriter, r *http.Request) {
		pages := len(books) / booksPerPage
		number, ok := numberIn(w, r, r.FormValue("page"), 1, pages)
		if !ok {
			return
		}
		var list strings.Builder
		var entries []string
		for _, b := range books[(number-1)*booksPerPage:][:booksPerPage] {
			entries = append(entries, fmt.Sprintf(`{"@type": "ListItem", "position": %d, "url": "http://%s/books/%[1]d"}`, b.ID, Host))
			fmt.Fprintf(&list, "<article><h3><a href=\"/books/%d\">%s</a></h3><p class=\"price\">£%.2f</p></article>\n",
				b.ID, html.EscapeString(b.Title), b.Price)
		}
		if number < pages {
			fmt.Fprintf(&list, `<a class="next" rel="next" href="?page=%d">Next</a>`, number+1)
		}
		writePage(w, r, "Books", list.String()+linkedData(`"@type": "ItemList", "itemListElement": [`+strings.Join(entries, ",\n")+"]"))
	})
	mux.HandleFunc("GET /books/{id}", func(w http.ResponseWriter, r *http.Request) {
		id, ok := numberIn(w, r, r.PathValue("id"), 1, len(books))
		if !ok {
			return
		}
		b, tags := books[id-1], ""
		for _, tag := range b.Tags {
			tags += `<li class="tag">` + tag + "</li>"
		}
		data := linkedData(fmt.Sprintf(`"@type": "Product", "name": %q,
"offers": {"@type": "Offer", "price": %.2f, "priceCurrency": "GBP", "availability": "https://schema.org/InStock"}`, b.Title, b.Price))
		writePage(w, r, b.Title, fmt.Sprintf("<p class=\"price\">£%.2f</p>\n<ul>%s</ul>", b.Price, tags)+data)
	})
	mux.HandleFunc("GET /books/{id}/reviews", func(w http.ResponseWriter, r *http.Request) {
		id, ok := numberIn(w, r, r.PathValue("id"), 1, len(books))
		if !ok {
			return
		}
		list := ""
		for i, text := range []string{"Hard to put down.", "Slow at first."}[:1+id%2] {
			list += fmt.Sprintf("<div class=\"review\" id=\"r%d-%d\"><b>%d</b><p>%s</p></div>\n", id, i+1, 5-i-id%3, text)
		}
		writePage(w, r, "Reviews of "+books[id-1].Title, list)
	})
	mux.HandleFunc("GET /books/wanted.csv", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/csv")
		_, _ = fmt.Fprint(w, "\ufeffWanted for the spring;\r\n;\r\nCode;Copies\r\n007;2\r\n099;1\r\n024;5\r\n") // the client has gone
	})
	mux.HandleFunc("GET /offers/{$}", func(w http.ResponseWriter, r *http.Request) {
		const offers = 4
		rows := ""
		for i, b := range books[:offers] {
			if i == int(time.Now().Unix()/10%offers) {
				b.Price--
			}
			rows += fmt.Sprintf("<tr><td>%s<td>£%.2f\n", html.EscapeString(b.Title), b.Price)
		}
		writePage(w, r, "Offers", "<table><tr><th>Title<th>Price\n"+rows+"</table>")
	})
	mux.HandleFunc("GET /api/books", func(w http.ResponseWriter, r *http.Request) {
		from, ok := numberIn(w, r, strings.TrimPrefix(r.FormValue("cursor"), "after-"), 0, len(books))
		if !ok {
			return
		}
		const perReply = 10
		reply := struct {
			Books []book  `json:"books"`
			Next  *string `json:"next"`
		}{Books: books[from:min(from+perReply, len(books))]}
		if from+perReply < len(books) {
			reply.Next = new(fmt.Sprint("after-", from+perReply))
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(reply) // the client has gone
	})
}
