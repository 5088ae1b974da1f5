package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"scrape/runtime/fetch/browser/devtools"
)

// Verb names an action. Scripts see most of these names as the methods of a tab.
type Verb string

// The verbs.
const (
	// Open is a tab's first action, and Go a later one that does the same.
	Open       Verb = "open"
	Go         Verb = "go"
	Back       Verb = "back"
	Click      Verb = "click"
	Fill       Verb = "fill"
	Select     Verb = "select"
	Press      Verb = "press"
	Hover      Verb = "hover"
	Scroll     Verb = "scroll"
	WaitFor    Verb = "wait_for"
	Eval       Verb = "eval"
	EnterFrame Verb = "frame"
	Page       Verb = "page"
	Screenshot Verb = "screenshot"
	PDF        Verb = "pdf"
	Download   Verb = "download"
	// Settle only waits for the page.
	Settle Verb = "settle"
)

// Action is one thing to do in a tab. Its JSON is part of cache keys, and must not change.
type Action struct {
	Verb Verb `json:"verb"`
	// Frames holds the selectors that lead to the frame in which to act.
	Frames []string `json:"frames,omitempty"`
	CSS    string   `json:"css,omitempty"`
	// Text is the URL, the text, the option, the key or the JavaScript.
	Text string `json:"text,omitempty"`
	// Args is a list of those for Eval.
	Args json.RawMessage `json:"args,omitempty"`
	// Full has a Screenshot show more than the viewport.
	Full bool `json:"full,omitempty"`
}

// String returns the action as a script would write it, without the text, which may be a secret.
func (a Action) String() string {
	if a.Verb == Open || a.Verb == Settle {
		return "browse"
	} else if a.CSS == "" {
		return "tab:" + string(a.Verb)
	}
	return fmt.Sprintf("tab:%s(%q)", a.Verb, a.CSS)
}

// IsReading reports whether an action takes something from the page, and leaves that as it is.
func (a Action) IsReading() bool {
	return a.Verb == Page || a.Verb == Screenshot || a.Verb == PDF || a.Verb == Download
}

// Loads reports whether an action names a page to load.
func (a Action) Loads() bool { return a.Verb == Open || a.Verb == Go }

// Outcome is what an action has come to.
type Outcome struct {
	// URL is where the frame is afterwards.
	URL string
	// Done is the answer of Click and Scroll, and IsSecret says that Fill has typed a password.
	Done, IsSecret bool
	// Value is the JSON that Eval has given, or nil.
	Value []byte
	// Content is the markup from Page, or the file from Screenshot, PDF or Download.
	Content []byte
	// FileURL and FileName are what Download has been offered. Content is set only if the page has made the file itself.
	FileURL, FileName string
}

// Do carries out an action. A *PageError leaves the tab usable, and any other error does not.
func (t *Tab) Do(ctx context.Context, action Action) (*Outcome, error) {
	outcome := &Outcome{}
	return outcome, t.act(ctx, func(ctx context.Context) error {
		if err := t.carryOut(ctx, action, outcome); err != nil {
			return err
		}
		return t.locate(ctx, action.Frames, &outcome.URL)
	})
}

// Has reports whether the page shows a match for an action's selector just now.
func (t *Tab) Has(ctx context.Context, action Action) (isThere bool, err error) {
	err = t.act(ctx, func(ctx context.Context) error {
		_, err := t.ask(ctx, action.Frames, &isThere, "shows", action.CSS)
		return err
	})
	return isThere, err
}

// act runs work against the clock, and then gives the Host what the page has stored.
func (t *Tab) act(parent context.Context, work func(context.Context) error) error {
	t.idleSince.Store(0)
	defer func() { t.idleSince.Store(time.Now().UnixNano()) }()
	ctx, cancel := context.WithCancelCause(t.life)
	defer cancel(nil)
	defer context.AfterFunc(parent, func() { t.abandon(context.Cause(parent)) })()
	timer := &clock{awaited: "the page to load"}
	t.clock = timer
	t.traffic.beginAction()
	go func() { cancel(timer.run(ctx, t.Timeout, t.traffic)) }()

	err := work(ctx)
	if ctx.Err() != nil && err != nil {
		err = context.Cause(ctx)
	}
	t.isSound = err == nil
	inPage, isInPage := errors.AsType[*PageError](err)
	switch {
	case errors.Is(err, devtools.ErrClosed) && !t.context.isAlive():
		return crash(err)
	case isPassing(err):
		return &PageError{Message: err.Error()}
	case err != nil && (!isInPage || t.life.Err() != nil):
		return err
	case isInPage && inPage.TimedOut:
		inPage.Screenshot = t.lastLook()
	}
	if saveErr := cmp.Or(t.context.pullCookies(t.life, t.Host), t.context.storage.flush(t.Host)); errors.Is(saveErr, devtools.ErrClosed) {
		return crash(saveErr)
	} else if saveErr != nil {
		return saveErr
	}
	return err
}

// locate finds the URL of a frame, or of the window if the frame is gone.
func (t *Tab) locate(ctx context.Context, path []string, url *string) error {
	if f, err := t.frameAt(ctx, path); len(path) > 0 && err == nil && f.call(ctx, url, "locate") == nil {
		return nil
	}
	_, err := t.ask(ctx, nil, url, "locate")
	return err
}

func (t *Tab) carryOut(ctx context.Context, a Action, outcome *Outcome) (err error) {
	if len(a.Frames) > 0 {
		what := fmt.Sprintf("the frame %q", strings.Join(a.Frames, " "))
		if _, err := t.until(ctx, a.Frames, what, func(*frame) (bool, error) { return true, nil }); err != nil {
			return err
		}
	}
	for depth := range a.Frames {
		path := a.Frames[:depth+1]
		if !slices.ContainsFunc(t.entered, func(known []string) bool { return slices.Equal(known, path) }) {
			const most = 8
			t.entered = append(t.entered[max(0, len(t.entered)+1-most):], path)
		}
	}
	switch a.Verb {
	case Page:
		outcome.Content, err = t.markup(ctx, a.Frames)
		return err
	case Screenshot:
		outcome.Content, err = t.screenshot(ctx, a)
		return err
	case PDF:
		outcome.Content, err = t.print(ctx)
		return err
	case Download:
		return t.download(ctx, a, outcome)
	case Scroll:
		outcome.Done, err = t.scroll(ctx, a.Frames, a.CSS)
		return err
	case Open:
		return t.open(ctx, a.Text)
	case Go:
		err = t.navigate(ctx, a.Frames, a.Text)
	case Back:
		err = t.back(ctx)
	case Click:
		outcome.Done, err = t.clickIfThere(ctx, a.Frames, a.CSS)
	case Fill:
		outcome.IsSecret, err = t.fill(ctx, a)
	case Select:
		err = t.choose(ctx, a)
	case Press:
		err = t.press(ctx, a)
	case Hover:
		err = t.hover(ctx, a)
	case WaitFor:
		err = t.waitFor(ctx, a.Frames, a.CSS, fmt.Sprintf("%q", a.CSS))
	case Eval:
		outcome.Value, err = t.eval(ctx, a)
	case EnterFrame, Settle:
	default:
		err = pageError("unknown action %q", a.Verb)
	}
	if err != nil {
		return err
	}
	return t.settle(ctx)
}

func (t *Tab) waitFor(ctx context.Context, path []string, css, what string) error {
	_, err := t.until(ctx, path, what, func(f *frame) (isThere bool, err error) {
		err = f.call(ctx, &isThere, "exists", css)
		return isThere, err
	})
	return err
}
