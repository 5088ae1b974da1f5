-- A page that needs JavaScript: render it in Chromium, and read the JSON that it fetched.
site {
  start = "http://demo.scrape.test/app/", delay = 0.1,
  render = { click = "#more:not([hidden])", wait_for = ".book:nth-child(20)" },
}

function on.start(page)
  emit { shown = #page:all(".book"), replies = #page.replies, first = page.replies[1].json.books[1].title }
end
