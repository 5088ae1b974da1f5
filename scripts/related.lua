-- Products with their reviews, as two datasets, and a third that finish works out.
site {
  start = "http://demo.scrape.test/books/",
  delay = 0.1,
  key = "url",
  datasets = { reviews = { key = "id", expect = { items = 1 } }, ratings = { key = "book" } },
  finish = function()
    local stars, count = {}, {}
    for review in items("reviews") do
      stars[review.book] = (stars[review.book] or 0) + review.stars
      count[review.book] = (count[review.book] or 0) + 1
    end
    for book in items() do
      if count[book.url] then emit({ book = book.url, title = book.title, stars = stars[book.url] / count[book.url] }, "ratings") end
    end
  end,
}

function on.start(page) page:follow("article h3 a", "book") end

function on.book(page)
  emit { url = page.url, title = page:text("h1") }
  visit(page.url .. "/reviews", "reviews", { data = page.url })
end

function on.reviews(page)
  for _, review in ipairs(page:all(".review")) do
    emit({ id = review:attr("id"), book = page.data, stars = tonumber(review:text("b")), text = review:text("p") }, "reviews")
  end
end
