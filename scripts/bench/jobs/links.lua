site {
  start = args.start, delay = 0, concurrency = 32,
  failed = function(request) -- spider-rs lists the missing pages too
    emit { url = request.url }
    return true
  end,
}

function on.start(page)
  page:follow("a")
  emit { url = page.url }
end
