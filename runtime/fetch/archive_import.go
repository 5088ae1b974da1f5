package fetch

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"slices"
	"strings"
	"time"

	"scrape/cache"
	"scrape/runtime/fetch/lenient"
	"scrape/runtime/web/warc"
	"scrape/runtime/web/weburl"
)

// Importer puts the responses of web archives into the cache, as if the Fetcher had asked for them when they were
// captured. Of several captures of a URL, the cache's own among them, the latest counts.
type Importer struct {
	Fetcher *Fetcher
	// KeyURL returns the Request.KeyURL under which a crawl would queue a URL.
	KeyURL func(*weburl.URL) *weburl.URL
	// OnFault is told of each record that is lost, with its file's name.
	OnFault func(error)
	Imported

	// redirects and revisits are resolved later, since what they point to may come later. A revisit is listed under each
	// name that it gives its original.
	redirects map[cache.Key]capture
	revisits  map[original][]*capture
	// mapped counts towards mostMapped.
	mapped int
}

// Imported counts what has become of the captures.
type Imported struct {
	// Pages and Redirects are stored. Older are not, for a later capture, and nor are Errors, which a run never caches.
	Pages, Redirects, Older, Errors, Faults int
}

// original names a capture by its payload's digest, or else by its URL and its date in seconds.
type original struct {
	digest, url string
	date        int64
}

// capture is a request with its response.
type capture struct {
	request *Request
	entry   *cache.Entry
	// target is where a redirect leads, and source what a revisit repeats. That is done once it has its body.
	target *weburl.URL
	source original
	isDone bool
	file   string
	number int
}

// Read imports one archive. After the last, each is to be given to Reread while HasRevisits, and then Finish must follow.
func (im *Importer) Read(ctx context.Context, name string, file io.ReadSeeker) error {
	reader, err := warc.NewReader(file, im.limit()+lenient.MaxHead)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if im.redirects == nil {
		im.redirects, im.revisits = map[cache.Key]capture{}, map[original][]*capture{}
	}
	// Some archivers write a request before its response, and others after it.
	var request, response *warc.Record
	for ctx.Err() == nil {
		record, err := reader.Next()
		if fault, isFault := errors.AsType[*warc.Fault](err); isFault {
			im.fault(name, fault)
			continue
		}
		isRequest := err == nil && record.Type() == "request"
		if isRequest && response != nil && areAPair(record, response) && (request == nil || !areAPair(request, response)) {
			request, record = record, nil
		}
		if response != nil {
			if err := im.take(ctx, name, request, response); err != nil {
				return err
			}
			request, response = nil, nil
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", name, err)
		case isRequest:
			request = record
		default:
			response = record
		}
	}
	return context.Cause(ctx)
}

// limit bounds a body.
func (im *Importer) limit() int64 { return min(im.Fetcher.MaxBody, cache.MaxBody) }

func areAPair(request, response *warc.Record) bool {
	if ofRequest, ofResponse := request.Field("Concurrent-To"), response.Field("Concurrent-To"); ofRequest+ofResponse != "" {
		return ofRequest == response.Field("Record-ID") || ofResponse == request.Field("Record-ID")
	}
	return request.Field("Target-URI") == response.Field("Target-URI")
}

func (im *Importer) fault(file string, fault *warc.Fault) {
	im.Faults++
	im.OnFault(fmt.Errorf("%s: %w", file, fault))
}

// take imports a record that is no request. asked may be nil, or another's.
func (im *Importer) take(ctx context.Context, file string, asked, record *warc.Record) error {
	url, _ := weburl.ParseHTTP(nil, record.Field("Target-URI"))
	if url == nil || !slices.Contains([]string{"response", "resource", "revisit", "metadata"}, record.Type()) {
		return nil // it is about DNS or the archiver, or is derived from a page
	}
	c := capture{request: Get(url.WithoutFragment()), file: file, number: record.Number}
	if asked != nil && areAPair(asked, record) {
		readStoredRequest(asked.Block, c.request)
	}
	if !c.request.Repeats() {
		return nil
	}
	c.entry = &cache.Entry{Method: c.request.Method, URL: c.request.URL.String(), Public: !looksPrivate(url.Host)}
	c.entry.FetchedAt = cmp.Or(record.Time("Date"), time.Unix(1, 0))
	if address, err := netip.ParseAddr(record.Field("IP-Address")); err == nil {
		c.entry.Public = !isPrivate(address)
	}
	if err := im.fill(ctx, &c, record); err != nil {
		im.fault(file, &warc.Fault{Number: record.Number, URL: url.String(), Cause: err.Error()})
		return nil //nolint:nilerr // it is reported, and the other records are kept
	}
	switch {
	case c.target != nil:
		im.noteRedirect(c)
	case record.Type() == "metadata":
	case !isKept(c.entry.Status) || c.entry.Status == http.StatusPartialContent:
		im.Errors++
	case record.Type() == "revisit":
		im.noteRevisit(&c, record)
	default:
		return im.store(c, &im.Pages)
	}
	return nil
}

// readStoredRequest takes what tells a POST from a GET, and from another POST.
func readStoredRequest(message []byte, into *Request) {
	method, _, _ := bytes.Cut(message, []byte(" "))
	if len(method) == 0 || string(method) == http.MethodGet {
		return
	}
	into.Method = string(method)
	if stored, err := http.ReadRequest(bufio.NewReader(bytes.NewReader(message))); err == nil {
		into.Body, _ = io.ReadAll(stored.Body) // a cut one is found by no script
		if contentType := stored.Header["Content-Type"]; contentType != nil {
			into.Header = http.Header{"Content-Type": contentType}
		}
	}
}

// fill reads a record's response, and where that leads on to.
func (im *Importer) fill(ctx context.Context, c *capture, record *warc.Record) error {
	entry, limit := c.entry, im.limit()
	tooLarge := fmt.Errorf("is larger than %s (max_body)", sizeText(limit))
	switch {
	case record.Type() == "metadata":
		if target, found := strings.CutPrefix(string(record.Block), redirectField); found {
			entry.Status = http.StatusFound
			c.target, _ = weburl.ParseHTTP(nil, target)
		}
		return nil
	case record.IsTooLarge:
		return tooLarge
	case record.Type() == "resource":
		entry.Status, entry.Header, entry.Body = http.StatusOK, http.Header{"Content-Type": record.Header["Content-Type"], resourceHeader: {"resource"}}, record.Block
		return nil
	case record.Type() == "revisit" && len(record.Block) == 0:
		entry.Status = http.StatusOK
		return nil
	}
	response, err := lenient.ReadStored(record.Block)
	if err != nil {
		return fmt.Errorf("holds no HTTP response: %w", err)
	}
	defer response.Body.Close()
	got := &answer{status: response.StatusCode, header: response.Header}
	if record.Type() == "response" && isKept(got.status) {
		if got.body, err = readBody(ctx, response, limit); errors.Is(err, errTooLarge) {
			return tooLarge
		} else if err != nil {
			return fmt.Errorf("has a body that is cut short or damaged: %w", err)
		} else if failsPayloadDigest(record, got.body) {
			return errors.New("is damaged: it fails its checksum")
		}
	}
	entry.Status, entry.Header, entry.Body = got.status, got.header, got.body
	if got.status == http.StatusNotModified && record.Type() == "revisit" {
		entry.Status, entry.Header = http.StatusOK, nil
	}
	c.target, _ = redirectTarget(got, NewResponse(c.request, entry, false)) // one to nowhere counts as an error
	return nil
}

// failsPayloadDigest is for a response that has no digest of its whole block. Archivers differ on what the payload is: the
// body as it is stored, without its chunks, or decoded.
func failsPayloadDigest(record *warc.Record, decoded []byte) bool {
	digest := record.Field("Payload-Digest")
	_, stored, _ := bytes.Cut(record.Block, []byte("\r\n\r\n"))
	if record.Field("Block-Digest") != "" || !warc.Contradicts(digest, stored) || !warc.Contradicts(digest, decoded) {
		return false
	}
	unchunked, _ := io.ReadAll(httputil.NewChunkedReader(bytes.NewReader(stored))) // what is no chunks fails too
	return warc.Contradicts(digest, unchunked)
}

// resourceHeader marks an entry that is from a resource record. Those are often a screenshot or the like under a page's URL.
const resourceHeader = "Warc-Type"

// yields reports whether a capture is to give way to what the cache has: a later one, or for a resource any response.
func (im *Importer) yields(entry *cache.Entry, key cache.Key) bool {
	other, _, _ := im.Fetcher.Cache.Get(key) // a damaged one is replaced
	if other == nil {
		return false
	} else if isResource := entry.Header[resourceHeader] != nil; isResource != (other.Header[resourceHeader] != nil) {
		return isResource
	}
	return other.FetchedAt.After(entry.FetchedAt)
}

// store puts a capture under each key that a run may look for, unless it yields.
func (im *Importer) store(c capture, count *int) error {
	f, entry := im.Fetcher, c.entry
	key := f.keyOf(c.request)
	if im.yields(entry, key) {
		im.Older++
		return nil
	}
	*count++
	entry.Since = entry.FetchedAt
	entries := map[cache.Key]*cache.Entry{key: entry}
	queued := *c.request
	queued.KeyURL = im.KeyURL(queued.URL)
	if queued.KeyURL != nil && !im.yields(entry, f.keyOf(&queued)) {
		entries[f.keyOf(&queued)] = entry
	}
	if url := c.request.URL; url.Target() == "/robots.txt" && !entry.Halted {
		rules := &cache.Entry{Stamp: entry.Stamp, Method: RobotsMethod, URL: entry.URL, Status: entry.Status}
		if entry.Status/100 == 2 {
			rules.Body = entry.Body
		}
		entries[(&Request{Method: RobotsMethod, URL: url}).Key()] = rules
	}
	for key, entry := range entries {
		if err := f.Cache.Put(key, entry); err != nil {
			return err
		}
	}
	im.mapped += len(entry.Body)
	if local, isLocal := f.Cache.(*cache.Cache); isLocal && im.mapped > mostMapped {
		im.mapped = 0
		return local.Reopen()
	}
	return nil
}

// mostMapped is how many bytes of pages are stored before the cache gives back their memory.
const mostMapped = 64 << 20
