-- Files: stream each image into a folder, under a safe name, once.
site { start = "http://demo.scrape.test/covers/", delay = 0.1 }

function on.start(page)
  for _, link in ipairs(page:links("img")) do
    local path, size = download(link, "covers/")
    emit { file = path, size = size }
  end
end
