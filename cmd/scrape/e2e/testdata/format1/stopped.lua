site { start = "http://demo.scrape.test/books/", delay = 0, max_depth = 9 }

function on.start(page)
  page:follow("article h3 a", "book")
  page:follow("a.next")
end

function on.book(page) emit { title = page:text("h1"), nth = state.incr("books") } end
