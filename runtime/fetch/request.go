// Package fetch is the one way from a request to a response: cache, robots.txt, host gate, network, cache.
//
// It follows redirects itself, because net/http leaks custom headers to other hosts and rejects Locations that
// browsers take, and it keeps its own cookie jar, because net/http's drops JSON and non-ASCII values and cannot
// be saved.
package fetch

import (
	"crypto/sha256"
	"net/http"
	"time"

	"scrape/cache"
	"scrape/cache/kv"
	"scrape/runtime/charset"
	"scrape/runtime/retry"
	"scrape/runtime/weburl"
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
	// PublicOnly is set for links from a public host, which must not lead to a private address.
	PublicOnly bool
}

// Get returns a plain request for url.
func Get(url *weburl.URL) *Request { return &Request{Method: http.MethodGet, URL: url} }

// Key identifies the request in the cache: method, URL, body and own headers.
func (r *Request) Key() cache.Key {
	identity := make(kv.Encoder, 0, 256)
	identity.Text(r.Method)
	identity.Text(r.URL.Canonical())
	identity.Header(r.Header)
	identity.Bytes(r.Body)
	sum := sha256.Sum256(identity)
	return cache.Key(sum[:len(cache.Key{})])
}

// At returns the same request for another URL.
func (r *Request) At(url *weburl.URL) *Request {
	moved := *r
	moved.URL = url
	return &moved
}

// Encode appends the request in its stored form.
func (r *Request) Encode(out *kv.Encoder) {
	out.Text(r.Method)
	out.Text(r.URL.String())
	out.Header(r.Header)
	out.Bytes(r.Body)
	out.Int(int64(r.Timeout))
	if out.Bool(r.MaxAge != nil); r.MaxAge != nil {
		out.Int(int64(*r.MaxAge))
	}
	out.Bool(r.NoCache)
	out.Text(string(r.Charset))
	if out.Bool(r.Retry != nil); r.Retry != nil {
		encodePolicy(out, r.Retry)
	}
	encodeStatuses(out, r.Allow)
	out.Bool(r.PublicOnly)
}

// DecodeRequest reads what Encode wrote.
func DecodeRequest(in *kv.Decoder) *Request {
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
	r.Allow, r.PublicOnly = decodeStatuses(in), in.Bool()
	return r
}

func encodePolicy(out *kv.Encoder, p *retry.Policy) {
	out.Int(int64(p.Attempts))
	out.Int(int64(p.Backoff))
	out.Int(int64(p.MaxWait))
	out.Bool(p.Post)
	encodeStatuses(out, p.Statuses)
	if out.Bool(p.Wait != nil); p.Wait != nil {
		out.Int(int64(p.Wait.Min))
		out.Int(int64(p.Wait.Max))
	}
}

func decodePolicy(in *kv.Decoder) *retry.Policy {
	p := &retry.Policy{
		Attempts: int(in.Int()), Backoff: time.Duration(in.Int()), MaxWait: time.Duration(in.Int()),
		Post: in.Bool(), Statuses: decodeStatuses(in),
	}
	if in.Bool() {
		p.Wait = &retry.Span{Min: time.Duration(in.Int()), Max: time.Duration(in.Int())}
	}
	return p
}

func encodeStatuses(out *kv.Encoder, statuses []int) {
	out.Int(int64(len(statuses)))
	for _, status := range statuses {
		out.Int(int64(status))
	}
}

func decodeStatuses(in *kv.Decoder) (statuses []int) {
	for range in.Count() {
		statuses = append(statuses, int(in.Int()))
	}
	return statuses
}
