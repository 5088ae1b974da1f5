site { start = args.start, delay = 0, concurrency = 32 }

function on.start(page)
  page:follow("a.list")
  page:follow("a.product", "product")
end

function on.product(page)
  emit {
    title = page:text("h1"), price = page:text(".price"), sku = page:text("table.details .sku"),
    photo = page:attr("img.photo", "src"), tags = page:texts(".tags .tag"),
  }
end
