package browser

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"scrape/runtime/fetch/browser/devtools"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

// browserContext is a window, with those that it has opened, that shares no cookies or storage with any other. It
// serves one Tab after another, which saves starting a process for each page.
type browserContext struct {
	process *process
	id      cdp.BrowserContextID
	// userAgent and account are those of its Jobs.
	userAgent, account string
	// tab is nil between two loans.
	tab        atomic.Pointer[Tab]
	hasCrashed atomic.Bool
	// pages counts the loans, and lastURL is where the last one ended.
	pages   int
	lastURL string

	cookies cookieMirror
	storage storageMirror

	mu sync.Mutex
	// windows are in the order in which they were opened, and opened is told of each.
	windows []*window
	opened  chan struct{}
}

// deadProxy keeps a joined browser from the network. Nothing can listen on port 0.
const deadProxy = "socks5://127.0.0.1:0"

func newContext(ctx context.Context, p *process, userAgent string) (*browserContext, error) {
	params := target.CreateBrowserContextParams{DisposeOnDetach: new(true)}
	if p.isJoined {
		params.ProxyServer, params.ProxyBypassList = deadProxy, "<-loopback>"
	}
	created, err := devtools.Call(ctx, p.conn.Browser, target.CreateBrowserContext, params)
	if err != nil {
		return nil, err
	}
	c := &browserContext{process: p, id: created.BrowserContextID, userAgent: userAgent, opened: make(chan struct{}, 1)}
	p.mu.Lock()
	p.contexts[c.id] = c
	p.mu.Unlock()
	if err := c.openWindow(ctx); err != nil {
		c.dispose()
		return nil, err
	}
	return c, nil
}

func (c *browserContext) openWindow(ctx context.Context) error {
	conn := c.process.conn
	if _, err := devtools.Call(ctx, conn.Browser, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "deny", BrowserContextID: c.id}); err != nil {
		return err
	}
	if _, err := devtools.Call(ctx, conn.Browser, target.CreateTarget, target.CreateTargetParams{URL: "about:blank", BrowserContextID: c.id}); err != nil {
		return err
	}
	select {
	case <-c.opened:
		return c.awaitSetUp(ctx)
	case <-conn.Done():
		return devtools.ErrClosed
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// awaitSetUp returns once the first window has taken its commands. In a browser that isolates sites, a page crashes if
// it is loaded before that.
func (c *browserContext) awaitSetUp(ctx context.Context) error {
	w, _ := c.front()
	if w == nil {
		return devtools.ErrClosed
	}
	_, err := devtools.Call(ctx, w.session, runtime.RunIfWaitingForDebugger, cdp.Empty{})
	return err
}

func (c *browserContext) isAlive() bool { return c.process.isAlive() && !c.hasCrashed.Load() }

// dispose closes its windows, and drops all that they have stored.
func (c *browserContext) dispose() {
	p := c.process
	p.mu.Lock()
	delete(p.contexts, c.id)
	p.mu.Unlock()
	devtools.Send(p.conn.Browser, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: c.id})
}

// add takes a window that waits to be set up.
func (c *browserContext) add(session target.SessionID, id target.ID) *window {
	w := newWindow(c, session, id)
	c.mu.Lock()
	c.windows = append(c.windows, w)
	c.mu.Unlock()
	if t := c.tab.Load(); t != nil {
		t.traffic.expectLoad(w, afterAnnouncement)
	}
	go func() {
		w.setUp()
		select {
		case c.opened <- struct{}{}:
		default:
		}
	}()
	return w
}

// remove takes a window that has closed.
func (c *browserContext) remove(w *window) {
	c.mu.Lock()
	c.windows = slices.DeleteFunc(c.windows, func(open *window) bool { return open == w })
	c.mu.Unlock()
	if t := c.tab.Load(); t != nil {
		t.traffic.forgetWindow(w)
	}
}

// front returns the newest window, which is the one that actions go to, and the count of all. It is nil if the page
// has closed them all.
func (c *browserContext) front() (*window, int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.windows) == 0 {
		return nil, 0
	}
	return c.windows[len(c.windows)-1], len(c.windows)
}
