site { start = { "http://demo.scrape.test/books/1", "http://demo.scrape.test/gone" }, delay = 0, expect = { items = 2 } }

function on.start(page) emit { title = page:text("h1") } end
