site { start = "http://demo.scrape.test/books/", delay = 0, key = "title", headers = { ["Accept-Language"] = "en" } }

function on.start(page)
  page:follow("article h3 a", "book")
  page:follow("a.next")
end

function on.book(page)
  log.debug("book", state.incr("books"))
  emit { title = page:text("h1"), price = page:text(".price") }
end
