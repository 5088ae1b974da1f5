site { start = args.start, delay = 0, concurrency = 32 }

function on.start(page)
  page:follow("a", "article")
end

function on.article(page)
  emit {
    url = page.url, title = page:text("title") or "",
    summary = page:attr('meta[property="og:description"]', "content") or "",
    dates = page:attrs("time", "datetime"), scripts = page:attrs("script", "src"),
  }
end
