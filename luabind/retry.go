package luabind

import (
	"errors"
	"fmt"
	"time"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/retry"
)

// loop is one call of retry, the retry loop.
type loop struct {
	*call
	policy retry.Policy
	// capsWait is set where the loop has its own max_wait, which bounds even a fixed wait.
	capsWait                      bool
	try, accept, catch, otherwise lua.LValue
}

func (c *call) readLoop() *loop {
	l := &loop{call: c, policy: c.in.script.settings.Retry}
	l.policy.Attempts = retry.Default().Attempts
	options := c.table(1, "options")
	if options.RawGetString("backoff") != lua.LNil {
		l.policy.Wait = nil
	}
	l.capsWait = options.RawGetString("max_wait") != lua.LNil
	shared := settings.RetryFields(&l.policy)
	fields := option.Fields{"attempts": shared["attempts"], "wait": shared["wait"], "backoff": shared["backoff"], "max_wait": shared["max_wait"]}
	steps := map[string]*lua.LValue{"try": &l.try, "accept": &l.accept, "catch": &l.catch, "otherwise": &l.otherwise}
	c.options(options, fields, steps)
	for name, step := range steps {
		c.function(*step, name)
	}
	if l.try == lua.LNil {
		c.mistake("retry needs try = function() ... end")
	}
	return l
}

func retryLoop(c *call) int {
	l, task := c.readLoop(), c.task()
	for attempt := 1; ; attempt++ {
		results, raised := l.attempt(task, attempt)
		if raised == nil {
			return c.give(results...)
		}
		if raised.Undefined {
			lua51.Reraise(c.L, raised)
		}
		failure := errors.New(c.in.errorText(raised.Value))
		if !l.goesOn(raised.Value, attempt) {
			if l.otherwise == lua.LNil {
				lua51.Reraise(c.L, raised)
			}
			c.in.script.Log.Warn(fmt.Sprintf("%v; attempt %d of %d failed, falling back", failure, attempt, l.policy.Attempts))
			return c.give(l.run(l.otherwise, raised.Value)...)
		}
		var err error
		c.in.waiting(func() { err = task.AwaitRetry(failure, attempt, l.policy.Attempts, l.wait(attempt)) })
		c.check(err)
	}
}

// attempt runs try and accept, and has the task undo what they did if either fails.
func (l *loop) attempt(task *task.Task, number int) (results []lua.LValue, raised *lua51.Error) {
	succeeded := false
	task.BeginAttempt(number)
	defer func() { task.EndAttempt(succeeded) }()
	if results, raised = lua51.Try(l.L, l.try, lua.LNumber(number)); raised == nil && l.accept != lua.LNil {
		var verdict []lua.LValue
		if verdict, raised = lua51.Try(l.L, l.accept, results...); raised == nil && (len(verdict) == 0 || lua.LVIsFalse(verdict[0])) {
			raised = &lua51.Error{Value: l.in.errorTable(rejection(results))}
		}
	}
	succeeded = raised == nil
	return results, raised
}

func rejection(results []lua.LValue) *fetch.Error {
	rejected := &fetch.Error{Kind: fetch.Rejected, Cause: "result rejected by accept", Retryable: true}
	if holder, isData := append(results, lua.LNil)[0].(*lua.LUserData); isData {
		if p, isPage := holder.Value.(*page); isPage {
			rejected.URL, rejected.Status = p.Final.String(), p.Status
		}
	}
	return rejected
}

// goesOn runs catch, and reports whether another attempt is to follow.
func (l *loop) goesOn(raised lua.LValue, attempt int) bool {
	verdict := lua.LNil
	if l.catch != lua.LNil {
		verdict = append(l.run(l.catch, raised, lua.LNumber(attempt)), lua.LNil)[0]
	}
	failed := l.in.fetchError(raised)
	hopeless := failed != nil && failed.Hopeless()
	return attempt < l.policy.Attempts && verdict != lua.LFalse && (!hopeless || verdict == lua.LTrue)
}

// run calls a step whose error ends the loop.
func (l *loop) run(step lua.LValue, args ...lua.LValue) []lua.LValue {
	results, raised := lua51.Try(l.L, step, args...)
	if raised != nil {
		lua51.Reraise(l.L, raised)
	}
	return results
}

func (l *loop) wait(attempt int) time.Duration {
	if l.capsWait {
		return min(l.policy.Delay(attempt), l.policy.MaxWait)
	}
	return l.policy.Delay(attempt)
}
