package browser

import (
	"context"

	"scrape/runtime/fetch/browser/devtools"

	"github.com/chromedp/cdproto/cdp/jsonv2"
	"github.com/chromedp/cdproto/runtime"
)

// eval runs JavaScript, and returns the JSON of its value once any promise has settled. A function is called.
func (t *Tab) eval(ctx context.Context, a Action) ([]byte, error) {
	f, err := t.ask(ctx, a.Frames, nil, "beginInput")
	if err != nil {
		return nil, err
	}
	t.clock.await("eval")
	source, err := f.compilable(ctx, a.Text)
	if err != nil {
		return nil, err
	}
	value, err := f.evaluate(ctx, source, false)
	if err != nil || value.ObjectID == "" {
		return valueOf(value), err
	}
	session := f.window.session
	defer devtools.Send(session, runtime.ReleaseObject, runtime.ReleaseObjectParams{ObjectID: value.ObjectID})
	called, err := devtools.Call(ctx, session, runtime.CallFunctionOn, runtime.CallFunctionOnParams{
		FunctionDeclaration: `function (args) { return window[Symbol.for("scrape")].valueOf(this, args) }`, ObjectID: value.ObjectID,
		Arguments:     []*runtime.CallArgument{{Value: jsonv2.Value(a.Args)}},
		ReturnByValue: new(true), AwaitPromise: new(true), Silent: new(true),
	})
	if err != nil {
		return nil, err
	}
	return valueOf(called.Result), exceptionOf(called.ExceptionDetails)
}

func valueOf(object *runtime.RemoteObject) []byte {
	if object == nil {
		return nil
	}
	return object.Value
}

// compilable returns the first reading of a text that compiles: an expression, statements, or the body of a function.
func (f *frame) compilable(ctx context.Context, text string) (source string, err error) {
	for _, source = range []string{"(" + text + "\n)", "{" + text + "\n}", "(async function () {" + text + "\n})"} {
		var compiled runtime.CompileScriptResult
		compiled, err = devtools.Call(ctx, f.window.session, runtime.CompileScript, runtime.CompileScriptParams{Expression: source, ExecutionContextID: f.world})
		if err != nil || compiled.ExceptionDetails == nil {
			return source, err
		}
		err = exceptionOf(compiled.ExceptionDetails)
	}
	return "", err
}
