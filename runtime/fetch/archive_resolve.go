package fetch

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"

	"scrape/cache"
	"scrape/runtime/fetch/lenient"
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

func (im *Importer) noteRevisit(c *capture, record *warc.Record) {
	c.source = original{digest: record.Field("Payload-Digest"), url: record.Field("Refers-To-Target-URI")}
	if date := record.Time("Refers-To-Date"); !date.IsZero() {
		c.source.date = date.Unix()
	}
	if strings.HasSuffix(record.Field("Profile"), "not-modified") { // any digest is that of its own empty body
		c.source.digest = ""
	}
	byDate := original{url: cmp.Or(c.source.url, record.Field("Target-URI")), date: c.source.date}
	im.revisits[byDate] = append(im.revisits[byDate], c)
	if byDigest := (original{digest: c.source.digest}); byDigest.digest != "" {
		im.revisits[byDigest] = append(im.revisits[byDigest], c)
	}
}

// HasRevisits reports whether any capture still lacks the body of another.
func (im *Importer) HasRevisits() bool { return len(im.revisits) > 0 }

// Reread gives the revisits the originals that an archive holds. The cache cannot, since it has only each URL's latest.
func (im *Importer) Reread(ctx context.Context, file io.ReadSeeker) error {
	reader, err := warc.NewReader(file, im.limit()+lenient.MaxHead)
	for err == nil && ctx.Err() == nil {
		var record *warc.Record
		record, err = reader.Next()
		if _, isFault := errors.AsType[*warc.Fault](err); isFault { // Read has reported it
			err = nil
		} else if err == nil && record.Type() == "response" {
			err = im.offerOriginal(ctx, record)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return cmp.Or(err, context.Cause(ctx))
}

func (im *Importer) offerOriginal(ctx context.Context, record *warc.Record) error {
	byDigest, byDate := original{digest: record.Field("Payload-Digest")}, original{url: record.Field("Target-URI"), date: record.Time("Date").Unix()}
	waiting := slices.DeleteFunc(slices.Concat(im.revisits[byDigest], im.revisits[byDate]), func(c *capture) bool { return c.isDone })
	if len(waiting) == 0 {
		return nil
	}
	source := capture{request: waiting[0].request, entry: &cache.Entry{}}
	if isSound := im.fill(ctx, &source, record) == nil; !isSound || !isKept(source.entry.Status) {
		return nil
	}
	delete(im.revisits, byDigest)
	for _, c := range waiting {
		if err := im.storeRevisit(c, source.entry); err != nil {
			return err
		}
	}
	return nil
}

func (im *Importer) storeRevisit(c *capture, source *cache.Entry) error {
	if c.isDone {
		return nil
	}
	entry, whole := *c.entry, *c
	entry.Header, entry.Body = source.Header.Clone(), source.Body
	maps.Copy(entry.Header, c.entry.Header)
	c.isDone, whole.entry = true, &entry
	return im.store(whole, &im.Pages)
}

// Finish stores the redirects of all the archives, and the revisits whose originals the cache has from before.
func (im *Importer) Finish() error {
	for _, waiting := range im.revisits {
		for _, c := range waiting {
			if err := im.finishRevisit(c); err != nil {
				return err
			}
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

// finishRevisit takes a cached page for the original only if its date or its digest says so, or the revisit gives neither.
func (im *Importer) finishRevisit(c *capture) error {
	if c.isDone {
		return nil
	}
	var cached *cache.Entry
	if url, err := weburl.ParseHTTP(nil, cmp.Or(c.source.url, c.entry.URL)); err == nil {
		cached = im.lookUp(c.request.At(url))
	}
	if source := c.source; cached != nil && len(cached.Redirects) == 0 && (cached.FetchedAt.Unix() == source.date ||
		(source.date == 0 && source.digest == "") || (warc.Contradicts(source.digest, nil) && !warc.Contradicts(source.digest, cached.Body))) {
		return im.storeRevisit(c, cached)
	}
	c.isDone = true
	if own := im.lookUp(c.request); own != nil && !own.FetchedAt.Before(c.entry.FetchedAt) {
		im.Older++
	} else {
		im.fault(c.file, &warc.Fault{Number: c.number, URL: c.entry.URL, Cause: "repeats a capture that is not in these files; import them together with the one that has it"})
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
