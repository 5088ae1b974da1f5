site { start = "http://demo.scrape.test/books/1", delay = 0, schedule = "36500d", output = "served.csv" }

function on.start(page) emit { title = page:text("h1") } end
