package browser

import (
	"context"
	"fmt"

	"scrape/runtime/fetch/browser/devtools"

	"github.com/chromedp/cdproto/input"
)

// aim is what js/elements.js tells of an element that the mouse is to reach.
type aim struct {
	point
	// Exists says that something matches, and IsUsable that a match is visible and enabled.
	Exists, IsUsable bool
	// Obstacle says why the mouse cannot reach it yet, or is "".
	Obstacle string
}

// aimAt waits until the mouse can reach an element, or until givesUp is content with less. purpose is a verb.
func (t *Tab) aimAt(ctx context.Context, path []string, css, purpose string, givesUp func(aim) bool) (f *frame, at aim, err error) {
	f, err = t.until(ctx, path, fmt.Sprintf("%q, to %s it", css, purpose), func(f *frame) (bool, error) {
		at = aim{}
		if err := f.call(ctx, &at, "aim", css, purpose == "click"); err != nil {
			return false, err
		}
		if at.Obstacle != "" {
			t.clock.await(fmt.Sprintf("%q, which %s", css, at.Obstacle))
		}
		return at.isClear() || (givesUp != nil && givesUp(at)), nil
	})
	if err == nil && at.isClear() {
		at.point, err = f.inWindow(ctx, at.point)
	}
	return f, at, err
}

func (a aim) isClear() bool { return a.IsUsable && a.Obstacle == "" }

// mouse sends events, and waits until the page has had them. One may close the window.
func (w *window) mouse(ctx context.Context, events ...input.DispatchMouseEventParams) error {
	for _, event := range events {
		if _, err := devtools.Call(ctx, w.session, input.DispatchMouseEvent, event); err != nil && !isPassing(err) {
			return err
		}
	}
	return nil
}

func moveTo(at point) input.DispatchMouseEventParams {
	return input.DispatchMouseEventParams{Type: "mouseMoved", X: at.X, Y: at.Y}
}

func (w *window) click(ctx context.Context, at point) error {
	press := input.DispatchMouseEventParams{Type: "mousePressed", X: at.X, Y: at.Y, Button: "left", Buttons: 1, ClickCount: 1}
	release := press
	release.Type, release.Buttons = "mouseReleased", 0
	return w.mouse(ctx, moveTo(at), press, release)
}

// clickIfThere reports false only for a page that has settled without a visible, enabled match.
func (t *Tab) clickIfThere(ctx context.Context, path []string, css string) (bool, error) {
	for hasSettled := false; ; hasSettled = true {
		f, at, err := t.aimAt(ctx, path, css, "click", func(at aim) bool { return !at.IsUsable })
		switch {
		case err != nil:
			return false, err
		case at.IsUsable:
			return true, f.window.click(ctx, at.point)
		case hasSettled:
			return false, nil
		}
		if err := t.settle(ctx); err != nil {
			return false, err
		}
	}
}

func (t *Tab) hover(ctx context.Context, a Action) error {
	f, at, err := t.aimAt(ctx, a.Frames, a.CSS, "hover over", nil)
	if err != nil {
		return err
	}
	return f.window.mouse(ctx, moveTo(at.point))
}

// scrolling is what js/scroll.js tells of a move.
type scrolling struct {
	// point is in the middle of what was scrolled.
	point
	HasMoved bool
	// Extent changes when more has come.
	Extent string
}

// scroll moves one screen down. At the end it turns the wheel, for pages that listen to that, and reports whether more
// has come. css is "" for the page.
func (t *Tab) scroll(ctx context.Context, path []string, css string) (bool, error) {
	if css != "" {
		if err := t.waitFor(ctx, path, css, fmt.Sprintf("%q, to scroll it", css)); err != nil {
			return false, err
		}
	}
	var before, after scrolling
	f, err := t.ask(ctx, path, &before, "scroll", css, true)
	if err == nil && !before.HasMoved {
		err = f.turnWheel(ctx, before.point)
	}
	if err == nil {
		err = t.settle(ctx)
	}
	if err != nil || before.HasMoved {
		return before.HasMoved, err
	}
	_, err = t.ask(ctx, path, &after, "scroll", css, false)
	return after.Extent != before.Extent, err
}

func (f *frame) turnWheel(ctx context.Context, at point) error {
	at, err := f.inWindow(ctx, at)
	if err != nil {
		return err
	}
	const noTurn = 1e-9 // the protocol needs both deltas, and a zero is not sent
	return f.window.mouse(ctx, input.DispatchMouseEventParams{Type: "mouseWheel", X: at.X, Y: at.Y, DeltaX: noTurn, DeltaY: viewportHeight / 2})
}
