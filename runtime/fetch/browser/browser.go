// Package browser drives pages in the user's own Chromium. The browser has no network and keeps nothing: each request
// that it makes is answered by the caller's Host, which also holds its cookies and storage.
//
// A Browser lends Tabs, and a Tab carries out Actions. Each action ends once the page has settled, which two parts
// judge together: traffic follows the page's requests, and js/settle.js its timers and changes.
package browser

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"
)

// ErrCrashed says that the browser or the page's process has died. The next Tab starts it again.
var ErrCrashed = errors.New("the browser has crashed")

// StartError says that the browser cannot be started.
type StartError struct{ error }

// PageError says that a page has not done what an action needs.
type PageError struct {
	Message  string
	TimedOut bool
	// Screenshot is a PNG of the page at a time-out, or nil.
	Screenshot []byte
}

func (e *PageError) Error() string { return e.Message }

func pageError(format string, args ...any) *PageError {
	return &PageError{Message: fmt.Sprintf(format, args...)}
}

// Browser starts on first use, and serves one identity. It is safe for concurrent use, and must be closed.
type Browser struct {
	// Program is a name, a path, a WebSocket address, or "" to search. Profile is a folder that it has to itself.
	Program, Profile string

	find    sync.Once
	path    string
	missing error

	// starting is held while running is replaced.
	starting sync.Mutex
	running  *process

	mu sync.Mutex
	// lent are the tabs in use, and warm the contexts that wait for the next.
	lent []*Tab
	warm []*browserContext
	// epoch counts the calls of Forget.
	epoch int
	// queue holds a token while a caller is the next to get a tab, and returned wakes that caller.
	queue, returned chan struct{}
}

const (
	tabsAtOnce = 4
	// stuckAfter is how long all the tabs may be idle before one more is lent. Their holders may be waiting for it,
	// as for a login.
	stuckAfter = time.Second
	// pagesPerContext bounds what a page's process can accumulate.
	pagesPerContext = 200
)

// Tab returns one that shows nothing yet, and must be closed.
func (b *Browser) Tab(ctx context.Context, job Job) (*Tab, error) {
	if err := b.Find(); err != nil {
		return nil, &StartError{err}
	}
	t := newTab(b, job)
	warm, err := b.lend(ctx, t)
	if err != nil {
		return nil, err
	}
	if err := t.moveInto(ctx, warm); err != nil {
		b.takeBack(t, nil)
		return nil, err
	}
	return t, nil
}

// lend waits until a tab may be used, and returns a warm context for it, or nil.
func (b *Browser) lend(ctx context.Context, t *Tab) (*browserContext, error) {
	select {
	case b.queue <- struct{}{}:
		defer func() { <-b.queue }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	for !b.hasRoom() {
		select {
		case <-b.returned:
		case <-time.After(stuckAfter / 4):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	b.lent, t.epoch = append(b.lent, t), b.epoch
	for len(b.warm) > 0 {
		warm := b.warm[len(b.warm)-1]
		b.warm = b.warm[:len(b.warm)-1]
		if warm.isAlive() {
			return warm, nil
		}
		warm.dispose()
	}
	return nil, nil
}

func (b *Browser) hasRoom() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.lent) < tabsAtOnce || !slices.ContainsFunc(b.lent, func(t *Tab) bool { return t.idleFor() < stuckAfter })
}

// takeBack ends a loan. The context, which may be nil, is one that can serve again.
func (b *Browser) takeBack(t *Tab, clean *browserContext) {
	b.mu.Lock()
	b.lent = slices.DeleteFunc(b.lent, func(lent *Tab) bool { return lent == t })
	if clean != nil && t.epoch == b.epoch && len(b.warm) < tabsAtOnce {
		b.warm, clean = append(b.warm, clean), nil
	}
	b.mu.Unlock()
	if clean != nil {
		clean.dispose()
	}
	select {
	case b.returned <- struct{}{}:
	default:
	}
}

// Forget keeps later tabs from seeing anything that pages have stored so far, apart from what their Host holds.
func (b *Browser) Forget() {
	b.mu.Lock()
	warm := b.warm
	b.warm = nil
	b.epoch++
	b.mu.Unlock()
	for _, each := range warm {
		each.dispose()
	}
}

// process returns the running browser.
func (b *Browser) process() (*process, error) {
	b.starting.Lock()
	defer b.starting.Unlock()
	if b.running != nil && b.running.isAlive() {
		return b.running, nil
	}
	b.end()
	var err error
	b.running, err = start(b.path, b.Profile)
	return b.running, err
}

func (b *Browser) end() {
	if b.running != nil {
		b.running.conn.Close()
		b.running = nil
	}
}

// Close ends the browser, if it runs. One that was joined only loses this one's tabs.
func (b *Browser) Close() {
	b.starting.Lock()
	defer b.starting.Unlock()
	b.end()
}
