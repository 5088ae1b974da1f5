-- A second source when the first stays down. Try -a id=7.
site { delay = 0.1 }

local id = args.id or "1"
local page = retry {
  attempts = 3,
  wait = 0.2,
  try = function() return fetch("http://demo.scrape.test/scores/" .. id) end,
  otherwise = function() return fetch("http://demo.scrape.test/mirror/scores/" .. id) end,
}
emit { title = page:text("h1"), score = tonumber(page:text(".score")), source = page.url }
