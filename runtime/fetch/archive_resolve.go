package fetch

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"scrape/cache"
	"scrape/runtime/web/warc"
	"scrape/runtime/web/weburl"
)

// This file has the captures of an archive that stand for others: redirects and revisits.

func (im *Importer) noteRedirect(c capture) {
	key := c.request.Key()
	c.entry.Header, c.entry.Body, c.target = nil, nil, c.target.WithoutFragment()
	if other, isKnown := im.redirects[key]; !isKnown || !other.entry.FetchedAt.After(c.entry.FetchedAt) {
		im.redirects[key] = c
	}
}

// Finish stores the revisits and the redirects of all the archives.
func (im *Importer) Finish() error {
	for _, c := range im.revisits {
		if err := im.storeRevisit(c); err != nil {
			return err
		}
	}
	for _, c := range im.redirects {
		if err := im.storeRedirect(c); err != nil {
			return err
		}
	}
	return nil
}

func (im *Importer) lookUp(request *Request) *cache.Entry {
	return im.Fetcher.lookUp(request, im.Fetcher.keyOf(request))
}

// storeRevisit gives a capture the body of the earlier one that it repeats, if the cache still has that very one.
func (im *Importer) storeRevisit(c capture) error {
	source := c.source
	if source.url == "" || source.date.IsZero() {
		source = cmp.Or(im.originals[c.digest], source)
	}
	var repeated *cache.Entry
	if url, err := weburl.ParseHTTP(nil, cmp.Or(source.url, c.entry.URL)); err == nil {
		repeated = im.lookUp(c.request.At(url))
	}
	isThere := repeated != nil && !repeated.Halted && (source.date.IsZero() || repeated.FetchedAt.Unix() == source.date.Unix())
	switch own := im.lookUp(c.request); {
	case isThere && repeated.URL == c.entry.URL: // its date stays, for other revisits to find it by
	case own != nil && !own.FetchedAt.Before(c.entry.FetchedAt):
		im.Older++
	case !isThere:
		im.fault(c.file, &warc.Fault{Number: c.number, URL: c.entry.URL, Cause: "repeats a capture that is not in these archives, or that a later one has replaced"})
	default:
		header := repeated.Header
		maps.Copy(header, c.entry.Header)
		c.entry.Header, c.entry.Body = header, repeated.Body
		defer func() { c.entry.Body = nil }()
		return im.store(c, &im.Pages)
	}
	return nil
}

// storeRedirect follows one through the archives. If it leads out of them, a run can still tell where to.
func (im *Importer) storeRedirect(c capture) error {
	if page := im.lookUp(c.request); page != nil && len(page.Redirects) == 0 && !page.FetchedAt.Before(c.entry.FetchedAt) {
		im.Older++ // as when a site has set a cookie, and sent its visitor back
		return nil
	}
	entry := *c.entry
	entry.Halted = true
	for hop := c; len(entry.Redirects) <= im.Fetcher.MaxRedirects; {
		next := Get(hop.target)
		if status := hop.entry.Status; status == http.StatusTemporaryRedirect || status == http.StatusPermanentRedirect {
			next = hop.request.At(hop.target)
		}
		entry.Redirects = append(entry.Redirects, hop.target.String())
		page := im.lookUp(next)
		further, redirects := im.redirects[next.Key()]
		if redirects && (page == nil || len(page.Redirects) > 0 || page.FetchedAt.Before(further.entry.FetchedAt)) {
			hop = further
			continue
		} else if page != nil {
			entry.Redirects = slices.Concat(entry.Redirects, page.Redirects)
			entry.Halted, entry.Public, entry.Status, entry.Header, entry.Body = page.Halted, page.Public, page.Status, page.Header, page.Body
		}
		break
	}
	c.entry = &entry
	return im.store(c, &im.Redirects)
}
