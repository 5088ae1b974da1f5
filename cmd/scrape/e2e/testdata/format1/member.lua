site {
  start = "http://demo.scrape.test/members/", delay = 0,
  login = function()
    local form = fetch("http://demo.scrape.test/login"):form("#login")
    local page = form:submit { user = "reader", password = os.getenv("DEMO_PASSWORD") or "practice" }
    if page:find(".error") then error(page:text(".error")) end
  end,
  logged_out = function(page) return page:find("#login") end,
}

function on.start(page) page:follow("a.loan", "loan") end

function on.loan(page) emit { title = page:text("h1"), due = page:text(".due") } end
