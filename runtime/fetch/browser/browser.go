// Package browser renders pages in the user's own Chromium. The browser has no network: it can resolve no host, and
// each request that it makes is answered by the caller.
package browser

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"scrape/runtime/fetch/retry"

	"github.com/chromedp/chromedp"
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

// Job is one page to render.
type Job struct {
	URL, UserAgent string
	Steps          Steps
	// Timeout bounds the time in which no request is being answered.
	Timeout time.Duration
	Cookies []Cookie
	// Load answers a request, or returns nil to fail it. It is called concurrently, and never after Render returns.
	Load func(context.Context, *Request) *Response
}

// Request is what the browser asks for. Images, media and fonts are never asked for.
type Request struct {
	Method, URL string
	Header      http.Header
	Body        []byte
	// IsStatic is set for scripts and styles, and IsData for what scripts fetch.
	IsStatic, IsData bool
}

// Response answers a Request.
type Response struct {
	Status int
	Header http.Header
	Body   []byte
}

// Cookie is a cookie on its way to or from the browser.
type Cookie struct {
	Name, Value                string
	Domain, Path               string
	HostOnly, Secure, HTTPOnly bool
	Expires                    time.Time
}

// Result is a rendered page.
type Result struct {
	URL, HTML string
	// Value is the JSON of the step Eval, or nil.
	Value   []byte
	Cookies []Cookie
}

// ErrCrashed says that the browser or the page's process has died. The next Render starts it again.
var ErrCrashed = errors.New("the browser has crashed")

// StartError says that the browser cannot be started.
type StartError struct{ error }

// PageError says that a page has not done what its steps need.
type PageError struct {
	Message  string
	TimedOut bool
}

func (e *PageError) Error() string { return e.Message }

// Browser starts on first use. It is safe for concurrent use, and must be closed.
type Browser struct {
	// Program is a name or a path, or "" to search. Profile is a folder that the browser has to itself.
	Program, Profile string

	find    sync.Once
	path    string
	missing error
	tabs    chan struct{}

	mu      sync.Mutex
	running context.Context
	quit    func()
}

const tabsAtOnce = 4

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

// Find returns an error that says what to do if there is no browser.
func (b *Browser) Find() error {
	b.find.Do(func() {
		b.tabs = make(chan struct{}, tabsAtOnce)
		candidates := []string{b.Program}
		b.missing = fmt.Errorf("render needs Chromium or Chrome, and the setting browser, %q, is no program", b.Program)
		if b.Program == "" {
			candidates = usualPrograms()
			b.missing = errors.New("render needs Chromium or Chrome, and none is on PATH; install one, or give its path in the setting browser")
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

// process returns the running browser. It is driven through a pipe, and ends when this process does, however that is.
func (b *Browser) process() (context.Context, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.running != nil && b.running.Err() == nil {
		return b.running, nil
	}
	b.end()
	allocator, endAllocator := chromedp.NewExecAllocator(context.Background(), slices.Concat(chromedp.DefaultExecAllocatorOptions[:],
		[]chromedp.ExecAllocatorOption{
			chromedp.ExecPath(b.path), chromedp.UserDataDir(b.Profile), chromedp.DisableGPU, chromedp.WindowSize(1280, 1024),
			chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.Flag("no-proxy-server", true),
			chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"),
			chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-crash-reporter", true),
			chromedp.Flag("disable-popup-blocking", false),
		})...)
	quiet := func(string, ...any) {}
	running, endBrowser := chromedp.NewContext(allocator, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	b.running, b.quit = running, func() {
		endBrowser()
		endAllocator()
	}
	const longestStart = time.Minute
	defer time.AfterFunc(longestStart, endBrowser).Stop()
	if err := chromedp.Do(running); err != nil {
		b.end()
		return nil, &StartError{fmt.Errorf("cannot start the browser %s: %.500w", b.path, err)}
	}
	return running, nil
}

// end is called under the lock. It also clears what a killed run has left.
func (b *Browser) end() {
	if b.quit != nil {
		closing, cancel := context.WithTimeout(b.running, 2*time.Second)
		_ = chromedp.Cancel(closing) // quit kills one that has not closed
		cancel()
		b.quit()
	}
	b.running, b.quit = nil, nil
	_ = os.RemoveAll(b.Profile) // the browser copes with what stays
}

// Close ends the browser, if it runs.
func (b *Browser) Close() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.quit != nil {
		b.end()
	}
}

// Render runs a page in a tab that shares nothing with any other.
func (b *Browser) Render(ctx context.Context, job Job) (*Result, error) {
	if err := b.Find(); err != nil {
		return nil, &StartError{err}
	}
	select {
	case b.tabs <- struct{}{}:
		defer func() { <-b.tabs }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	process, err := b.process()
	if err != nil {
		return nil, err
	}
	result, err := render(ctx, process, job)
	var inPage *PageError
	if err == nil || ctx.Err() != nil || errors.As(err, &inPage) {
		return result, err
	}
	// Its death shows in a call a moment before it does in the context.
	_ = retry.Sleep(process, 200*time.Millisecond)
	return nil, fmt.Errorf("%w (%.200v)", ErrCrashed, err) //nolint:errorlint // the cause must not pass for the caller's own
}
