package fetch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"scrape/runtime/polite"
	"scrape/runtime/weburl"
)

func newTransport(config *Config, network Network, publicOnly bool) *http.Transport {
	return &http.Transport{
		DialContext: func(ctx context.Context, _, hostPort string) (net.Conn, error) {
			return network.connect(ctx, hostPort, publicOnly)
		},
		TLSClientConfig:        &tls.Config{RootCAs: config.RootCAs, InsecureSkipVerify: config.SkipTLSVerify},
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           max(512, config.Concurrency),
		MaxIdleConnsPerHost:    max(2, config.Concurrency),
		IdleConnTimeout:        90 * time.Second,
		TLSHandshakeTimeout:    10 * time.Minute, // a request's own timeout comes first; this ends what it abandons
		MaxResponseHeaderBytes: 1 << 20,
		ReadBufferSize:         32 << 10,
	}
}

// hop is one request on the wire.
type hop struct {
	method     string
	url        *weburl.URL
	header     http.Header // without the jar's cookies
	body       []byte
	publicOnly bool
	timeout    time.Duration
	maxBody    int64
}

// answer is one response from the wire.
type answer struct {
	status int
	header http.Header
	body   []byte
	public bool
	// truncated says that the body went on past the limit.
	truncated bool
}

var errTimedOut = errors.New("timed out")

// exchange sends one request and reads its answer.
func (f *Fetcher) exchange(parent context.Context, h *hop, permit *polite.Permit) (*answer, error) {
	ctx, cancel := context.WithCancelCause(parent)
	defer cancel(nil)
	deadline := time.AfterFunc(h.timeout, func() { cancel(errTimedOut) })
	defer deadline.Stop()

	var connected, public, written atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) {
			// net/http silently repeats a request when a reused connection dies; the repeat must keep the delay.
			if written.Swap(false) && deadline.Stop() {
				select {
				case <-time.After(permit.Resend()):
				case <-ctx.Done():
				}
				deadline.Reset(h.timeout)
			}
		},
		GotConn: func(info httptrace.GotConnInfo) {
			connected.Store(true)
			public.Store(isPublicConn(info.Conn))
		},
		WroteHeaders: func() {
			written.Store(true)
			permit.Sent()
		},
	})
	transport := f.anywhere
	if h.publicOnly {
		transport = f.publicOnly
	}
	f.requests.Add(1)
	response, err := transport.RoundTrip(f.wireRequest(h).WithContext(ctx))
	if err != nil {
		return nil, wireFailure(ctx, h, err, connected.Load(), false)
	}
	defer response.Body.Close()
	if err := f.jar.accept(h.url, response.Header); err != nil {
		return nil, err
	}
	got := &answer{status: response.StatusCode, header: response.Header, public: public.Load()}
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
	if wire.Path, wire.RawPath = weburl.Unescape(u.Path), u.Path; wire.EscapedPath() != u.Path {
		wire.Opaque = "//" + u.Host + u.Path
	}
	return wire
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
		return failure(Limit, h.url, "refused: %v", errPrivateAddress)
	case errors.Is(err, errTooManyCodings) || strings.Contains(err.Error(), "response headers exceeded"):
		return failure(Limit, h.url, "refused: %v", err)
	case errors.As(err, &certificate):
		return failure(Connection, h.url, "TLS certificate not accepted (%s; see the setting tls)",
			strings.TrimPrefix(certificate.Err.Error(), "x509: "))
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
