// Package runtime is the engine: it schedules a Script's pages, commits what its handlers do, and delivers the
// items. It knows neither Lua nor the terminal.
package runtime

import (
	"context"
	"net/http"
	"time"

	"scrape/runtime/fetch"
	"scrape/runtime/web/dom"
)

// Script is a loaded scraper. Its methods may be called concurrently, and each call starts afresh.
type Script interface {
	Settings() *Settings
	// Plain reports whether the script has no handlers, so that Start is all of it.
	Plain() bool
	// Handlers lists the handlers' names.
	Handlers() []string
	// Sources returns the files loaded so far, by their path from the script's folder, each with its SourceHash.
	// The caller must not change the map.
	Sources() map[string]string
	// HashSource returns the SourceHash of a file that may not have been loaded, or "" if it is unreadable.
	HashSource(path string) string

	// TakeNews returns what is new since it was last called: the variables and other files that the script has read,
	// each with its HashInput, and the texts in it or in its variables that may name hosts.
	TakeNews() (inputs map[string]string, mentions []string)
	// HashInput identifies the present contents of such a variable or file.
	HashInput(name string) string

	// Start queues the first pages, or runs a plain script from top to bottom.
	Start(t *Task) error
	// Handle runs a handler on a page.
	Handle(t *Task, handler string, page *Page) error
	// Blocked reports whether a page is a block page. It is called only if Settings().HasBlocked.
	Blocked(ctx context.Context, page *Page) (bool, error)
	// Login logs in, and LoggedOut reports whether a page shows that the session has ended. Each is called only if
	// the settings say that the script has it.
	Login(t *Task) (Login, error)
	LoggedOut(ctx context.Context, page *Page) (bool, error)
	// Failed tells the script of a page that has failed for good, and reports whether the script handled that.
	// It is called only if Settings().HasFailed.
	Failed(t *Task, visit *Visit, cause error) (handled bool, err error)
}

// The name of an input is one of these and the variable's name or the file's path.
const (
	VariableInput = "variable "
	FileInput     = "file "
)

// OwnFile is the hash of a file that the script writes too, so that a change in it says nothing.
const OwnFile = "own"

// Login is what a login has given.
type Login struct {
	// Header goes to the script's own hosts from now on.
	Header http.Header
	// Inputs are those that it read.
	Inputs map[string]string
}

// NoHooks gives a Script the hooks that its settings say it lacks.
type NoHooks struct{}

// Blocked implements Script.
func (NoHooks) Blocked(context.Context, *Page) (bool, error) { return false, nil }

// Login implements Script.
func (NoHooks) Login(*Task) (Login, error) { return Login{}, nil }

// LoggedOut implements Script.
func (NoHooks) LoggedOut(context.Context, *Page) (bool, error) { return false, nil }

// Page is a response together with how the crawl came to it.
type Page struct {
	*fetch.Response
	Depth int
	// Data is the visit's, in the script's own encoding.
	Data []byte

	// reader is nil for the page of a hook. isTouched says that the script has looked at the page at all, and isRead
	// at its body.
	reader            *Task
	isTouched, isRead bool
}

// Touch notes that the script has looked at something of the page other than its body.
func (p *Page) Touch() {
	if p.isTouched = true; p.reader != nil {
		p.reader.hasRead = true
	}
}

// Read notes that it has looked at the body. A request whose body it leaves alone was made for its effect.
func (p *Page) Read() {
	p.Touch()
	p.isRead = true
}

// Keep notes that the script puts the page by, to read it after a later request.
func (p *Page) Keep() { p.isRead = true }

// Visit is a page to queue.
type Visit struct {
	*fetch.Request
	Handler string
	Data    []byte
	// Label keeps apart visits of one request for one handler. It is the option key.
	Label    string
	Priority float64
	// Followed visits keep within the site's hosts and out of traps, and pass over what is no page unless All is set.
	Followed, All bool
	// Sitemap is set where the URL is a list of the pages to queue.
	Sitemap *SitemapFilter
	// Anchor is the link's element, if it has one. It is not kept.
	Anchor dom.Node
	// Depth is set by the engine.
	Depth int
}

// ScriptError is a failure that a script raised or let through.
type ScriptError struct {
	// Message begins with the file and line where they are known.
	Message string
	// Detail shows the place, on further lines.
	Detail string
	// Fetch is the request's failure, if that is what was raised.
	Fetch *fetch.Error
	// Cause is Message without what differs from page to page.
	Cause string
	// Place is the file and line, or "".
	Place string
}

func (e *ScriptError) Error() string { return e.Message }

// World replaces what a script sees outside the engine. Nil functions mean the real clock and environment; a given
// clock also seeds the random numbers.
type World struct {
	Now       func() time.Time
	LookupEnv func(name string) (value string, isSet bool)
}
