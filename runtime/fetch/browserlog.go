package fetch

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"scrape/cache/atomicfile"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/weburl"
)

// browserLog keeps what pages do in the browser from flooding the log and the disk.
type browserLog struct {
	screenshots            atomic.Int64
	saidStream, saidScroll sync.Once
}

// mostScreenshots of time-outs are saved in a run. Those of the next replace them.
const mostScreenshots = 20

func (f *Fetcher) noteCrash(page *weburl.URL) {
	f.Log.Warn("the browser has crashed, and is started again", "url", page.String())
}

// saveScreenshot takes that of a page which has timed out, or nil.
func (f *Fetcher) saveScreenshot(page *weburl.URL, png []byte) {
	if png == nil {
		return
	}
	number := f.browsing.screenshots.Add(1)
	if number > mostScreenshots {
		return
	}
	path := filepath.Join(f.Screenshots, fmt.Sprintf("timeout-%d.png", number))
	err := os.MkdirAll(f.Screenshots, 0o700)
	if err == nil {
		err = atomicfile.Write(path, png, false)
	}
	if err != nil {
		f.Log.Warn("cannot save the screenshot of a time-out: " + err.Error())
		return
	}
	f.Log.Warn("a screenshot of the page at its time-out is in "+path, "url", page.String())
}

// Note implements browser.Host.
func (h *pageHost) Note(kind browser.NoteKind, text string) {
	page := h.latestDocument().Final.String()
	switch kind {
	case browser.ScriptError:
		h.Log.Debug("a script of the page has failed: "+text, "page", page)
	case browser.Stream:
		h.browsing.saidStream.Do(func() {
			h.Log.Warn("a page opens a WebSocket or an event stream, which is not connected; what it would bring is missing", "url", text, "page", page)
		})
	case browser.EndlessScroll:
		h.browsing.saidScroll.Do(func() {
			h.Log.Warn("a page still grew when the step scroll ended; give that a larger number", "page", text)
		})
	}
}
