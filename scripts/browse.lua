-- An app that has to be driven: log in, type a search, load all its hits, and read each one's route.
local desk = "http://demo.scrape.test/desk/"

site {
  delay = 0.1, render = true,
  login = function()
    browse(desk, function(tab)
      tab:fill("#user", "reader")
      tab:fill("#password", "practice")
      tab:press("Enter")
    end)
  end,
  logged_out = function(page) return page:find("#password") end,
  start = function()
    browse(desk, function(tab)
      tab:fill("#q", "the")
      while tab:click("button.more") do end
      tab:page():follow(".book a", "book")
    end)
  end,
}

function on.book(page)
  emit { title = page:text("h2"), price = page:text(".price") }
end
