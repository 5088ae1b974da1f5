// Package fetch is the one way from a request to a response: cache, robots.txt, host gate, network, cache.
//
// It follows redirects itself, because net/http leaks custom headers to other hosts and rejects Locations that
// browsers take, and it keeps its own cookie jar, because net/http's drops JSON and non-ASCII values and cannot
// be saved.
package fetch

import (
	"cmp"
	"crypto/sha256"
	"net/http"
	"time"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/fetch/retry"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/weburl"
)

// Request is what to ask for and how. Zero options mean the site's settings.
type Request struct {
	Method string
	URL    *weburl.URL
	// Header holds the request's own headers and cookies, which are part of its identity.
	Header http.Header
	Body   []byte

	Timeout time.Duration
	MaxAge  *time.Duration
	NoCache bool
	// Charset overrides what the response declares.
	Charset charset.Charset
	// Retry replaces the site's policy.
	Retry *retry.Policy
	// Allow lists statuses of 400 and more that are responses, not failures.
	Allow []int
	// PublicOnly is set once a public page has been read: only the script's own hosts may then be private.
	PublicOnly bool

	// Render has a browser run the page.
	Render *browser.Steps
	// SaveTo, from SaveTarget, streams the body into a file.
	SaveTo string
	// KeyURL, if set, stands for URL in the key.
	KeyURL *weburl.URL
	// Referrer is the page that has led here, or nil. Like After, it is not part of Key, nor stored by Encode.
	Referrer *weburl.URL
	// After stands for the earlier requests that the answer depends on. It is not part of Key, nor stored by Encode.
	After cache.Key
}

// AutoAge is the MaxAge that goes by how often a page has been seen to change.
const AutoAge time.Duration = -1

// Get returns a plain request for url.
func Get(url *weburl.URL) *Request { return &Request{Method: http.MethodGet, URL: url} }

// Key identifies what is asked: method, URL, body, own headers, and what is done with the response.
func (r *Request) Key() cache.Key {
	identity := make(codec.Encoder, 0, 256)
	identity.Text(r.Method)
	identity.Text(cmp.Or(r.KeyURL, r.URL).Canonical())
	identity.Header(r.Header)
	identity.Bytes(r.Body)
	r.encodeTreatment(&identity)
	if len(r.URL.Fragment) > len("#") && r.usesBrowser() { // scripts can read it
		identity.Text(r.URL.Fragment)
	}
	sum := sha256.Sum256(identity)
	return cache.Key(sum[:len(cache.Key{})])
}

func (r *Request) usesBrowser() bool { return r.Render != nil || r.Method == BrowseMethod }

// Address returns the URL without a fragment, unless that is a route that the browser is to show.
func (r *Request) Address() *weburl.URL { return r.addressOf(r.URL) }

func (r *Request) addressOf(url *weburl.URL) *weburl.URL {
	if r.usesBrowser() && url.HasRoute() {
		return url
	}
	return url.WithoutFragment()
}

// At returns the same request for another URL.
func (r *Request) At(url *weburl.URL) *Request {
	moved := *r
	moved.URL, moved.KeyURL = url, nil
	return &moved
}

// Encode appends the request in its stored form.
func (r *Request) Encode(out *codec.Encoder) {
	out.Text(r.Method)
	out.Text(r.URL.String())
	out.Header(r.Header)
	out.Bytes(r.Body)
	out.Int(int64(r.Timeout))
	out.Bool(r.MaxAge != nil)
	if r.MaxAge != nil {
		out.Int(int64(*r.MaxAge))
	}
	out.Bool(r.NoCache)
	out.Text(string(r.Charset))
	out.Bool(r.Retry != nil)
	if r.Retry != nil {
		encodePolicy(out, r.Retry)
	}
	encodeStatuses(out, r.Allow)
	out.Bool(r.PublicOnly)
	r.encodeTreatment(out)
	out.Bool(r.KeyURL != nil)
	if r.KeyURL != nil {
		out.Text(r.KeyURL.String())
	}
}

func (r *Request) encodeTreatment(out *codec.Encoder) {
	out.Text(r.SaveTo)
	out.Bool(r.Render != nil)
	if r.Render != nil {
		out.Texts(r.Render.Click)
		out.Int(int64(r.Render.Scroll))
		out.Text(r.Render.WaitFor)
		out.Text(r.Render.Eval)
	}
}

// DecodeRequest reads what Encode wrote.
func DecodeRequest(in *codec.Decoder) *Request {
	r := &Request{
		Method: in.Text(), URL: weburl.FromSerialized(in.Text()), Header: in.Header(), Body: in.Bytes(),
		Timeout: time.Duration(in.Int()),
	}
	if in.Bool() {
		r.MaxAge = new(time.Duration(in.Int()))
	}
	r.NoCache, r.Charset = in.Bool(), charset.Charset(in.Text())
	if in.Bool() {
		r.Retry = decodePolicy(in)
	}
	r.Allow, r.PublicOnly, r.SaveTo = decodeStatuses(in), in.Bool(), in.Text()
	if in.Bool() {
		r.Render = &browser.Steps{Click: in.Texts(), Scroll: int(in.Int()), WaitFor: in.Text(), Eval: in.Text()}
	}
	if in.Bool() {
		r.KeyURL = weburl.FromSerialized(in.Text())
	}
	return r
}

func encodePolicy(out *codec.Encoder, p *retry.Policy) {
	out.Int(int64(p.Attempts))
	out.Int(int64(p.Backoff))
	out.Int(int64(p.MaxWait))
	out.Bool(p.Post)
	encodeStatuses(out, p.Statuses)
	out.Bool(p.Wait != nil)
	if p.Wait != nil {
		out.Int(int64(p.Wait.Min))
		out.Int(int64(p.Wait.Max))
	}
}

func decodePolicy(in *codec.Decoder) *retry.Policy {
	p := &retry.Policy{
		Attempts: int(in.Int()), Backoff: time.Duration(in.Int()), MaxWait: time.Duration(in.Int()),
		Post: in.Bool(), Statuses: decodeStatuses(in),
	}
	if in.Bool() {
		p.Wait = &retry.Span{Min: time.Duration(in.Int()), Max: time.Duration(in.Int())}
	}
	return p
}

func encodeStatuses(out *codec.Encoder, statuses []int) {
	out.Int(int64(len(statuses)))
	for _, status := range statuses {
		out.Int(int64(status))
	}
}

func decodeStatuses(in *codec.Decoder) (statuses []int) {
	for range in.Count() {
		statuses = append(statuses, int(in.Int()))
	}
	return statuses
}
