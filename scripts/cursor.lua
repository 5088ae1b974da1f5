-- A JSON API with a cursor: each reply queues the next.
site { start = "http://demo.scrape.test/api/books", delay = 0.1 }

function on.start(page)
  local reply = page:json()
  for _, book in ipairs(reply.books) do
    emit(book)
  end
  if reply.next ~= json.null then
    visit("/api/books", "start", { query = { cursor = reply.next } })
  end
end
