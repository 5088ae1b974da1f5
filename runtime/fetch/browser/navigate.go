package browser

import (
	"context"
	"strings"

	"scrape/runtime/fetch/browser/devtools"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
)

// open loads a tab's first page, which is to know nothing of those that its window has shown before.
func (t *Tab) open(ctx context.Context, url string) error {
	document, _, hasFragment := strings.Cut(url, "#")
	if last, _, _ := strings.Cut(t.context.lastURL, "#"); hasFragment && document == last { // that would not load it
		if err := t.navigate(ctx, nil, "about:blank"); err != nil {
			return err
		}
	}
	if err := t.navigate(ctx, nil, url); err != nil {
		return err
	}
	if err := t.settle(ctx); err != nil {
		return err
	}
	if w, _ := t.context.front(); w != nil {
		devtools.Send(w.session, page.ResetNavigationHistory, cdp.Empty{})
	}
	return nil
}

func (t *Tab) navigate(ctx context.Context, path []string, url string) error {
	f, err := t.frameAt(ctx, path)
	if err != nil {
		return err
	}
	if f.parent != nil {
		return f.call(ctx, nil, "go", url)
	}
	navigation, err := devtools.Call(ctx, f.window.session, page.Navigate, page.NavigateParams{URL: url})
	switch {
	case err != nil:
		return err
	case navigation.IsDownload:
		return pageError("it is a file and no page; use download")
	case navigation.ErrorText != "":
		return pageError("the browser does not load the page: %s", navigation.ErrorText)
	}
	return nil
}

// back goes to the page before, or from the first page of a window that the tab has opened, to the window before.
func (t *Tab) back(ctx context.Context) error {
	f, err := t.frameAt(ctx, nil)
	if err != nil {
		return err
	}
	w := f.window
	history, err := devtools.Call(ctx, w.session, page.GetNavigationHistory, cdp.Empty{})
	if err != nil {
		return err
	}
	if at := history.CurrentIndex; at > 0 && history.Entries[at-1].URL != "about:blank" {
		t.traffic.expectLoad(w, afterAnswer)
		_, err = devtools.Call(ctx, w.session, page.NavigateToHistoryEntry, page.NavigateToHistoryEntryParams{EntryID: history.Entries[at-1].ID})
		return err
	}
	if _, count := t.context.front(); count == 1 {
		return pageError("there is no page to go back to")
	}
	return t.closeWindow(ctx, w)
}

func (t *Tab) closeWindow(ctx context.Context, w *window) error {
	t.context.remove(w)
	_, err := devtools.Call(ctx, t.context.process.conn.Browser, target.CloseTarget, target.CloseTargetParams{TargetID: w.id})
	if isPassing(err) { // it has closed itself
		return nil
	}
	return err
}
