package luabind

import (
	"context"
	"errors"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/task"

	lua "github.com/yuin/gopher-lua"
)

// runHook calls a hook that may come in the middle of a fetch. t is nil for one that only looks at a page.
func (s *Script) runHook(ctx context.Context, t *task.Task, hook func(*instance) error) error {
	if s.plain == nil {
		return s.withFreshVM(ctx, t, hook)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.plain.instance.callHookInline(t, hook)
}

// engineHooks returns the hooks that a script has defined, as the engine calls them.
func (s *Script) engineHooks(defined map[string]lua.LValue) (hooks task.Hooks) {
	if defined["blocked"] != nil {
		hooks.Blocked = s.judge("blocked")
	}
	if defined["logged_out"] != nil {
		hooks.LoggedOut = s.judge("logged_out")
	}
	if defined["login"] != nil {
		hooks.Login = s.logIn
	}
	if defined["finish"] != nil {
		hooks.Finish = s.finish
	}
	if defined["failed"] != nil {
		hooks.Failed = s.failed
	}
	return hooks
}

// judge returns a hook that says yes or no of a page.
func (s *Script) judge(hook string) func(context.Context, *task.Page) (bool, error) {
	return func(ctx context.Context, page *task.Page) (verdict bool, err error) {
		err = s.runHook(ctx, nil, func(in *instance) error {
			result, err := in.call(in.hooks[hook], in.newPage(page))
			verdict = lua.LVAsBool(result)
			return err
		})
		return verdict, err
	}
}

// finish is the hook of that name. A plain script's runs on its own VM, and so sees what the script has left in its variables.
func (s *Script) finish(t *task.Task) error {
	call := func(in *instance) error {
		_, err := in.call(in.hooks["finish"])
		return err
	}
	if s.plain == nil {
		return s.withFreshVM(t.Context(), t, call)
	}
	in := s.plain.instance
	in.task, in.phase = t, inPlainScript
	in.watch(t.Context())
	defer in.endCall()
	return call(in)
}

// failed is the hook of that name.
func (s *Script) failed(t *task.Task, visit *frontier.Visit, cause error) (handled bool, err error) {
	err = s.withFreshVM(t.Context(), t, func(in *instance) error {
		request := in.newRecord("url", lua.LString(visit.URL.String()), "method", lua.LString(visit.Method),
			"handler", lua.LString(visit.Handler), "depth", lua.LNumber(visit.Depth), "data", in.thaw(visit.Data))
		if inScript, ok := errors.AsType[*task.ScriptError](cause); ok && inScript.Fetch != nil {
			cause = inScript.Fetch
		}
		result, err := in.call(in.hooks["failed"], request, in.errorTable(cause))
		handled = lua.LVAsBool(result)
		return err
	})
	return handled, err
}
