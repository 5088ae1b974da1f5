-- A news archive with no selector: each story's text, author and date.
site { start = "http://demo.scrape.test/news/", delay = 0.1 }

function on.start(page)
  for _, story in ipairs(page:schema("Article")) do visit(story.url, "story") end
  local more = page:next_page()
  if more then visit(more) end
end

function on.story(page)
  local story = page:article()
  if story then emit { title = story.title, author = story.author, date = story.date, text = story.text } end
end
