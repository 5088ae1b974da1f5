package task

import (
	"scrape/runtime/engine/task/choice"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// Page is a response together with how the crawl came to it.
type Page struct {
	*fetch.Response
	Depth int
	// Data is the visit's, in the script's own encoding.
	Data []byte

	// reader is the task that was given the page. It is nil for the page of a hook.
	reader  *Task
	use     choice.Use
	reading *reading
}

// Touch notes that the script has looked at something of the page other than its body.
func (p *Page) Touch() {
	p.use.IsTouched = true
	if p.reader != nil {
		p.reader.hasRead, p.reader.readings.latest = true, p.reader.readings.of(p)
	}
}

// Read notes that the script has looked at the body. A request whose body it leaves alone was made for its effect.
func (p *Page) Read() {
	p.Touch()
	p.use.IsRead = true
}

// Keep notes that the script puts the page by, to read it after a later request.
func (p *Page) Keep() { p.use.IsRead = true }

func (p *Page) response() *fetch.Response {
	if p == nil {
		return nil
	}
	return p.Response
}

// give notes that the script gets a page.
func (t *Task) give(page *Page) *Page {
	page.reader = t
	t.factory.Own.NoteRead(page.Response)
	if t.batch != nil {
		t.batch.NoteCookies(page.CookieUse().InLinks)
	}
	return page
}

// Refused gives the script the response that a request has failed with.
func (t *Task) Refused(response *fetch.Response) *Page {
	return t.give(&Page{Response: response, Depth: t.depth()})
}

// NoteRead notes that the script has been given a response that is no Page, such as that of a failure.
func (t *Task) NoteRead() { t.hasRead = true }

// CountsOf returns what a response, which may be nil, adds to the run's figures about the cache.
func CountsOf(response *fetch.Response) store.Counts {
	if response == nil || !response.FromCache {
		return store.Counts{}
	}
	return store.Counts{Cached: 1, OldestCached: response.FetchedAt}
}
