package browser

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"scrape/runtime/fetch/retry"
)

const pollEvery = 25 * time.Millisecond

// clock gives an action up once it has had its time. Waiting for a host is not the page's doing, and does not count.
type clock struct {
	mu   sync.Mutex
	used time.Duration
	// awaited is what a time-out is blamed on.
	awaited string
}

// run returns the error for the time-out, or nil once ctx has ended.
func (c *clock) run(ctx context.Context, timeout time.Duration, traffic *traffic) error {
	const tick = 100 * time.Millisecond
	for retry.Sleep(ctx, tick) == nil {
		isAnswering := traffic.state().isAnswering
		c.mu.Lock()
		if !isAnswering {
			c.used += tick
		}
		used, awaited := c.used, c.awaited
		c.mu.Unlock()
		if used >= timeout {
			return &PageError{Message: fmt.Sprintf("timeout after %s, waiting for %s", timeout, awaited), TimedOut: true}
		}
	}
	return nil
}

func (c *clock) await(what string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.awaited = what
}

func (c *clock) restart() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.used = 0
}

// until looks at a frame again and again, until look is content. It outlasts navigations.
func (t *Tab) until(ctx context.Context, path []string, what string, look func(*frame) (bool, error)) (*frame, error) {
	t.clock.await(what)
	for {
		f, err := t.frameAt(ctx, path)
		isContent := false
		if err == nil {
			isContent, err = look(f)
		}
		if isContent && err == nil {
			return f, nil
		} else if err != nil && !isPassing(err) {
			return nil, err
		}
		if err := retry.Sleep(ctx, pollEvery); err != nil {
			return nil, err
		}
	}
}

// ask is frame.call for a function with no effect, which is repeated if a navigation cuts it short.
func (t *Tab) ask(ctx context.Context, path []string, result any, function string, args ...any) (*frame, error) {
	return t.until(ctx, path, "the page to answer", func(f *frame) (bool, error) { return true, f.call(ctx, result, function, args...) })
}

// longestUnrest bounds how long a page's timers and changes can keep it from settling, after its last request.
const longestUnrest = 5 * time.Second

// settle waits until the page has nothing under way: no request, and nothing that js/settle.js waits for, in the
// window's document or in a frame that the script has used.
func (t *Tab) settle(ctx context.Context) error {
	t.clock.await("the page to load")
	patience := min(longestUnrest, t.Timeout/2)
	for {
		before, err := t.traffic.awaitQuiet(ctx)
		if err != nil {
			return err
		}
		isCalm := true
		for paths := append([][]string{nil}, t.entered...); len(paths) > 0 && isCalm; paths = paths[1:] {
			f, err := t.frameAt(ctx, paths[0])
			if err == nil {
				err = f.call(ctx, &isCalm, "settle", before.quietFor.Milliseconds(), patience.Milliseconds(), before.distinct)
			}
			switch {
			case err == nil, errors.Is(err, errNoFrame): // the action may have removed it
			case isPassing(err):
				isCalm, err = false, retry.Sleep(ctx, pollEvery/5)
				if err != nil {
					return err
				}
			default:
				return err
			}
		}
		if after := t.traffic.state(); isCalm && !after.isBusy && after.changes == before.changes {
			return nil
		}
	}
}
