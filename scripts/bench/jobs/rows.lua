site { start = args.start, delay = 0 }

function on.start(page)
  for _, row in ipairs(page:all("tr.row")) do
    emit { sku = row:text(".sku"), name = row:text("a"), price = row:text(".price") }
  end
end
