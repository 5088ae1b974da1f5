-- An endless calendar: follow every link, and see in the summary what was cut off.
site { start = "http://demo.scrape.test/events/", delay = 0.02 }

function on.start(page)
  emit { month = page:text("h1") }
  page:follow("main a")
end
