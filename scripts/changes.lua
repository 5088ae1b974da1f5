-- Only what is new: run it twice with --changed, ten seconds apart.
site { start = "http://demo.scrape.test/stock/", key = "title" }

function on.start(page)
  for _, row in ipairs(page:table("table")) do
    emit { title = row.Title, copies = tonumber(row.Copies) }
  end
end
