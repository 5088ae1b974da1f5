package task

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"

	"scrape/runtime/fetch"
	"scrape/runtime/web/secret"
)

// DetailKey names the attribute of a log record that holds further lines, such as the script's line of an error.
const DetailKey = "detail"

// ProblemLog logs failures, and keeps one that repeats on thousands of pages from flooding the console: its repeats
// are debug records.
type ProblemLog struct {
	Log *slog.Logger

	mu sync.Mutex
	// byCause and byPlace count the failures so far.
	byCause, byPlace map[string]int
}

const (
	scriptErrorsShown = 1
	// errorsShownPerLine holds where the message differs from page to page.
	errorsShownPerLine = 3
	fetchErrorsShown   = 5
	causesTracked      = 1000
)

// Report logs a failure. where says which of the script's functions was running and for which page, or is "".
func (p *ProblemLog) Report(err error, where string) {
	var inScript *ScriptError
	if !errors.As(err, &inScript) {
		p.Log.Log(context.Background(), p.levelOf(CauseOf(err), fetchErrorsShown, ""), err.Error())
		return
	}
	detail := inScript.Detail
	if where != "" {
		detail += "  in " + where
	}
	p.Log.Log(context.Background(), p.levelOf(CauseOf(err), scriptErrorsShown, inScript.Place), err.Error(), DetailKey, detail)
}

// levelOf counts a failure, of whose cause so many are shown.
func (p *ProblemLog) levelOf(cause string, shown int, place string) slog.Level {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.byPlace == nil {
		p.byPlace = map[string]int{}
	}
	if p.byCause == nil || len(p.byCause) > causesTracked {
		p.byCause = map[string]int{}
	}
	p.byCause[cause]++
	if p.byCause[cause] > shown {
		return slog.LevelDebug
	}
	p.byPlace[place]++
	if place != "" && p.byPlace[place] > errorsShownPerLine {
		return slog.LevelDebug
	}
	return slog.LevelError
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
