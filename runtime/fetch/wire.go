package fetch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"scrape/runtime/fetch/lenient"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/fetch/retry"
	"scrape/runtime/web/weburl"
)

// hop is one request on the wire.
type hop struct {
	method string
	url    *weburl.URL
	// ownHeader is the request's, and header adds the site's to it, but not the jar's cookies.
	ownHeader, header http.Header
	body              []byte
	// referrer is the request's, as far as redirects have left it.
	referrer *weburl.URL
	// afterPublic is the request's PublicOnly, or says that a public host has redirected; publicOnly is what follows for this host.
	afterPublic, publicOnly bool
	// isConfined says that the Network is why.
	isConfined bool
	// pageOnly leaves any other body unread.
	pageOnly bool
	timeout  time.Duration
	maxBody  int64
	// download, if set, takes the body.
	download *download
}

// answer is one response from the wire.
type answer struct {
	status int
	header http.Header
	body   []byte
	public bool
	// sentCookies is the request's Cookie header.
	sentCookies string
	// truncated says that the body went on past the limit.
	truncated bool
	// streamed says that it went into a download's file.
	streamed bool
	latency  time.Duration
}

var errTimedOut = errors.New("timed out")

// exchange sends one request, through a proxy unless that is nil, and reads its answer.
func (f *Fetcher) exchange(parent context.Context, h *hop, through *url.URL, permit *polite.Permit) (*answer, error) {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	deadline := time.AfterFunc(h.timeout, func() { cancel(errTimedOut) })
	defer deadline.Stop()

	var connected, public, written, isBuffered atomic.Bool
	var sentAt atomic.Int64
	begun := time.Now()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) {
			// net/http silently repeats a request when a reused connection dies; the repeat must keep the delay.
			if written.Swap(false) && deadline.Stop() {
				_ = retry.Sleep(ctx, permit.Resend()) // the request meets the same end
				deadline.Reset(h.timeout)
			}
		},
		GotConn: func(info httptrace.GotConnInfo) {
			if permit.HasLapsed() {
				cancel(errLapsed)
				_ = info.Conn.Close()
			}
			connected.Store(true)
			public.Store(isPublicConn(info.Conn))
			conn, isHTTP1 := info.Conn.(*lenient.Conn)
			isBuffered.Store(isHTTP1)
			if isHTTP1 {
				conn.AfterNextWrite(permit.Sent)
			}
		},
		WroteHeaders: func() {
			written.Store(true)
			sentAt.Store(int64(time.Since(begun)))
			if !isBuffered.Load() {
				permit.Sent()
			}
		},
	})
	via := routeOf(h, through)
	transport := f.transports.get(via, h.url.Host)
	defer func() {
		if connected.Load() && errors.Is(context.Cause(ctx), errTimedOut) {
			f.transports.renew(via, h.url.Host, transport)
		}
	}()
	request := f.wireRequest(h)
	if via.forwards { // the proxy is sent the whole URL
		request.URL.Opaque = "//" + h.url.Host + h.url.Path
	}
	f.requests.Add(1)
	f.logRequest(ctx, h, request)
	response, err := transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		failure := wireFailure(ctx, h, err, connected.Load(), false)
		if failed := (*Error)(nil); through != nil && errors.As(failure, &failed) {
			// An HTTP proxy answers in its own words, until it has opened a tunnel.
			speaksItself := strings.HasPrefix(through.Scheme, "http") && (h.url.Scheme == "http" || !connected.Load())
			failed.byProxy = isProxysFault(err)
			if speaksItself && errors.Is(err, lenient.ErrNotHTTP) {
				failed.byProxy, failed.Cause = true, "it does not speak HTTP; check its scheme"
			}
		}
		return nil, failure
	}
	defer response.Body.Close()
	if err := f.jar.accept(h.url, response.Header); err != nil {
		return nil, err
	}
	got := &answer{status: response.StatusCode, header: response.Header, public: public.Load(), latency: max(1, time.Since(begun)-time.Duration(sentAt.Load()))}
	got.sentCookies = request.Header.Get("Cookie")
	if h.pageOnly && got.status/100 == 2 && !isHTML(got.header) {
		return nil, ErrMedia
	}
	if through != nil {
		got.public = !looksPrivate(h.url.Host)
	}
	if d := h.download; d != nil && d.streams(response) {
		d.keepArchivePacked(h.url, response.Header)
		// A download's time-out is for a silence, not for the whole.
		if err := d.receive(response, func() { deadline.Reset(h.timeout) }); err != nil {
			return nil, d.streamFailure(ctx, h, err)
		}
		got.streamed = true
		if got.status == http.StatusPartialContent {
			got.status = http.StatusOK
		}
		return got, nil
	}
	limit := h.maxBody
	if _, redirects := got.location(); redirects {
		limit = min(limit, redirectBodyLimit)
	}
	if got.body, err = readBody(ctx, response, limit); errors.Is(err, errTooLarge) {
		got.truncated = true
	} else if err != nil && (got.status < 300 || parent.Err() != nil) { // otherwise the status says more
		return nil, wireFailure(ctx, h, err, true, true)
	} else if err != nil {
		got.truncated = true
	}
	return got, nil
}

// redirectBodyLimit is how much of a redirect's body is read to keep its connection usable.
const redirectBodyLimit = 64 << 10

func (f *Fetcher) wireRequest(h *hop) *http.Request {
	header := h.header.Clone()
	if cookies := f.jar.header(h.url, strings.Join(header["Cookie"], "; ")); cookies != "" {
		header["Cookie"] = []string{cookies}
	}
	if h.referrer != nil && header["Referer"] == nil {
		header.Set("Referer", h.referrer.String())
	}
	if h.url.Userinfo != "" && header["Authorization"] == nil {
		user, password, _ := strings.Cut(h.url.Userinfo, ":")
		header.Set("Authorization", BasicAuth(weburl.Unescape(user), weburl.Unescape(password)))
	}
	request := &http.Request{Method: h.method, URL: wireURL(h.url), Header: header, Host: cmp.Or(header.Get("Host"), h.url.Host)}
	if len(h.body) > 0 {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(h.body)), nil }
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(h.body)), int64(len(h.body))
	}
	return request
}

// BasicAuth returns the Authorization header for a user and password.
func BasicAuth(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// wireURL makes net/http send path and query byte for byte.
func wireURL(u *weburl.URL) *url.URL {
	wire := &url.URL{Scheme: u.Scheme, Host: u.Host, RawQuery: strings.TrimPrefix(u.Query, "?"), ForceQuery: u.Query == "?"}
	if !strings.HasPrefix(u.Path, "//") {
		wire.Opaque = u.Path
		return wire
	}
	// An opaque path that begins with "//" would be read as a host.
	wire.Path, wire.RawPath = weburl.Unescape(u.Path), u.Path
	if wire.EscapedPath() != u.Path {
		wire.Opaque = "//" + u.Host + u.Path
	}
	return wire
}

// certificateFault tells a chain that stops short from one that ends at an unknown authority. A browser fetches the missing
// certificate by itself, so such a site seems to work.
func certificateFault(refusal *tls.CertificateVerificationError) string {
	_, isUnknown := errors.AsType[x509.UnknownAuthorityError](refusal.Err)
	if chain := refusal.UnverifiedCertificates; isUnknown && len(chain) == 1 && !bytes.Equal(chain[0].RawIssuer, chain[0].RawSubject) {
		fault := fmt.Sprintf("the server sends no intermediate certificate, and its issuer %q is unknown", chain[0].Issuer.CommonName)
		if urls := chain[0].IssuingCertificateURL; len(urls) > 0 {
			fault += "; tls.ca can name a copy of " + urls[0]
		}
		return fault
	}
	return strings.TrimPrefix(refusal.Err.Error(), "x509: ")
}

// wireFailure names what went wrong in a user's terms.
func wireFailure(ctx context.Context, h *hop, err error, connected, answered bool) error {
	if cause := context.Cause(ctx); errors.Is(cause, errTimedOut) {
		timeout := failure(Timeout, h.url, "timeout after %s", h.timeout)
		timeout.Retryable, timeout.unhealthy, timeout.Down = true, true, !connected
		return timeout
	} else if cause != nil {
		return cause
	}
	var certificate *tls.CertificateVerificationError
	var lookup *net.DNSError
	var system *os.SyscallError
	cause := "connection failed: " + err.Error()
	switch {
	case errors.Is(err, errPrivateAddress):
		return h.privateRefusal()
	case errors.Is(err, errTooManyCodings) || strings.Contains(err.Error(), "response headers exceeded"):
		return failure(Limit, h.url, "refused: %v", err)
	case errors.As(err, &certificate):
		return failure(Connection, h.url, "TLS certificate not accepted (%s; see the setting tls)", certificateFault(certificate))
	case errors.Is(err, errProxyRefuses):
		cause = errProxyRefuses.Error()
	case errors.As(err, &lookup):
		cause = "DNS look-up failed: " + lookup.Err
	case errors.As(err, &system):
		cause = system.Err.Error()
	case errors.Is(err, io.ErrUnexpectedEOF) && answered:
		cause = "body cut short"
	case answered:
		cause = "unreadable body: " + err.Error()
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		cause = "connection closed with no answer"
	}
	broken := failure(Connection, h.url, "%s", cause)
	broken.Retryable, broken.unhealthy, broken.Down = true, true, !answered
	return broken
}
