-- A shop with pages: follow each book and the next page.
site { start = "http://demo.scrape.test/books/", delay = 0.1 } -- the default delay is 1 s

function on.start(page)
  page:follow("article h3 a", "book")
  page:follow("a.next") -- no name: this same handler
end

function on.book(page)
  emit { title = page:text("h1"), price = page:text(".price"), tags = page:texts(".tag") }
end
