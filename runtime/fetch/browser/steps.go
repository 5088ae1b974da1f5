package browser

import (
	"context"
	"fmt"
)

// Steps say what to do with a page once it has loaded, in the order of the fields.
type Steps struct {
	// Click holds selectors, each clicked once it is there.
	Click []string
	// Scroll is the most times to scroll to the end, while that brings more.
	Scroll  int
	WaitFor string
	// Eval is JavaScript, whose value is kept.
	Eval string
}

// Render opens a URL and takes the steps. The outcome has the page's markup, and the value of Eval.
func (t *Tab) Render(ctx context.Context, url string, steps Steps) (*Outcome, error) {
	outcome := &Outcome{}
	return outcome, t.act(ctx, func(ctx context.Context) (err error) {
		if err := t.open(ctx, url); err != nil {
			return err
		}
		for _, css := range steps.Click {
			if err := t.clickStep(ctx, css); err != nil {
				return err
			}
		}
		if err := t.scrollStep(ctx, steps.Scroll); err != nil {
			return err
		}
		if steps.WaitFor != "" {
			if err := t.waitForStep(ctx, steps.WaitFor); err != nil {
				return err
			}
		}
		if steps.Eval != "" {
			t.nextStep()
			if err := t.carryOut(ctx, Action{Verb: Eval, Text: steps.Eval}, outcome); err != nil {
				return fmt.Errorf("eval: %w", err)
			}
		}
		var final struct{ URL, HTML string }
		_, err = t.ask(ctx, nil, &final, "finish")
		outcome.URL, outcome.Content = final.URL, []byte(final.HTML)
		return err
	})
}

// nextStep gives a step the time and the requests that an action has.
func (t *Tab) nextStep() {
	t.clock.restart()
	t.traffic.beginAction()
}

// clickStep clicks an element once it is there. One that the mouse cannot reach is clicked by script.
func (t *Tab) clickStep(ctx context.Context, css string) error {
	t.nextStep()
	f, at, err := t.aimAt(ctx, nil, css, "click", func(at aim) bool { return at.Exists })
	if err == nil && at.isClear() {
		err = f.window.click(ctx, at.point)
	} else if err == nil {
		err = f.call(ctx, nil, "clickByScript", css)
	}
	if err != nil {
		return err
	}
	return t.settle(ctx)
}

// waitForStep spares a page that is complete already from settling again.
func (t *Tab) waitForStep(ctx context.Context, css string) error {
	isThere := false
	if _, err := t.ask(ctx, nil, &isThere, "exists", css); isThere || err != nil {
		return err
	}
	t.nextStep()
	if err := t.waitFor(ctx, nil, css, fmt.Sprintf("%q (wait_for)", css)); err != nil {
		return err
	}
	return t.settle(ctx)
}

// mostScreens bounds one round of scrolling.
const mostScreens = 10_000

// scrollStep takes the page and its panes to their ends, a screen at a time, and again for as long as they grow.
func (t *Tab) scrollStep(ctx context.Context, rounds int) error {
	for round := 0; rounds > 0; round++ {
		var next struct {
			HasMore bool
			URL     string
		}
		if _, err := t.ask(ctx, nil, &next, "beginRound"); err != nil || (!next.HasMore && round > 0) {
			return err
		} else if round == rounds {
			t.note(EndlessScroll, next.URL)
			return nil
		}
		if err := t.scrollRound(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (t *Tab) scrollRound(ctx context.Context) error {
	for range mostScreens {
		t.nextStep()
		hasMoved := false
		if _, err := t.ask(ctx, nil, &hasMoved, "nextScreen"); err != nil {
			return err
		}
		if err := t.settle(ctx); err != nil || !hasMoved {
			return err
		}
	}
	return pageError("scroll: the page is more than %d screens long", mostScreens)
}
