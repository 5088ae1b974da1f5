package browser

import (
	"context"
	"fmt"
	"strings"
	"time"

	"scrape/runtime/fetch/browser/devtools"

	"github.com/chromedp/cdproto/page"
)

// markup returns a frame's document as HTML.
func (t *Tab) markup(ctx context.Context, path []string) ([]byte, error) {
	var html string
	_, err := t.ask(ctx, path, &html, "markup")
	return []byte(html), err
}

// loadPictures has a frame load those that it would leave until they are in view.
func (t *Tab) loadPictures(ctx context.Context, path []string) (*frame, error) {
	if !t.LoadsPictures {
		return nil, pageError("the page was loaded without its images; call the method by its name, within the function given to browse")
	}
	f, err := t.ask(ctx, path, nil, "loadPictures")
	if err != nil {
		return nil, err
	}
	return f, t.settle(ctx)
}

// tallestPicture is about the most that the browser can paint at once.
const tallestPicture = 100_000

// screenshot returns a PNG of the viewport, of the whole page, of an element or of a frame.
func (t *Tab) screenshot(ctx context.Context, a Action) ([]byte, error) {
	path, css := a.Frames, a.CSS
	if css == "" && len(path) > 0 {
		path, css = path[:len(path)-1], path[len(path)-1]
	}
	f, err := t.loadPictures(ctx, a.Frames)
	if err != nil {
		return nil, err
	}
	params := page.CaptureScreenshotParams{}
	if css != "" || a.Full {
		if params.Clip, err = t.areaOf(ctx, path, css); err != nil {
			return nil, err
		} else if params.Clip.Height > tallestPicture {
			return nil, pageError("the picture would be %.0f pixels high, and the limit is %d", params.Clip.Height, tallestPicture)
		}
		params.CaptureBeyondViewport = new(params.Clip.Height > viewportHeight || params.Clip.Width > viewportWidth)
	}
	t.clock.await("the screenshot")
	taken, err := devtools.Call(ctx, f.window.session, page.CaptureScreenshot, params)
	return taken.Data, err
}

// areaOf returns where an element lies in the window's document, or with "", all of that.
func (t *Tab) areaOf(ctx context.Context, path []string, css string) (*page.Viewport, error) {
	var area struct {
		point
		Width, Height float64
	}
	f, err := t.until(ctx, path, fmt.Sprintf("%q, to take its picture", css), func(f *frame) (bool, error) {
		err := f.call(ctx, &area, "area", css)
		return area.Width > 0 && area.Height > 0, err
	})
	if err == nil {
		err = t.settle(ctx)
	}
	if err != nil {
		return nil, err
	}
	corner, err := f.inWindow(ctx, area.point)
	if err != nil {
		return nil, err
	}
	var scrolled point
	_, err = t.ask(ctx, nil, &scrolled, "scrolled")
	return &page.Viewport{X: corner.X + scrolled.X, Y: corner.Y + scrolled.Y, Width: area.Width, Height: area.Height, Scale: 1}, err
}

// lastLook returns a PNG of a page that has timed out, or nil if that is too stuck even for this.
func (t *Tab) lastLook() []byte {
	ctx, cancel := context.WithTimeout(t.life, 5*time.Second)
	defer cancel()
	w, _ := t.context.front()
	if w == nil {
		return nil
	}
	taken, _ := devtools.Call(ctx, w.session, page.CaptureScreenshot, page.CaptureScreenshotParams{})
	return taken.Data
}

func (t *Tab) print(ctx context.Context) ([]byte, error) {
	f, err := t.loadPictures(ctx, nil)
	if err != nil {
		return nil, err
	}
	t.clock.await("the PDF")
	printed, err := devtools.Call(ctx, f.window.session, page.PrintToPDF, page.PrintToPDFParams{PrintBackground: new(true), PreferCSSPageSize: new(true)})
	return printed.Data, err
}

// downloadWillBegin is the event of a window that is offered a file. The browser saves none.
const downloadWillBegin = "Page.downloadWillBegin"

type download struct{ URL, SuggestedFilename string }

// download clicks an element, and waits until the browser is offered a file.
func (t *Tab) download(ctx context.Context, a Action, outcome *Outcome) error {
	f, at, err := t.aimAt(ctx, a.Frames, a.CSS, "click", nil)
	if err != nil {
		return err
	}
	select {
	case <-t.downloads: // an earlier action's
	default:
	}
	if err := f.window.click(ctx, at.point); err != nil {
		return err
	}
	t.clock.await(fmt.Sprintf("a download after the click on %q", a.CSS))
	select {
	case offered := <-t.downloads:
		outcome.FileURL, outcome.FileName = offered.URL, offered.SuggestedFilename
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if front, _ := t.context.front(); front != nil && front != f.window { // it was opened for the file alone
		if err := t.closeWindow(ctx, front); err != nil {
			return err
		}
	}
	if strings.HasPrefix(outcome.FileURL, "blob:") || strings.HasPrefix(outcome.FileURL, "data:") {
		outcome.Content = []byte{}
		if err := f.call(ctx, &outcome.Content, "readFile", outcome.FileURL); err != nil {
			return err
		}
	}
	return t.settle(ctx)
}
