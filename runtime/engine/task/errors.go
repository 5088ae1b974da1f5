package task

import (
	"cmp"
	"errors"

	"scrape/runtime/fetch"
	"scrape/runtime/web/secret"
)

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

// ErrPageLimit ends a plain script, without failing it, at max_pages or --limit.
var ErrPageLimit = errors.New("page limit reached")

// isScriptsFault reports whether err is for the script to see, rather than an interruption.
func isScriptsFault(err error) bool {
	var inFetch *fetch.Error
	var inScript *ScriptError
	return errors.As(err, &inFetch) || errors.As(err, &inScript)
}

// CauseOf returns the text by which like failures are grouped. It is masked, because it is stored and then shown by
// processes that do not know the script's secrets.
func CauseOf(err error) string {
	var inScript *ScriptError
	var inFetch *fetch.Error
	switch {
	case errors.As(err, &inScript):
		return secret.MaskValues(cmp.Or(inScript.Cause, inScript.Message))
	case errors.As(err, &inFetch):
		return secret.MaskValues(inFetch.Cause)
	}
	return secret.MaskValues(err.Error())
}
