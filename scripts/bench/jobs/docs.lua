site { start = args.start, delay = 0, concurrency = 32 }

function on.start(page)
  page:follow('a[href*=".html"]')
  emit { url = page.url, title = page:text("title"), functions = page:attrs("dl.function > dt", "id") }
end
