package browser

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"scrape/runtime/fetch/browser/devtools"
	"scrape/runtime/web/weburl"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
)

func usualPrograms() []string {
	programs := strings.Fields("chromium chromium-browser google-chrome google-chrome-stable chrome microsoft-edge")
	programs = append(programs, "/Applications/Chromium.app/Contents/MacOS/Chromium", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome")
	for _, variable := range []string{"ProgramFiles", "ProgramFiles(x86)", "LocalAppData"} {
		if folder := os.Getenv(variable); folder != "" {
			programs = append(programs, filepath.Join(folder, `Google\Chrome\Application\chrome.exe`), filepath.Join(folder, `Microsoft\Edge\Application\msedge.exe`))
		}
	}
	return programs
}

func isAddress(program string) bool {
	return strings.HasPrefix(program, "ws://") || strings.HasPrefix(program, "wss://")
}

// Find returns an error that says what to do if there is no browser.
func (b *Browser) Find() error {
	b.find.Do(func() {
		b.queue, b.returned = make(chan struct{}, 1), make(chan struct{}, 1)
		if isAddress(b.Program) {
			b.path = b.Program
			return
		}
		candidates := []string{b.Program}
		b.missing = fmt.Errorf("render needs Chromium or Chrome, as browse does, and the setting browser, %q, is no program and no ws:// address", weburl.Redact(b.Program))
		if b.Program == "" {
			candidates = usualPrograms()
			b.missing = errors.New("render needs Chromium or Chrome, as browse does, and none is on PATH; install one, or give its path in the setting browser")
		}
		for _, candidate := range candidates {
			if path, err := exec.LookPath(candidate); err == nil {
				b.path, b.missing = path, nil
				return
			}
		}
	})
	return b.missing
}

func flags() []string {
	return []string{
		"--headless", "--no-startup-window", "--no-first-run", "--no-default-browser-check", "--disable-gpu", "--disable-dev-shm-usage", "--mute-audio",
		"--hide-scrollbars", "--disable-smooth-scrolling", "--force-color-profile=srgb", "--password-store=basic", "--use-mock-keychain",
		// It has no network, and nothing to do with one.
		"--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic", "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-extensions", "--disable-default-apps",
		"--disable-component-extensions-with-background-pages", "--disable-breakpad", "--disable-crash-reporter", "--metrics-recording-only",
		"--disable-client-side-phishing-detection", "--disable-field-trial-config", "--enable-automation", "--log-level=3",
		// Every tab runs as if it were in front.
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		"--disable-hang-monitor", "--disable-ipc-flooding-protection", "--disable-prompt-on-repost",
		// A page's frames share its process, so that one session sees all its requests. A page that is left is gone.
		"--disable-site-isolation-trials", "--disable-back-forward-cache",
		"--disable-features=" + strings.Join(unwantedFeatures, ","),
	}
}

var unwantedFeatures = []string{
	// These would load https://host in place of http://host.
	"HttpsUpgrades", "HttpsFirstBalancedModeAutoEnable", "HttpsFirstModeV2ForEngagedSites",
	"IsolateSandboxedIframes", "IsolateOrigins", "site-per-process",
	// The Host decides which addresses a page may reach.
	"LocalNetworkAccessChecks",
	// These cost time on every page.
	"RenderDocument", "PaintHolding", "Translate", "MediaRouter", "OptimizationHints", "AutofillServerCommunication",
}

// process is a running browser.
type process struct {
	conn *devtools.Conn
	// isJoined says that others may use it too, and that it has a network of its own.
	isJoined bool

	mu       sync.Mutex
	contexts map[cdp.BrowserContextID]*browserContext
	windows  map[target.SessionID]*window
}

func start(program, profile string) (p *process, err error) {
	const longestStart = time.Minute
	ctx, cancel := context.WithTimeout(context.Background(), longestStart)
	defer cancel()
	p = &process{isJoined: isAddress(program), contexts: map[cdp.BrowserContextID]*browserContext{}, windows: map[target.SessionID]*window{}}
	verb := "start"
	if p.isJoined {
		verb = "join"
		p.conn, err = devtools.Dial(ctx, program, p.onEvent)
	} else {
		p.conn, err = devtools.Launch(ctx, program, profile, flags(), p.onEvent)
	}
	if err == nil {
		// Each new window waits until it has been set up.
		_, err = devtools.Call(ctx, p.conn.Browser, target.SetAutoAttach, target.SetAutoAttachParams{
			AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: new(true), Filter: target.Filter{{Type: "page"}},
		})
		if err != nil {
			p.conn.Close()
		}
	}
	if err != nil {
		return nil, &StartError{fmt.Errorf("cannot %s the browser %s: %.600w", verb, weburl.Redact(program), err)}
	}
	return p, nil
}

func (p *process) isAlive() bool {
	select {
	case <-p.conn.Done():
		return false
	default:
		return true
	}
}

type targetEvent struct {
	SessionID  target.SessionID
	TargetInfo struct {
		TargetID         target.ID
		BrowserContextID cdp.BrowserContextID
	}
}

func (p *process) onEvent(method string, params []byte) {
	switch method {
	case target.AttachedToTarget.Method:
		p.onAttached(devtools.Decode[targetEvent](params))
	case target.DetachedFromTarget.Method:
		id := devtools.Decode[targetEvent](params).SessionID
		p.conn.Drop(id)
		p.mu.Lock()
		closed := p.windows[id]
		delete(p.windows, id)
		p.mu.Unlock()
		if closed != nil {
			closed.context.remove(closed)
		}
	}
}

func (p *process) onAttached(event targetEvent) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if owner := p.contexts[event.TargetInfo.BrowserContextID]; owner != nil {
		p.windows[event.SessionID] = owner.add(event.SessionID, event.TargetInfo.TargetID)
		return
	}
	go func() { // it is somebody else's
		_, _ = devtools.Call(context.Background(), p.conn.Session(event.SessionID, nil), runtime.RunIfWaitingForDebugger, cdp.Empty{}) // it may be gone
		devtools.Send(p.conn.Browser, target.DetachFromTarget, target.DetachFromTargetParams{SessionID: event.SessionID})
		p.conn.Drop(event.SessionID)
	}()
}
