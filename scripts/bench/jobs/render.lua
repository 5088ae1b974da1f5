site { start = args.start, delay = 0, concurrency = 4 }

function on.start(page)
  page:follow("a", "product", { render = { wait_for = ".price" } })
end

function on.product(page)
  emit { name = page:text("h1"), price = page:text(".price"), tags = page:texts(".tag") }
end
