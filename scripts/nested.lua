-- Nested retries: wait for a report to get ready, and ask for a new one if it never does.
site { delay = 0.1 }

local report = retry {
  attempts = 3,
  wait = 0.3,
  try = function()
    local link = fetch("http://demo.scrape.test/reports/"):link("a.report")
    return retry {
      attempts = 3,
      wait = 0.1,
      try = function() return fetch(link) end,
      accept = function(page) return page:find(".total") end,
    }
  end,
  catch = function(err, attempt) log.info("report", attempt, "never got ready:", err.kind) end,
}
emit { url = report.url, total = tonumber(report:text(".total")) }
