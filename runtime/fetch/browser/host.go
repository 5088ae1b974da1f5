package browser

import (
	"context"
	"net/http"
	"time"
)

// Job is what a Tab is lent for.
type Job struct {
	Host      Host
	UserAgent string
	// Account is the same for pages that may see what the others have left in the browser.
	Account string
	// Timeout bounds, for each action, the time in which no request is being answered.
	Timeout time.Duration
	// LoadsPictures has the Host asked for images and fonts. Otherwise an image is one clear pixel.
	LoadsPictures bool
}

// Host is all that a page has of the outside. Its methods are called concurrently, and never after the tab is closed.
// An error from one of them ends the tab, whose action then returns it.
type Host interface {
	// Load answers a request. A nil Response fails it in the page.
	Load(context.Context, *Request) (*Response, error)
	// Cookies returns those that scripts at a URL's host may read, and SetCookie takes one that a script has set or,
	// by an expiry in the past, removed.
	Cookies(url string) ([]Cookie, error)
	SetCookie(Cookie) error
	// Storage returns what an origin has stored, and ChangeStorage takes a page's changes to that.
	Storage(origin string) (Storage, error)
	ChangeStorage(origin string, changes StorageChanges) error
	// Note takes something that the page has done, which may explain a missing result.
	Note(kind NoteKind, text string)
}

// NoteKind says what a note's text is.
type NoteKind int

// The kinds of note.
const (
	// ScriptError is an exception that no script of the page has caught.
	ScriptError NoteKind = iota
	// Stream is the URL of a WebSocket or an event stream, which is not connected.
	Stream
	// EndlessScroll is the URL of a page that still grew when the step scroll ended.
	EndlessScroll
)

// RequestKind says what a request is for.
type RequestKind int

// The kinds of request.
const (
	// Navigation is for a window's document, and Frame for that of a frame.
	Navigation RequestKind = iota
	Frame
	// Data is what scripts fetch, and Preflight the browser's question whether they may.
	Data
	Preflight
	// Code is a script or a style, and Picture an image or a font.
	Code
	Picture
)

// Request is what the browser asks for. Its Header has no cookies.
type Request struct {
	Kind        RequestKind
	Method, URL string
	Header      http.Header
	Body        []byte
	// Initiator is set for Data and Preflight. It returns the URL of the script that has begun it, or "", and may wait.
	Initiator func() string
	// IsPoll says that the page keeps repeating it, and is no longer waited for.
	IsPoll bool
}

// Response answers a Request. The browser follows a redirect itself.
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

// Storage is an origin's localStorage and sessionStorage. Each key begins with "local:" or "session:".
type Storage map[string]string

// StorageChanges holds the new value of each key that has one, and nil for one that is removed.
type StorageChanges map[string]*string

// ChangesTo returns what turns s into other.
func (s Storage) ChangesTo(other Storage) StorageChanges {
	changes := StorageChanges{}
	for key := range s {
		if _, stays := other[key]; !stays {
			changes[key] = nil
		}
	}
	for key, value := range other {
		if old, was := s[key]; !was || old != value {
			changes[key] = &value
		}
	}
	return changes
}

// Apply makes changes.
func (s Storage) Apply(changes StorageChanges) {
	for key, value := range changes {
		if value == nil {
			delete(s, key)
		} else {
			s[key] = *value
		}
	}
}
