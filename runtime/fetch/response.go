package fetch

import (
	"cmp"
	"path"
	"strings"

	"scrape/cache"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/document"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// Response is the end of a request's redirects. It is for use by one goroutine at a time, and its Body must never
// be changed: its text and its nodes share that memory.
type Response struct {
	*cache.Entry
	// Final is the address after redirects.
	Final     *weburl.URL
	FromCache bool
	// Request is what was asked for.
	Request *Request

	charset  charset.Charset
	text     *string
	document *dom.Document
	content  *document.File
}

// NewResponse presents entry as the response to request.
func NewResponse(request *Request, entry *cache.Entry, fromCache bool) *Response {
	final := request.Address()
	if len(entry.Redirects) > 0 {
		final = weburl.FromSerialized(entry.FinalURL())
	}
	response := &Response{Entry: entry, Final: final, FromCache: fromCache, Request: request, charset: request.Charset}
	if len(entry.Extra) > 0 { // a rendered page is the browser's text
		response.charset = charset.UTF8
	}
	return response
}

// Text returns the body as UTF-8.
func (r *Response) Text() string {
	if r.text == nil {
		r.text = new(r.encoding().DecodeShared(r.Body))
	}
	return *r.text
}

func (r *Response) encoding() charset.Charset {
	if r.charset == "" {
		r.charset = charset.Detect(r.Body, r.Header.Get("Content-Type"))
	}
	return r.charset
}

// mediaType returns the Content-Type in lower case, without its parameters.
func (r *Response) mediaType() string {
	mediaType, _, _ := strings.Cut(r.Header.Get("Content-Type"), ";")
	return strings.ToLower(strings.TrimSpace(mediaType))
}

// isXML goes by the Content-Type, and where that is not HTML, by an XML declaration. XHTML counts as HTML.
func (r *Response) isXML() bool {
	if strings.Contains(r.mediaType(), "html") {
		return false
	}
	head := strings.ToLower(strings.TrimSpace(r.Text()[:min(len(r.Text()), 1024)]))
	return !strings.Contains(head, "<html") && (strings.HasSuffix(r.mediaType(), "xml") || strings.HasPrefix(head, "<?xml"))
}

// Content returns the body as a file that may be a PDF or a table.
func (r *Response) Content() *document.File {
	if r.content == nil {
		name := cmp.Or(dispositionName(r.Header.Get("Content-Disposition")), path.Base(r.Final.Path))
		r.content = &document.File{Body: r.Body, Text: r.Text, MediaType: r.mediaType(), Name: name}
	}
	return r.content
}

// Document returns the body parsed, which happens on the first call. A PDF or a zip archive gives an empty page.
func (r *Response) Document() (_ *dom.Document, err error) {
	switch {
	case r.document != nil:
	case document.IsBinary(r.Body):
		r.document, err = dom.ParseHTML("", r.Final, charset.UTF8)
	case r.isXML():
		r.document, err = dom.ParseXML(r.Text(), r.Final)
	case r.mediaType() == "application/xhtml+xml":
		r.document, err = dom.ParseHTML(dom.HTMLOf(r.Text()), r.Final, r.charset)
	default:
		r.document, err = dom.ParseHTML(r.Text(), r.Final, r.charset)
	}
	return r.document, err
}

// Parsed returns the Document if that has been made, or else nil.
func (r *Response) Parsed() *dom.Document { return r.document }

// Recycle gives up the parsed body, whose nodes must not be used again.
func (r *Response) Recycle() {
	if r.document != nil {
		r.document.Recycle()
		r.document = nil
	}
	r.content = nil
}
