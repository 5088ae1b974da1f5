package lua51

import (
	"iter"

	lua "github.com/yuin/gopher-lua"
)

// coroutine runs on a Go coroutine. gopher-lua's own crash on a yield inside pcall, and their errors would bypass
// onError. One that is dead is no longer in the VM's map.
type coroutine struct {
	thread *lua.LState
	body   *lua.LFunction
	// active is set while it is running or has resumed another.
	active bool
	// values pass in both directions.
	values []lua.LValue
	err    *Error

	resume  func() (struct{}, bool)
	yield   func(struct{}) bool
	abandon func()
}

func (vm *VM) openCoroutine() {
	vm.Library("coroutine", map[string]lua.LGFunction{
		"create": func(L *lua.LState) int { return Return(L, vm.newCoroutine(checkFunction(L, 1))) },
		"resume": func(L *lua.LState) int {
			results, err := vm.resume(L, checkThread(L), Arguments(L, 2))
			return returnOutcome(L, results, err)
		},
		"wrap": func(L *lua.LState) int {
			thread := vm.newCoroutine(checkFunction(L, 1))
			return Return(L, Function(func(L *lua.LState) int {
				results, err := vm.resume(L, thread, Arguments(L, 1))
				if err != nil {
					if message, isText := ToText(err.Value); isText {
						err.Value = lua.LString(Where(L, 1).Prefix() + message)
					}
					Reraise(L, err)
				}
				return Return(L, results...)
			}))
		},
		"yield": vm.yield,
		"running": func(L *lua.LState) int {
			if vm.running == nil {
				return Return(L, lua.LNil)
			}
			return Return(L, vm.running.thread)
		},
		"status": func(L *lua.LState) int { return Return(L, lua.LString(vm.status(checkThread(L)))) },
	})
}

func checkThread(L *lua.LState) *lua.LState {
	thread, isThread := L.Get(1).(*lua.LState)
	if !isThread {
		argumentError(L, 1, "coroutine expected")
	}
	return thread
}

func (vm *VM) newCoroutine(body *lua.LFunction) *lua.LState {
	co := &coroutine{thread: vm.newThread(), body: body}
	resume, stop := iter.Pull(func(yield func(struct{}) bool) {
		co.yield = yield
		co.values, co.err, _ = vm.callOn(co.thread, body, co.values)
	})
	co.resume, co.abandon = resume, func() {
		nesting := vm.nesting
		stop()
		vm.nesting = nesting
		delete(vm.coroutines, co.thread)
	}
	vm.coroutines[co.thread] = co
	return co.thread
}

func (vm *VM) status(thread *lua.LState) string {
	switch co := vm.coroutines[thread]; {
	case co == nil:
		return "dead"
	case co == vm.running:
		return "running"
	case co.active:
		return "normal"
	}
	return "suspended"
}

func (vm *VM) resume(L, thread *lua.LState, args []lua.LValue) ([]lua.LValue, *Error) {
	if status := vm.status(thread); status != "suspended" {
		return nil, &Error{Value: lua.LString("cannot resume " + status + " coroutine")}
	}
	co, resumer, nesting := vm.coroutines[thread], vm.running, vm.nesting
	co.values, co.active, vm.running = args, true, co
	if _, suspended := co.resume(); !suspended {
		delete(vm.coroutines, thread)
	}
	co.active, vm.running, vm.nesting = false, resumer, nesting
	if co.err != nil && vm.Interrupted() {
		Reraise(L, co.err)
	}
	return co.values, co.err
}

func (vm *VM) yield(L *lua.LState) int {
	co := vm.running
	if co == nil || co.thread != L {
		Raise(L, lua.LString("attempt to yield across metamethod/C-call boundary"))
	}
	co.values = Arguments(L, 1)
	if !co.yield(struct{}{}) {
		Raise(L, lua.LString("the coroutine was abandoned"))
	}
	return Return(L, co.values...)
}
