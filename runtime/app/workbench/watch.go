package workbench

import (
	"context"
	"os"
	"time"

	"scrape/runtime/fetch/retry"
)

// watcher notices saves by reading the files again and again. They are few and small, and unlike the system's
// notifications this sees editors that replace a file, files that do not exist yet, and network drives.
type watcher struct {
	required func() map[string]string
	// contents holds each watched file as it was last read.
	contents map[string]string
}

const (
	pollEvery = 20 * time.Millisecond
	// settleTime lets an editor finish writing.
	settleTime = 10 * time.Millisecond
)

// poll reports whether a file differs from when it was last read. An unreadable file counts as empty.
func (w *watcher) poll() (changed bool) {
	for path, loaded := range w.required() {
		if _, known := w.contents[path]; !known {
			w.contents[path] = loaded
		}
	}
	for path, previous := range w.contents {
		if content, _ := os.ReadFile(path); string(content) != previous {
			w.contents[path], changed = string(content), true
		}
	}
	return changed
}

// awaitSave returns once a file has changed and settled, or ctx has ended.
func (w *watcher) awaitSave(ctx context.Context) {
	for !w.poll() {
		if retry.Sleep(ctx, pollEvery) != nil {
			return
		}
	}
	for time.Sleep(settleTime); w.poll() && ctx.Err() == nil; {
		time.Sleep(settleTime)
	}
}
