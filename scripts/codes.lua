-- A spreadsheet of product codes, joined to what the shop says. Give your own with -a list=FILE.
local shop = "http://demo.scrape.test/books/"

site {
  delay = 0.1,
  start = function()
    for row in rows(args.list or download(shop .. "wanted.csv")) do
      visit(shop .. url.encode(row.Code), "book", { data = row })
    end
  end,
  failed = function(request, err)
    if err.status ~= 404 then return false end
    emit { code = request.data.Code, copies = tonumber(request.data.Copies), found = false }
    return true
  end,
}

function on.book(page)
  local row = page.data
  emit { code = row.Code, copies = tonumber(row.Copies), found = true, title = page:text("h1"), price = parse.price(page:text(".price")).amount }
end
