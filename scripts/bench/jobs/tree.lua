site { start = args.start, delay = 0, concurrency = 32 }

function on.start(page)
  page:follow("a")
  emit { heading = page:text("h1") }
end
