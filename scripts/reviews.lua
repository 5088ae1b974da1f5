-- A review site that blocks for a while, with a page that says 200 OK.
site {
  start = "http://demo.scrape.test/reviews/",
  delay = 0.1,
  retry = { wait = { 0.2, 0.4 } }, -- on a real site, minutes: { "4m", "6m" }
  blocked = function(page) return page:find(".captcha") ~= nil end,
}

function on.start(page)
  for _, review in ipairs(page:all(".review")) do
    emit { book = review:text("h2"), stars = tonumber(review:text(".stars")) }
  end
  page:follow("a.next")
end
