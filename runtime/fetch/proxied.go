package fetch

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"scrape/runtime/fetch/polite"
	"scrape/runtime/fetch/proxy"
	"scrape/runtime/fetch/retry"
	"scrape/runtime/web/weburl"
)

var errProxyRefuses = errors.New("it refuses the credentials")

// refusesCredentials tells a proxy's refusal from a site's. Tinyproxy answers a wrong password with 401, not 407.
func refusesCredentials(status int, header http.Header) bool {
	return status == http.StatusProxyAuthRequired || (status == http.StatusUnauthorized && strings.HasPrefix(header.Get("Server"), "tinyproxy"))
}

// looksPrivate judges a host by its name alone, since a proxy does the resolving.
func looksPrivate(host string) bool {
	name, _ := weburl.SplitHost(host)
	if address, err := netip.ParseAddr(strings.Trim(name, "[]")); err == nil {
		return isPrivate(address)
	}
	name = strings.TrimSuffix(name, ".")
	ending := name[strings.LastIndexByte(name, '.')+1:]
	return ending == name || ending == "localhost" || ending == "local" || ending == "internal"
}

// isProxysFault reports whether a transport's error arose before the proxy had turned to the site.
func isProxysFault(err error) bool {
	var failed *net.OpError
	if !errors.As(err, &failed) {
		return errors.Is(err, errProxyRefuses)
	}
	// A SOCKS server's own report that the site is unreachable begins "unknown error".
	return failed.Op == "proxyconnect" || (strings.HasPrefix(failed.Op, "socks") && !strings.Contains(failed.Err.Error(), "unknown error"))
}

// blame is whom an exchange through a proxy speaks against.
type blame int

const (
	nobody blame = iota
	theProxy
	// either needs a second proxy to tell.
	either
)

func blameFor(got *answer, err error) (blame, string) {
	var failed *Error
	switch isFailure := errors.As(err, &failed); {
	case isFailure && failed.byProxy:
		return theProxy, failed.Cause
	case isFailure && failed.unhealthy:
		return either, failed.Cause
	case err != nil:
	case refusesCredentials(got.status, got.header):
		return theProxy, errProxyRefuses.Error()
	case got.status == http.StatusBadGateway || got.status == http.StatusGatewayTimeout:
		return either, statusText(got.status)
	}
	return nobody, ""
}

// exchangeByAnyRoute makes the exchange directly or through a proxy. What is a proxy's fault benches it and is
// repeated through another, so the site's breaker and the request's attempts never hear of it.
func (f *Fetcher) exchangeByAnyRoute(ctx context.Context, h *hop, permit *polite.Permit) (*answer, error) {
	for {
		through, wait, err := f.proxies.Pick(h.url.Scheme, h.url.Host)
		switch {
		case f.Network.isBuiltin(h.url.Host), through == nil && err == nil:
			return f.exchange(ctx, h, nil, permit)
		case err != nil:
			return nil, &Halt{err}
		case h.publicOnly && looksPrivate(h.url.Host):
			return nil, h.privateRefusal()
		}
		if err := retry.Sleep(ctx, wait); err != nil {
			return nil, err
		}
		begun := time.Now()
		got, err := f.exchange(ctx, h, through.URL, permit)
		switch blamed, fault := blameFor(got, err); {
		case blamed == theProxy:
			f.bench(through, begun, fault)
			continue
		case blamed == either && f.Retry.MayRepeat(h.method, 0):
			if second := f.proxies.Another(through); second != nil {
				return f.secondOpinion(ctx, h, permit, second, func() { f.bench(through, begun, fault) }, got, err)
			}
		case err == nil:
			f.proxies.Worked(through)
		}
		return got, err
	}
}

// secondOpinion repeats a failed exchange through another proxy. If it works there, the first was at fault.
func (f *Fetcher) secondOpinion(
	ctx context.Context, h *hop, permit *polite.Permit, second *proxy.Proxy, benchFirst func(), first *answer, firstErr error,
) (*answer, error) {
	if err := retry.Sleep(ctx, permit.Resend()); err != nil {
		return nil, err
	}
	begun := time.Now()
	got, err := f.exchange(ctx, h, second.URL, permit)
	switch blamed, fault := blameFor(got, err); {
	case blamed == theProxy:
		f.bench(second, begun, fault)
		return first, firstErr
	case blamed == nobody && err == nil:
		f.proxies.Worked(second)
		benchFirst()
	}
	return got, err
}

func (f *Fetcher) bench(failed *proxy.Proxy, begun time.Time, fault string) {
	if f.proxies.Failed(failed, begun, fault) {
		f.Log.Warn("a proxy has failed, and is benched", "proxy", failed.Name(), "error", fault)
	}
}
