package browser

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"scrape/runtime/fetch/retry"

	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// quietTime without a request is when a page is taken to be done.
const quietTime = 500 * time.Millisecond

// The browser shows no <noscript>, and a parser with scripting off would.
const readPage = `(() => {
	const root = document.documentElement.cloneNode(true);
	root.querySelectorAll("noscript").forEach(element => element.remove());
	return [location.href, (document.compatMode == "CSS1Compat" ? "<!DOCTYPE html>" : "") + root.outerHTML.toWellFormed()];
})()`

// scrollDown gives a number that changes when the page has grown.
const scrollDown = `(() => {
	scrollTo({top: document.documentElement.scrollHeight, behavior: "instant"});
	dispatchEvent(new Event("scroll"));
	return document.documentElement.scrollHeight + document.getElementsByTagName("*").length;
})()`

func (t *tab) run() (*Result, error) {
	if err := t.open(); err != nil {
		return nil, err
	}
	for _, step := range []func() error{t.settle, t.click, t.scroll, t.waitFor} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	result := &Result{}
	if t.Steps.Eval != "" {
		t.await("eval")
		var err error
		if result.Value, err = t.evaluate(t.Steps.Eval); err != nil {
			return nil, fmt.Errorf("eval: %w", err)
		}
		if err := t.settle(); err != nil {
			return nil, err
		}
	}
	var urlAndHTML [2]string
	if err := t.poll("the page's markup", readPage, func(value []byte) bool { return json.Unmarshal(value, &urlAndHTML) == nil }); err != nil {
		return nil, err
	}
	var err error
	result.URL, result.HTML = urlAndHTML[0], urlAndHTML[1]
	result.Cookies, err = t.cookies(result.URL)
	return result, err
}

func (t *tab) await(what string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.awaited = what
}

// evaluate returns the JSON of an expression's value, once any promise has settled.
func (t *tab) evaluate(expression string) ([]byte, error) {
	outcome, err := chromedp.Call(t.ctx, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, ReturnByValue: new(true), AwaitPromise: new(true)})
	switch {
	case err != nil && t.ctx.Err() == nil: // the browser's own refusal, such as of a value with a cycle
		return nil, &navigatedError{PageError{Message: err.Error()}}
	case err != nil:
		return nil, err
	case outcome.ExceptionDetails != nil:
		message := outcome.ExceptionDetails.Text
		if thrown := outcome.ExceptionDetails.Exception; thrown != nil && thrown.Description != "" {
			message, _, _ = strings.Cut(thrown.Description, "\n")
		}
		return nil, &PageError{Message: message}
	}
	return outcome.Result.Value, nil
}

// navigatedError is a failed evaluation that may work a moment later, since the page may be changing.
type navigatedError struct{ PageError }

func (e *navigatedError) Unwrap() error { return &e.PageError }

// poll evaluates an expression until its value will do.
func (t *tab) poll(what, expression string, willDo func(value []byte) bool) error {
	t.await(what)
	for {
		value, err := t.evaluate(expression)
		if passing := (*navigatedError)(nil); err != nil && !errors.As(err, &passing) {
			return err
		} else if err == nil && willDo(value) {
			return nil
		}
		if err := retry.Sleep(t.ctx, pollEvery); err != nil {
			return err
		}
	}
}

func isTrue(value []byte) bool { return string(value) == "true" }

// settle waits until the page has loaded and has asked for nothing for a while.
func (t *tab) settle() error {
	begun := time.Now()
	return t.poll("the page to load", `document.readyState == "complete"`, func(value []byte) bool {
		t.mu.Lock()
		defer t.mu.Unlock()
		return isTrue(value) && t.pending == 0 && min(time.Since(t.lastActive), time.Since(begun)) >= quietTime
	})
}

func query(selector string) string {
	quoted, _ := json.Marshal(selector) // a string cannot fail
	return "document.querySelector(" + string(quoted) + ")"
}

func (t *tab) click() error {
	for _, selector := range t.Steps.Click {
		if err := t.poll(fmt.Sprintf("%q, to click it", selector), "(e => !!e && (setTimeout(() => e.click()), true))("+query(selector)+")", isTrue); err != nil {
			return err
		}
		if err := t.settle(); err != nil {
			return err
		}
	}
	return nil
}

func (t *tab) scroll() error {
	previous, extent := "", ""
	for range t.Steps.Scroll {
		if err := t.poll("scrolling", scrollDown, func(value []byte) bool {
			previous, extent = extent, string(value)
			return true
		}); err != nil || extent == previous {
			return err
		}
		t.grant(quietTime)
		if err := t.settle(); err != nil {
			return err
		}
	}
	return nil
}

func (t *tab) waitFor() error {
	if t.Steps.WaitFor == "" {
		return nil
	}
	return t.poll(fmt.Sprintf("%q (wait_for)", t.Steps.WaitFor), "!!"+query(t.Steps.WaitFor), isTrue)
}
