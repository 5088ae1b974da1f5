-- Contact details from many differently built sites, with no selector for any of them.
-- Give a directory of your own with -a url=URL.
site { start = args.url or "http://demo.scrape.test/directory/", hosts = "*", max_depth = 3, max_pages_per_host = 10 }

function on.start(page)
  for _, link in ipairs(page:links("a[href^=http]")) do
    if url.parse(link).host ~= url.parse(page.url).host then visit(link, "business") end
  end
end

function on.business(page)
  local item = { url = page.url }
  for _, entity in ipairs(page:entities()) do
    local field = entity.type:lower()
    item[field] = item[field] or entity.text
  end
  if item.tel or item.street or item.email then emit(item) end

  for _, a in ipairs(page:all("a[href]")) do
    local link = a:link()
    local is_own = link and link:find("^http") and url.parse(link).host == url.parse(page.url).host
    if is_own and re.match(a:text() .. " " .. link, "(?i)contact|about|touch|find us|location") then visit(link, "business") end
  end
end
