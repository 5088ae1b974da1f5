-- A search form: fill it in and send it as a browser would.
site { delay = 0.1 }

local results = fetch("http://demo.scrape.test/search"):form():submit { q = args.q, tag = "The sea" }
for _, hit in ipairs(results:all(".hit")) do
  emit { title = hit:text(), url = hit:link() }
end
