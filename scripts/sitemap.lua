-- Sitemaps: find them through robots.txt, and take the books changed since a date.
site {
  delay = 0.1,
  start = function()
    sitemap("http://demo.scrape.test/", "book", { pattern = [[/books/\d+$]], lastmod = "2026-01-20" })
  end,
}

function on.book(page) emit { title = page:text("h1"), price = page:text(".price") } end
