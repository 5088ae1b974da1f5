package luabind

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/task"
	"scrape/runtime/web/sheet"
)

// phase is which part of a script is running.
type phase int

const (
	atTopLevel phase = iota
	// inHandler covers the start function and the hooks too.
	inHandler
	inPlainScript
)

// instance is one VM with the script's modules. It serves one call of the script at a time.
type instance struct {
	*lua51.VM
	script *Script
	on     *lua.LTable
	// modules names the tables that are no data.
	modules    map[*lua.LTable]string
	metatables struct{ page, node, form, headers, failure, breaker, tab *lua.LTable }
	pristine   []tableSnapshot
	builtins   map[lua.LValue]bool
	uses       int
	// noted holds the selectors that the engine has been told of, and how many of their first matches.
	noted map[health.SelectorUse]int
	// shell is set for the instance behind a prompt.
	shell *Shell

	session
}

// session is what an instance knows only for one call.
type session struct {
	phase phase
	task  *task.Task
	page  *task.Page
	hooks map[string]lua.LValue
	// siteSeen is set by site{}.
	siteSeen bool
	topLevel topLevel
	// undoLogs are those of the browses that may have to run again.
	undoLogs []*undoLog
	// openRows holds the files that rows has not read to their end.
	openRows map[*sheet.File]bool
	// output is the file that io.write writes to, or nil for the console.
	output lua.LValue
	// inInlineHook says that callHookInline is running, under the script's lock.
	inInlineHook bool
	// loginInputs is set while login runs, and gets the names of what it reads.
	loginInputs map[string]string

	// misses are the latest selectors that found nothing, to explain an error about nil.
	misses  []miss
	emitted bool

	// loading is set in the script's first execution. loadFault and loadError then make a failure one of loading.
	loading   *plainRun
	loadFault error
	loadError *lua51.Error
	lastError *lua51.Error

	ctx      context.Context
	cancel   context.CancelCauseFunc
	watchdog *time.Timer
	memory   memoryUse
}

func instanceOf(L *lua.LState) *instance { return lua51.Of(L).Owner.(*instance) }

func (s *Script) newInstance() *instance {
	in := &instance{VM: lua51.New(s.Stderr), script: s, modules: map[*lua.LTable]string{}, noted: map[health.SelectorUse]int{}}
	in.Owner, in.AfterCollection = in, in.checkMemory
	if s.Now != nil {
		in.Now, in.Seed = s.Now, func() uint64 { return uint64(s.Now().Unix()) }
	}
	if s.LookupEnv != nil {
		in.LookupEnv = s.LookupEnv
	}
	in.openModules()
	in.watchOutside()
	in.watchTableFunctions()
	in.pristine, in.builtins = in.snapshotReachable(), in.findBuiltins()
	return in
}

// errTooLong ends a call that computes past max_compute.
var errTooLong = errors.New("computed for too long")

// watch makes the VM stop when ctx ends or the script has computed for too long.
func (in *instance) watch(ctx context.Context) {
	in.unwatch()
	watched, cancel := context.WithCancelCause(ctx)
	in.ctx, in.cancel = watched, cancel
	in.watchdog = time.AfterFunc(in.script.settings.MaxCompute, func() { cancel(errTooLong) })
	in.SetContext(watched)
}

func (in *instance) unwatch() {
	if in.watchdog != nil {
		in.watchdog.Stop()
		in.cancel(nil)
	}
}

// waiting runs something that is not the script's own computing, after which the count starts again.
func (in *instance) waiting(wait func()) {
	in.watchdog.Stop()
	defer in.watchdog.Reset(in.script.settings.MaxCompute)
	// A login that waits lends the VM to the hooks that judge pages. Their requests hold the host's slots until then,
	// and the login needs one.
	if in.inInlineHook {
		in.script.mu.Unlock()
		defer in.script.mu.Lock()
	}
	wait()
}

// run executes the script's top level, and then body.
func (in *instance) run(ctx context.Context, t *task.Task, body func() error) error {
	in.task, in.memory = t, memoryUse{heapAtStart: lua51.LiveHeap()}
	in.watch(ctx)
	defer in.endCall()
	if _, err := in.call(in.L.NewFunctionFromProto(in.script.files.Main.Proto)); err != nil {
		return err
	}
	in.phase = inHandler
	return body()
}

// endCall frees what a call of the script may have left open.
func (in *instance) endCall() {
	in.unwatch()
	in.Reset()
	for file := range in.openRows {
		file.Close()
	}
	in.openRows = nil
}

// call runs a Lua function and returns its first result. The error is a *task.ScriptError, or the cause of an
// interruption.
func (in *instance) call(function lua.LValue, args ...lua.LValue) (lua.LValue, error) {
	results, raised := in.Call(function, args...)
	if raised == nil {
		return append(results, lua.LNil)[0], nil
	}
	return lua.LNil, in.explain(raised)
}

func (in *instance) explain(raised *lua51.Error) error {
	in.lastError = raised
	var tooMuch *memoryError
	switch cause := context.Cause(in.ctx); {
	case errors.As(cause, &tooMuch):
		raised.Value, in.uses = lua.LString(tooMuch.Error()), maxUses // its threads may still lead to what it held
		return in.scriptError(raised, true)
	case errors.Is(cause, errTooLong):
		raised.Value = lua.LString(fmt.Sprintf("the script computed for more than %s without a fetch (max_compute)", in.script.settings.MaxCompute))
		return in.scriptError(raised, true)
	case cause != nil:
		return cause
	}
	return in.scriptError(raised, false)
}

// failToLoad raises an error that, if it ends the first execution, means that the script does not load.
func (in *instance) failToLoad(L *lua.LState, position lua51.Position, message string) {
	in.loadError = &lua51.Error{Value: lua.LString(position.Prefix() + message), Undefined: true}
	lua51.Reraise(L, in.loadError)
}

func (in *instance) failedToLoad(err error) bool { return err != nil && in.lastError == in.loadError }

func (in *instance) handlerNames() (names []string) {
	in.on.ForEach(func(name, _ lua.LValue) { names = append(names, name.String()) })
	slices.Sort(names)
	return names
}

func (in *instance) hasHandlers() bool {
	return len(in.handlerNames()) > 0 || in.script.files.DefinesHandlers()
}

func (in *instance) hasStart() bool {
	return len(in.script.settings.Start) > 0 || in.hooks["start"] != nil
}

// needTask returns the task for a function that uses the engine. In the first execution of a script with no
// handlers, this is where loading ends and the run begins.
func (in *instance) needTask(c *call) *task.Task {
	switch {
	case in.phase == atTopLevel && in.loading != nil && (in.shell != nil || !in.hasHandlers() && !in.hasStart()):
		var task *task.Task
		in.waiting(func() {
			in.loading.needsTask <- struct{}{}
			task = <-in.loading.task
		})
		if task == nil {
			c.interrupt(context.Canceled)
		}
		in.task, in.phase = task, inPlainScript
		in.watch(task.Context())
	case in.phase == atTopLevel && in.loading != nil && !in.hasHandlers():
		in.failToLoad(c.L, lua51.Where(c.L, 1), "site has a start, so the script needs function on.start(page); move "+c.name+" into it")
	case in.phase == atTopLevel:
		c.mistake("%s", source.TopLevelCall(c.name))
	case in.task == nil:
		c.mistake("%s cannot be called in blocked or logged_out, which only look at their page", c.name)
	case in.task.InLogin() && !allowedInLogin(c.name):
		c.mistake("%s cannot be called in login, which may run any number of times; it can fetch, browse and submit forms", c.name)
	}
	return in.task
}

func allowedInLogin(function string) bool {
	return !strings.HasPrefix(function, "state.") && !strings.HasSuffix(function, ":follow") &&
		!slices.Contains([]string{"emit", "visit", "sitemap"}, function)
}

// restore makes the instance as good as new.
func (in *instance) restore() {
	in.session = session{}
	for i := range in.pristine {
		in.pristine[i].restore()
	}
}

// callHookInline runs a plain script's hook on the script's own VM, which is waiting for a fetch meanwhile: loading the
// script withFreshVM would run all of it again.
func (in *instance) callHookInline(t *task.Task, hook func(*instance) error) error {
	own, inputs, wasInHook := in.task, in.loginInputs, in.inInlineHook
	in.task, in.loginInputs, in.inInlineHook = t, nil, true
	in.watchdog.Reset(in.script.settings.MaxCompute)
	defer func() {
		in.watchdog.Stop()
		in.task, in.loginInputs, in.inInlineHook = own, inputs, wasInHook
	}()
	return hook(in)
}
