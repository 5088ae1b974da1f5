package scripts

import (
	"fmt"
	"strconv"
)

const practiceStarter = `site { start = "http://demo.scrape.test/books/", delay = 0.1 } -- the default delay is 1 s

function on.start(page)
  page:follow("article h3 a", "book") -- each match goes to on.book
  page:follow("a.next") -- no name: this same handler
end

function on.book(page)
  emit {
    title = page:text("h1"),
    url = page.url,
  }
end
`

const ownStarter = `site { start = %s }

function on.start(page)
  emit {
    title = page:text("title"),
    url = page.url,
  }
  -- Find selectors with page:suggest("some text") in scrape shell, and then go on:
  -- page:follow("a.product", "product") -- each match goes to on.product
  -- page:follow("a.next") -- no name: this same handler
end

-- function on.product(page)
--   emit { name = page:text("h1"), price = page:text(".price") }
-- end
`

// Starter returns a short script that begins at a serialised URL, or with "" on the practice site.
func Starter(url string) []byte {
	if url == "" {
		return []byte(practiceStarter)
	}
	return fmt.Appendf(nil, ownStarter, strconv.Quote(url))
}
