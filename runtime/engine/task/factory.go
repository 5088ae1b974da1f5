package task

import (
	"cmp"
	"context"
	"log/slog"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/task/choice"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// Factory makes tasks, and holds what they share. In a cluster there is one for each turn at a host; those of one
// process differ only in the fields from Records on.
type Factory struct {
	Settings *settings.Settings
	Hooks    Hooks
	Rules    Rules
	Log      *slog.Logger
	Problems *ProblemLog

	Fetcher   *fetch.Fetcher
	Domains   *choice.Domains
	Logins    *Logins
	Waits     *polite.WaitLog
	Own       *frontier.OwnHosts
	Frontier  *frontier.Frontier
	Selectors *health.SelectorLog
	Events    *pagelog.Log

	Records     store.Records
	Writer      store.Writer
	Coordinator Coordinator
	Shutdown    *Shutdown
}

// Rules are the part of a run's plan that concerns its tasks.
type Rules struct {
	// RefetchErrors passes over a 404 or 410 that an earlier process has cached.
	RefetchErrors bool
	// IsPiecemeal says that the run is one of a series that the user sees as a whole, as each statement in the shell is.
	// A cookie that one run sets is then left for the next, no request counts as a choice, and the script may hold text
	// from an earlier run's pages.
	IsPiecemeal bool
	// SkipsWaits reports whether a script's waits are skipped just now.
	SkipsWaits func() bool
	// Observe, if set, gets the Trace of each piece of work as it is committed, from any goroutine.
	Observe func(*Trace)
}

// Hooks are the script's functions that the engine calls besides its handlers. Each is nil if the script lacks it.
type Hooks struct {
	// Blocked reports whether a page is a block page, and LoggedOut whether it shows that the session has ended.
	Blocked, LoggedOut func(context.Context, *Page) (bool, error)
	// Login logs in. It may run any number of times.
	Login func(*Task) (Login, error)
	// Finish runs after the last page.
	Finish func(*Task) error
	// Failed is told of a page that has failed for good, and reports whether the script has dealt with that.
	Failed func(t *Task, visit *frontier.Visit, cause error) (isHandled bool, err error)
}

// Spec describes a task. The zero value is one that belongs to no page.
type Spec struct {
	// From is the queued page, and Inherited the choices that it was queued under.
	From      *frontier.QueuedPage
	Inherited choice.Inheritance
	// Page is its response, if a handler is to get one, and Prelude what that was fetched with.
	Page    *Page
	Prelude choice.Prelude
	// Turn is set in a crawl, and Journal for a plain script.
	Turn    Turn
	Journal Journal
	// Ended is set for the hook finish, and is the run whose items that reads.
	Ended store.View
}

// Turn is a page's place among those of its host, which the scheduler runs side by side.
type Turn interface {
	// StepAside lets the next pages go on without this one, which is about to wait.
	StepAside()
	// Await returns once the earlier pages have submitted their commits or stepped aside.
	Await()
}

// Journal makes a plain script resumable, by recording its task as it goes.
type Journal interface {
	// Wrap returns a Source that records another's answers, and gives the recorded ones in a replay.
	Wrap(live Source) Source
	// BeginStep says that the script has got past its last request or loop, so that no retry need repeat that.
	BeginStep()
	// Flush is called after each effect, and commits those that no loop can undo any more.
	Flush(t *Task)
}

// standalone is the Turn of a task that holds up no other, and the Journal of one that is committed as a whole.
type standalone struct{}

func (standalone) StepAside()              {}
func (standalone) Await()                  {}
func (standalone) Wrap(live Source) Source { return live }
func (standalone) BeginStep()              {}
func (standalone) Flush(*Task)             {}

// New begins a task, which must be closed.
func (f *Factory) New(spec Spec) *Task {
	from := spec.From
	t := f.newTask(spec, f.Domains.NewHistory(spec.Inherited, choice.Role{
		IsIgnored:  f.Rules.IsPiecemeal,
		IsOpening:  isOpening(from) && spec.Ended == nil,
		IsFollowed: from != nil && from.Followed,
	}))
	t.trace = f.NewTrace(from, spec.Page)
	t.source = t.trace.wrap(t.journal.Wrap(&live{factory: f, ctx: t.ctx, turn: t.turn, from: from.Link(), asker: t.asker()}))
	if from != nil {
		t.batch = f.Frontier.NewBatch(from, spec.Page.response())
	}
	if page := spec.Page; page != nil {
		t.give(page)
		t.readings.own = t.readings.of(page)
		_ = t.interruptIf(t.history.FollowQueued(spec.Prelude, page.Response, &page.use)) // the task's context tells
	}
	return t
}

// isOpening reports whether a task is a plain script, a crawl's start or a start page's handler.
func isOpening(from *frontier.QueuedPage) bool {
	return from == nil || from.Request == nil || from.IsStart
}

// newTask returns one that still lacks its source.
func (f *Factory) newTask(spec Spec, history *choice.History) *Task {
	t := &Task{
		factory: f, from: spec.From, page: spec.Page, history: history, ended: spec.Ended, hasRead: f.Rules.IsPiecemeal || spec.Ended != nil,
		turn: cmp.Or[Turn](spec.Turn, standalone{}), journal: cmp.Or[Journal](spec.Journal, standalone{}),
	}
	t.ctx, t.cancel = context.WithCancelCause(f.Shutdown.Aborting)
	return t
}

// AddJudges has the script's hooks blocked and logged_out look at a call's response. They see depth and data as the
// page's.
func (f *Factory) AddJudges(ctx context.Context, call *fetch.Call, depth int, data []byte) {
	judge := func(hook func(context.Context, *Page) (bool, error)) func(*fetch.Response) (bool, error) {
		if hook == nil {
			return nil
		}
		return func(response *fetch.Response) (bool, error) {
			return hook(ctx, &Page{Response: response, Depth: depth, Data: data})
		}
	}
	call.Blocked, call.LoggedOut = judge(f.Hooks.Blocked), judge(f.Hooks.LoggedOut)
}
