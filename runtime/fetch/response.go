package fetch

import (
	"scrape/cache"
	"scrape/runtime/charset"
	"scrape/runtime/dom"
	"scrape/runtime/weburl"
)

// Response is the end of a request's redirects. It is for use by one goroutine at a time.
type Response struct {
	*cache.Entry
	// Final is the address after redirects.
	Final     *weburl.URL
	FromCache bool

	charset  charset.Charset
	text     *string
	document *dom.Document
}

// NewResponse presents entry as the response to request.
func NewResponse(request *Request, entry *cache.Entry, fromCache bool) *Response {
	final := request.URL.WithoutFragment()
	if len(entry.Redirects) > 0 {
		final = weburl.FromSerialized(entry.FinalURL())
	}
	return &Response{Entry: entry, Final: final, FromCache: fromCache, charset: request.Charset}
}

// Text returns the body as UTF-8.
func (r *Response) Text() string {
	if r.text == nil {
		if r.charset == "" {
			r.charset = charset.Detect(r.Body, r.Header.Get("Content-Type"))
		}
		r.text = new(r.charset.Decode(r.Body))
	}
	return *r.text
}

// Document returns the body parsed, which happens on the first call.
func (r *Response) Document() (*dom.Document, error) {
	var err error
	if r.document == nil {
		text := r.Text()
		r.document, err = dom.ParseHTML(text, r.Final, r.charset)
	}
	return r.document, err
}
