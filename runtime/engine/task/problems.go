package task

import (
	"context"
	"errors"
	"log/slog"
	"sync"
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
