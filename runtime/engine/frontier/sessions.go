package frontier

import (
	"slices"

	"scrape/runtime/engine/frontier/trap"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// sessionEvidence is what a task has seen that tells a session's id in a URL from a real one.
type sessionEvidence struct {
	// cookies are values that its pages had both in a cookie and in a link.
	cookies []string
	// inLinks holds the parameters that have one value on the links of document to different pages.
	document *dom.Document
	inLinks  map[trap.Parameter]bool
}

const mostSessionCookies = 16

// NoteCookies takes the values that a page of the task has both in a cookie and in a link.
func (b *Batch) NoteCookies(values []string) {
	known := b.sessions.cookies
	b.sessions.cookies = append(known[max(0, len(known)-mostSessionCookies):], values...)
}

// sessionsOf names the parameters of a link that there is reason to take for a session's.
func (b *Batch) sessionsOf(link *weburl.URL, anchor dom.Node) (names []string) {
	for _, p := range trap.MaybeSessions(link) {
		isPagesOwn := b.page != nil && slices.Contains(trap.MaybeSessions(b.page.Final), p)
		if slices.Contains(b.sessions.cookies, p.Value) || (isPagesOwn && slices.Contains(b.from.sessions, p.Name)) ||
			(!isPagesOwn && b.sessionsInLinks(anchor.Document())[p]) {
			names = append(names, p.Name)
		}
	}
	return names
}

// sessionsInLinks takes nil for the document of the task's page.
func (b *Batch) sessionsInLinks(document *dom.Document) map[trap.Parameter]bool {
	if document == nil && b.page != nil {
		document, _ = b.page.Document() // what does not parse has no links
	}
	if document == nil {
		return nil
	}
	if document != b.sessions.document {
		links, _ := dom.Compile("a[href]") // it is valid
		b.sessions.document, b.sessions.inLinks = document, trap.SessionsAmong(func(yield func(*weburl.URL) bool) {
			for anchor := range document.Root().Select(links) {
				if link, isLink := anchor.Link(); isLink && !yield(link) {
					return
				}
			}
		})
	}
	return b.sessions.inLinks
}
