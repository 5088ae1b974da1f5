package browser

import (
	"cmp"
	"embed"
	"io/fs"
	"strings"
	"sync"

	"scrape/runtime/fetch/browser/devtools"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

const viewportWidth, viewportHeight = 1280, 1024

//go:embed js/*.js
var scripts embed.FS

// probe is the script that runs first in every document. Its files share one scope, and add to the object probe.
var probe = sync.OnceValue(func() string {
	names, _ := fs.Glob(scripts, "js/*.js") // embedded files cannot fail
	var source strings.Builder
	for _, name := range names {
		text, _ := scripts.ReadFile(name)
		source.Write(text)
	}
	return `(() => { "use strict"; const probe = {};` + source.String() + `Object.defineProperty(window, Symbol.for("scrape"), { value: probe }) })()`
})

// reportBinding is the function by which the probe tells of changes to storage.
const reportBinding = "__scrapeReport"

// window is a page of the browser: a tab's first, or one that it has opened.
type window struct {
	context *browserContext
	session *devtools.Session
	id      target.ID
	// isSetUp closes once commands may be given.
	isSetUp chan struct{}

	mu sync.Mutex
	// worlds holds where each frame's scripts run.
	worlds map[cdp.FrameID]runtime.ExecutionContextID
}

func newWindow(c *browserContext, session target.SessionID, id target.ID) *window {
	w := &window{context: c, id: id, isSetUp: make(chan struct{}), worlds: map[cdp.FrameID]runtime.ExecutionContextID{}}
	w.session = c.process.conn.Session(session, w.onEvent)
	return w
}

func (w *window) mainFrame() cdp.FrameID { return cdp.FrameID(w.id) }

// setUp lets the window run. It awaits no answers, since a window that waits gives none.
func (w *window) setUp() {
	defer close(w.isSetUp)
	s := w.session
	devtools.Send(s, fetch.Enable, fetch.EnableParams{})
	devtools.Send(s, network.Enable, network.EnableParams{MaxTotalBufferSize: new(int64(1)), MaxResourceBufferSize: new(int64(1))})
	devtools.Send(s, network.SetBypassServiceWorker, network.SetBypassServiceWorkerParams{Bypass: true})
	devtools.Send(s, page.Enable, page.EnableParams{})
	devtools.Send(s, runtime.Enable, cdp.Empty{})
	devtools.Send(s, runtime.AddBinding, runtime.AddBindingParams{Name: reportBinding})
	devtools.Send(s, page.AddScriptToEvaluateOnNewDocument, page.AddScriptToEvaluateOnNewDocumentParams{Source: probe(), RunImmediately: new(true)})
	devtools.Send(s, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: w.context.userAgent})
	devtools.Send(s, emulation.SetDeviceMetricsOverride, emulation.SetDeviceMetricsOverrideParams{Width: viewportWidth, Height: viewportHeight, DeviceScaleFactor: 1})
	devtools.Send(s, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	devtools.Send(s, runtime.RunIfWaitingForDebugger, cdp.Empty{})
}

func (w *window) worldOf(frame cdp.FrameID) runtime.ExecutionContextID {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.worlds[frame]
}

// onEvent deals with what concerns the window, whoever has it, and passes the rest to its tab.
func (w *window) onEvent(method string, params []byte) {
	t := w.context.tab.Load()
	switch method {
	case runtime.ExecutionContextCreated.Method:
		w.noteWorld(params)
	case page.FrameDetached.Method:
		w.mu.Lock()
		delete(w.worlds, devtools.Decode[frameEvent](params).FrameID)
		w.mu.Unlock()
	case page.JavascriptDialogOpening.Method:
		offered := devtools.Decode[struct{ DefaultPrompt string }](params).DefaultPrompt
		go devtools.Send(w.session, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true, PromptText: offered})
	case inspector.TargetCrashed.Method:
		w.context.hasCrashed.Store(true)
		if t != nil {
			t.abandon(ErrCrashed)
		}
	case fetch.RequestPaused.Method:
		paused := devtools.Decode[pausedRequest](params)
		if t == nil || !t.take(w, &paused) {
			go w.refuse(&paused)
		}
	}
	if t != nil {
		t.onEvent(w, method, params)
	}
}

type frameEvent struct{ FrameID cdp.FrameID }

func (w *window) noteWorld(params []byte) {
	world := devtools.Decode[struct {
		Context struct {
			ID      runtime.ExecutionContextID
			AuxData struct {
				IsDefault bool
				FrameID   cdp.FrameID
			}
		}
	}](params).Context
	if world.AuxData.IsDefault {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.worlds[world.AuxData.FrameID] = world.ID
	}
}

// thrown is an exception in a page.
type thrown struct {
	Text, URL  string
	LineNumber int
	Exception  struct {
		Description string
		Value       any
	}
}

func (e *thrown) message() string {
	text, _ := e.Exception.Value.(string)
	firstLine, _, _ := strings.Cut(cmp.Or(e.Exception.Description, text, e.Text), "\n")
	return firstLine
}
