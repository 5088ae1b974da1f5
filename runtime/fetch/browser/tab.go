package browser

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"scrape/runtime/fetch/browser/devtools"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
)

// Tab is one page's stay in the browser. It is for use by one goroutine at a time.
type Tab struct {
	Job
	browser *Browser
	epoch   int
	context *browserContext

	// life ends, with the reason, when the tab can do no more.
	life    context.Context
	abandon context.CancelCauseFunc
	// starting guards working, the calls of the Host that are under way, against Close.
	starting sync.Mutex
	working  sync.WaitGroup
	traffic  *traffic
	// idleSince is in Unix nanoseconds, and 0 during an action.
	idleSince atomic.Int64
	// isSound says that the last action has ended well, so that all that the page has stored is known.
	isSound bool
	// downloads gets what the browser would save, and is read by the action download.
	downloads chan download

	// seeded holds the origins whose storage has been brought up to date, as keys.
	seeded sync.Map
	// entered holds the paths of the frames that the script has used. Each action waits for those too.
	entered [][]string
	// clock is the present action's.
	clock *clock
}

func newTab(b *Browser, job Job) *Tab {
	t := &Tab{Job: job, browser: b, traffic: newTraffic(), downloads: make(chan download, 1)}
	t.life, t.abandon = context.WithCancelCause(context.Background())
	return t
}

// moveInto takes over a warm context, or with nil, a new one.
func (t *Tab) moveInto(ctx context.Context, warm *browserContext) error {
	if warm != nil && (warm.userAgent != t.UserAgent || warm.account != t.Account) {
		warm.dispose()
		warm = nil
	}
	if warm == nil {
		running, err := t.browser.process()
		if err != nil {
			return err
		}
		opening, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		if warm, err = newContext(opening, running, t.UserAgent); ctx.Err() != nil && err != nil {
			return context.Cause(ctx)
		} else if err != nil {
			return crash(err)
		}
	}
	t.context, warm.account = warm, t.Account
	warm.pages++
	warm.tab.Store(t)
	t.spawn(func() {
		select {
		case <-warm.process.conn.Done():
			t.abandon(ErrCrashed)
		case <-t.life.Done():
		}
	})
	return nil
}

func crash(cause error) error {
	return fmt.Errorf("%w (%.200v)", ErrCrashed, cause) //nolint:errorlint // the cause must not pass for the caller's own
}

// spawn runs work that Close is to wait for, unless the tab has ended.
func (t *Tab) spawn(work func()) bool {
	t.starting.Lock()
	defer t.starting.Unlock()
	if t.life.Err() != nil {
		return false
	}
	t.working.Go(work)
	return true
}

func (t *Tab) idleFor() time.Duration {
	if since := t.idleSince.Load(); since != 0 {
		return time.Since(time.Unix(0, since))
	}
	return 0
}

// IsUsable reports whether the tab, which may be nil, can take another action.
func (t *Tab) IsUsable() bool { return t != nil && t.life.Err() == nil && t.context.isAlive() }

var errClosed = errors.New("the tab is closed")

// Close stops the page, and frees the tab for the next.
func (t *Tab) Close() {
	c := t.context
	w, count := c.front()
	isClean := t.isSound && count == 1 && c.pages < pagesPerContext && t.life.Err() == nil
	if isClean {
		ctx, cancel := context.WithTimeout(t.life, time.Second)
		isClean = (&frame{window: w}).call(ctx, &c.lastURL, "halt") == nil && c.storage.flush(t.Host) == nil
		cancel()
	}
	t.starting.Lock()
	t.abandon(errClosed)
	t.starting.Unlock()
	c.tab.Store(nil)
	t.working.Wait()
	if !isClean {
		c.dispose()
		c = nil
	}
	t.browser.takeBack(t, c)
}

func (t *Tab) onEvent(w *window, method string, params []byte) {
	switch method {
	case network.RequestWillBeSent.Method:
		t.traffic.announce(w, devtools.Decode[announcement](params))
	case network.LoadingFinished.Method, network.LoadingFailed.Method:
		t.traffic.finish(devtools.Decode[struct{ RequestID string }](params).RequestID)
	case page.FrameRequestedNavigation.Method, page.FrameStartedLoading.Method, page.FrameStoppedLoading.Method, page.FrameNavigated.Method:
		t.traffic.noteNavigation(w, method, params)
	case runtime.BindingCalled.Method:
		t.context.storage.receive(devtools.Decode[struct{ Payload string }](params).Payload)
	case runtime.ExceptionThrown.Method:
		e := devtools.Decode[struct{ ExceptionDetails thrown }](params).ExceptionDetails
		t.note(ScriptError, fmt.Sprintf("%.500s (%.200s:%d)", e.message(), e.URL, e.LineNumber+1))
	case network.WebSocketCreated.Method:
		t.note(Stream, devtools.Decode[struct{ URL string }](params).URL)
	case downloadWillBegin:
		select {
		case t.downloads <- devtools.Decode[download](params):
		default:
		}
	}
}

func (t *Tab) note(kind NoteKind, text string) { t.spawn(func() { t.Host.Note(kind, text) }) }
