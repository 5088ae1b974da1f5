-- A shop with no selector: products and prices from the data that it publishes for search engines.
site { start = "http://demo.scrape.test/books/", delay = 0.1 }

function on.start(page)
  for _, entry in ipairs(page:schema("ListItem")) do visit(entry.url, "product") end
  local more = page:next_page()
  if more then visit(more) end
end

function on.product(page)
  local product, offer = page:schema("Product")[1], page:schema("Offer")[1]
  emit { name = product.name, price = tonumber(offer.price), currency = offer.priceCurrency, stock = offer.availability }
end
