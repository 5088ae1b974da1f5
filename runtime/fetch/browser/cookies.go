package browser

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"scrape/runtime/fetch/browser/devtools"
	"scrape/runtime/web/weburl"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/storage"
)

// cookieMirror is the copy of the Host's cookies that a context holds for its scripts to read. Requests take theirs
// from the Host, so a script's changes are pulled before each, and the Host's are pushed after it.
type cookieMirror struct {
	mu sync.Mutex
	// held are those that the browser had when it was last asked.
	held map[cookiePlace]Cookie
}

type cookiePlace struct {
	name, domain, path string
	hostOnly           bool
}

func (c Cookie) place() cookiePlace { return cookiePlace{c.Name, c.Domain, c.Path, c.HostOnly} }

// past is the expiry that removes a cookie.
var past = time.Unix(1, 0)

// pullCookies tells the Host what scripts have changed.
func (c *browserContext) pullCookies(ctx context.Context, host Host) error {
	c.cookies.mu.Lock()
	defer c.cookies.mu.Unlock()
	return c.readCookies(ctx, host, nil)
}

// readCookies is called under the lock. What has become of the cookies just pushed is not a script's doing.
func (c *browserContext) readCookies(ctx context.Context, host Host, pushed map[cookiePlace]Cookie) error {
	stored, err := devtools.Call(ctx, c.process.conn.Browser, storage.GetCookies, storage.GetCookiesParams{BrowserContextID: c.id})
	if err != nil {
		return err
	}
	before, now := c.cookies.held, map[cookiePlace]Cookie{}
	for _, each := range stored.Cookies {
		domain, withSubdomains := strings.CutPrefix(each.Domain, ".")
		cookie := Cookie{Name: each.Name, Value: each.Value, Domain: domain, Path: each.Path, HostOnly: !withSubdomains, Secure: each.Secure}
		if !each.Session {
			cookie.Expires = time.Unix(int64(each.Expires), 0)
		}
		now[cookie.place()] = cookie
	}
	c.cookies.held = now
	for place, cookie := range now {
		if _, isPushed := pushed[place]; !isPushed && cookie != before[place] {
			err = cmp.Or(err, host.SetCookie(cookie))
		}
	}
	for place, cookie := range before {
		_, isPushed := pushed[place]
		if _, stays := now[place]; !stays && !isPushed && (cookie.Expires.IsZero() || cookie.Expires.After(time.Now())) {
			cookie.Expires = past
			err = cmp.Or(err, host.SetCookie(cookie))
		}
	}
	return err
}

// pushCookies brings those of a URL's host up to date.
func (c *browserContext) pushCookies(ctx context.Context, host Host, url string) error {
	c.cookies.mu.Lock()
	defer c.cookies.mu.Unlock()
	wanted, err := host.Cookies(url)
	parsed, parseErr := weburl.ParseHTTP(nil, url)
	if err != nil || parseErr != nil {
		return err
	}
	name, _ := weburl.SplitHost(parsed.Host)
	changed := map[cookiePlace]Cookie{}
	for place, cookie := range c.cookies.held {
		if name == cookie.Domain || (!cookie.HostOnly && strings.HasSuffix(name, "."+cookie.Domain)) {
			cookie.Expires = past
			changed[place] = cookie
		}
	}
	for _, cookie := range wanted {
		changed[cookie.place()] = cookie
		if held, isHeld := c.cookies.held[cookie.place()]; isHeld && held.Value == cookie.Value {
			delete(changed, cookie.place())
		}
	}
	if len(changed) == 0 {
		return nil
	}
	ctx = context.WithoutCancel(ctx) // a push that is cut short would pass for a script's change
	for _, cookie := range changed {
		_, err := devtools.Call(ctx, c.process.conn.Browser, storage.SetCookies, storage.SetCookiesParams{
			BrowserContextID: c.id, Cookies: []*network.CookieParam{cookie.param(parsed)},
		})
		if _, isRefused := errors.AsType[*devtools.Refusal](err); err != nil && !isRefused { // one that it refuses is still sent
			return err
		}
	}
	return c.readCookies(ctx, host, changed)
}

func (c Cookie) param(from *weburl.URL) *network.CookieParam {
	param := &network.CookieParam{Name: c.Name, Value: c.Value, Path: c.Path, Secure: c.Secure, URL: "http://" + from.Host}
	if c.Secure {
		param.URL = "https://" + from.Host
	}
	if !c.HostOnly {
		param.Domain = "." + c.Domain
	}
	if !c.Expires.IsZero() {
		param.Expires = cdp.TimeSinceEpoch(c.Expires.Unix())
	}
	return param
}
