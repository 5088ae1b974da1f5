package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"scrape/runtime/fetch/browser/devtools"

	"github.com/chromedp/cdproto/dom"
	"github.com/chromedp/cdproto/runtime"
)

// frame is a document that actions go to: a window's own, or one within it.
type frame struct {
	window *window
	// world is 0 for the window's own, and parent then nil. css finds the frame's element in the parent.
	world  runtime.ExecutionContextID
	parent *frame
	css    string
}

// isPassing reports whether an evaluation may work a moment later, since the document or the window was being replaced.
func isPassing(err error) bool {
	_, isRefusal := errors.AsType[*devtools.Refusal](err)
	return isRefusal || errors.Is(err, devtools.ErrClosed) || errors.Is(err, errNoFrame)
}

var errNoFrame = errors.New("the frame is not there")

// evaluate returns an expression's value, once any promise has settled. An exception is a *PageError.
func (f *frame) evaluate(ctx context.Context, expression string, byValue bool) (*runtime.RemoteObject, error) {
	outcome, err := devtools.Call(ctx, f.window.session, runtime.Evaluate, runtime.EvaluateParams{
		Expression: expression, ContextID: f.world, ReturnByValue: &byValue, AwaitPromise: new(true), Silent: new(true),
	})
	if err != nil {
		return nil, err
	}
	return outcome.Result, exceptionOf(outcome.ExceptionDetails)
}

func exceptionOf(details *runtime.ExceptionDetails) error {
	if details == nil {
		return nil
	}
	e := thrown{Text: details.Text}
	if details.Exception != nil {
		e.Exception.Description = details.Exception.Description
		_ = json.Unmarshal(details.Exception.Value, &e.Exception.Value) // an object has none
	}
	return &PageError{Message: e.message()}
}

// probeCall returns the expression that calls a function of the probe. Its arguments are passed as data.
func probeCall(function string, args ...any) string {
	encoded, _ := json.Marshal(append([]any{}, args...)) // they are strings, numbers and booleans
	return fmt.Sprintf(`window[Symbol.for("scrape")].%s(...%s)`, function, encoded)
}

// call calls a function of the probe, and decodes its value into result, which may be nil.
func (f *frame) call(ctx context.Context, result any, function string, args ...any) error {
	value, err := f.evaluate(ctx, probeCall(function, args...), true)
	if inPage, ok := errors.AsType[*PageError](err); ok {
		inPage.Message = strings.TrimPrefix(inPage.Message, "Error: ")
	}
	if err != nil || result == nil || len(value.Value) == 0 {
		return err
	}
	return json.Unmarshal(value.Value, result)
}

// frameAt returns the frame that a path of selectors leads to, in the front window.
func (t *Tab) frameAt(ctx context.Context, path []string) (*frame, error) {
	w, _ := t.context.front()
	if w == nil {
		return nil, pageError("the page has closed its window")
	}
	<-w.isSetUp
	f := &frame{window: w}
	for _, css := range path {
		element, err := f.evaluate(ctx, probeCall("frame", css), false)
		if err != nil {
			return nil, err
		} else if element.ObjectID == "" {
			return nil, errNoFrame
		}
		described, err := devtools.Call(ctx, w.session, dom.DescribeNode, dom.DescribeNodeParams{ObjectID: element.ObjectID})
		devtools.Send(w.session, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: element.ObjectID})
		if err != nil {
			return nil, err
		}
		if described.Node.ContentDocument == nil && t.context.process.isJoined {
			return nil, pageError("the frame %q runs in another process; start the browser with --disable-site-isolation-trials", css)
		}
		f = &frame{window: w, world: w.worldOf(described.Node.FrameID), parent: f, css: css}
		if f.world == 0 {
			return nil, errNoFrame
		}
	}
	return f, nil
}

// point is a place in a viewport.
type point struct{ X, Y float64 }

// inWindow turns a point of the frame's viewport into one of the window's.
func (f *frame) inWindow(ctx context.Context, at point) (point, error) {
	for ; f.parent != nil; f = f.parent {
		var corner point
		if err := f.parent.call(ctx, &corner, "frameCorner", f.css); err != nil {
			return at, err
		}
		at = point{at.X + corner.X, at.Y + corner.Y}
	}
	return at, nil
}
