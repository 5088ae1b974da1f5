site { delay = 0 }

emit { hits = #fetch("http://demo.scrape.test/search"):form():submit { tag = "The sea" }:all(".hit") }
for id = 1, 23 do emit { title = fetch("http://demo.scrape.test/books/" .. id):text("h1") } end
