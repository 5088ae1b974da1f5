package luabind

import (
	"context"
	"errors"

	lua "github.com/yuin/gopher-lua"

	"scrape/runtime"
)

// runHook calls a hook that may come in the middle of a fetch. t is nil for one that only looks at a page.
func (s *Script) runHook(ctx context.Context, t *runtime.Task, hook func(*instance) error) error {
	if s.plain == nil {
		return s.afresh(ctx, t, hook)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.plain.instance.interject(t, hook)
}

func (s *Script) judge(ctx context.Context, hook string, page *runtime.Page) (verdict bool, err error) {
	err = s.runHook(ctx, nil, func(in *instance) error {
		result, err := in.call(in.hooks[hook], in.newPage(page))
		verdict = lua.LVAsBool(result)
		return err
	})
	return verdict, err
}

// Blocked implements runtime.Script.
func (s *Script) Blocked(ctx context.Context, page *runtime.Page) (bool, error) {
	return s.judge(ctx, "blocked", page)
}

// LoggedOut implements runtime.Script.
func (s *Script) LoggedOut(ctx context.Context, page *runtime.Page) (bool, error) {
	return s.judge(ctx, "logged_out", page)
}

// Failed implements runtime.Script.
func (s *Script) Failed(t *runtime.Task, visit *runtime.Visit, cause error) (handled bool, err error) {
	err = s.afresh(t.Context(), t, func(in *instance) error {
		request := in.newRecord("url", lua.LString(visit.URL.String()), "method", lua.LString(visit.Method),
			"handler", lua.LString(visit.Handler), "depth", lua.LNumber(visit.Depth), "data", in.thaw(visit.Data))
		var inScript *runtime.ScriptError
		if errors.As(cause, &inScript) && inScript.Fetch != nil {
			cause = inScript.Fetch
		}
		result, err := in.call(in.hooks["failed"], request, in.errorTable(cause))
		handled = lua.LVAsBool(result)
		return err
	})
	return handled, err
}
