-- A daily price history with an alert, for scrape serve.
site {
  start = "http://demo.scrape.test/offers/",
  schedule = "0 7 * * *",
  key = "title", ignore = { "seen" }, changed = true,
  output = { to = "prices.db", mode = "append" },
  notify = os.getenv("WEBHOOK"),
}

function on.start(page)
  for _, row in ipairs(page:table("table")) do
    emit { title = row.Title, price = parse.price(row.Price).amount, seen = os.date("!%Y-%m-%d %H:%M:%S") }
  end
end
