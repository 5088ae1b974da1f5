package lua51

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"time"

	lua "github.com/yuin/gopher-lua"
)

func init() {
	// gopher-lua fills a table's array up to any whole key below this: seen[60000000] = true took 941 MB.
	lua.MaxArrayIndex = 1 << 18
}

const (
	maxCallDepth = 20_000
	// maxNesting is Lua's limit on protected calls and coroutines within each other.
	maxNesting = 200
)

// VM is a Lua 5.1 interpreter, for use by one goroutine at a time.
type VM struct {
	// L makes values and holds the globals. Code never runs on it, only through Call.
	L *lua.LState
	// Owner is for the embedder to find its own state from a Go function.
	Owner any
	// Now and LookupEnv are what os sees of the clock and the environment.
	Now       func() time.Time
	LookupEnv func(name string) (string, bool)
	// Seed starts math.random where a script does not.
	Seed func() uint64
	// AfterCollection, if set, is called between two instructions, with the size of the process's live heap.
	AfterCollection func(live int64)
	collections     int64

	ctx  context.Context
	done <-chan struct{}

	// calling are the threads of the calls under way, and idle those that wait for one.
	calling, idle []*lua.LState
	nesting       int
	trampoline    *lua.LFunction
	// raising is on its way to onError, and raised from there to Call.
	raising, raised *Error
	// handling is the error whose xpcall handler is running.
	handling *Error

	coroutines map[*lua.LState]*coroutine
	running    *coroutine
	random     *rand.Rand
	stderr     io.Writer
	// redirectIO points the default output at standard error again.
	redirectIO func()
}

// New returns a VM with Lua's standard library, whose print writes to stderr.
func New(stderr io.Writer) *VM {
	vm := &VM{Now: time.Now, LookupEnv: os.LookupEnv, Seed: rand.Uint64, stderr: stderr, ctx: context.Background(), coroutines: map[*lua.LState]*coroutine{}}
	vm.L = lua.NewState(lua.Options{
		SkipOpenLibs: true, CallStackSize: maxCallDepth, MinimizeStackMemory: true,
		RegistrySize: 256, RegistryGrowStep: 4096, RegistryMaxSize: 1 << 20,
	})
	vm.trampoline = Function(func(L *lua.LState) int {
		L.Panic = vm.onError
		defer vm.onPanic(L)
		L.Call(L.GetTop()-1, lua.MultRet)
		return L.GetTop()
	})
	for name, open := range map[string]lua.LGFunction{
		lua.LoadLibName: lua.OpenPackage, lua.BaseLibName: lua.OpenBase,
		lua.OsLibName: lua.OpenOs, lua.MathLibName: lua.OpenMath, lua.DebugLibName: lua.OpenDebug,
	} {
		vm.L.Push(Function(open))
		vm.L.Push(lua.LString(name))
		vm.L.Call(1, 0)
	}
	vm.openBase()
	vm.openString()
	vm.openTable()
	vm.openMath()
	vm.openSystem()
	vm.openIO()
	vm.openCoroutine()
	return vm
}

// Library returns the global table of that name, with the functions added; it is created if need be, and can be
// required.
func (vm *VM) Library(name string, functions map[string]lua.LGFunction) *lua.LTable {
	library, exists := vm.L.GetGlobal(name).(*lua.LTable)
	if !exists {
		library = vm.L.CreateTable(0, len(functions))
		vm.L.SetGlobal(name, library)
	}
	vm.Loaded().RawSetString(name, library)
	return vm.L.SetFuncs(library, functions)
}

// Loaded returns package.loaded.
func (vm *VM) Loaded() *lua.LTable { return vm.L.G.Registry.RawGetString("_LOADED").(*lua.LTable) }

// threadContext lets every thread follow the VM's present context, and leads from a thread back to its VM.
type threadContext struct{ vm *VM }

var errInterrupted = errors.New("interrupted")

func (c threadContext) Deadline() (time.Time, bool) { return time.Time{}, false }
func (c threadContext) Err() error                  { return errInterrupted }
func (c threadContext) Value(any) any               { return nil }

// Done is called before each instruction.
func (c threadContext) Done() <-chan struct{} {
	if c.vm.collections != collections.Load() {
		c.vm.noticeCollection()
	}
	return c.vm.done
}

// Of returns the VM of a running thread.
func Of(L *lua.LState) *VM { return L.Context().(threadContext).vm }

// SetContext makes all code stop once ctx ends. No pcall can catch that.
func (vm *VM) SetContext(ctx context.Context) { vm.ctx, vm.done = ctx, ctx.Done() }

// Interrupted reports whether the VM's context has ended.
func (vm *VM) Interrupted() bool { return vm.ctx.Err() != nil }

// Poll raises if the context has ended. Go functions that may run long call it now and then.
func Poll(L *lua.LState) {
	if Of(L).Interrupted() {
		Errorf(L, "%v", errInterrupted)
	}
}

func (vm *VM) newThread() *lua.LState {
	thread, _ := vm.L.NewThread()
	thread.SetContext(threadContext{vm})
	return thread
}

// Call runs a function in protected mode. It does so on a thread of its own, because an error in gopher-lua
// detaches every closure on its thread from the variables that it shares.
func (vm *VM) Call(function lua.LValue, args ...lua.LValue) ([]lua.LValue, *Error) {
	var thread *lua.LState
	if n := len(vm.idle); n > 0 {
		thread, vm.idle = vm.idle[n-1], vm.idle[:n-1]
	} else {
		thread = vm.newThread()
	}
	vm.calling = append(vm.calling, thread)
	results, err, sound := vm.callOn(thread, function, args)
	vm.calling = slices.DeleteFunc(vm.calling, func(each *lua.LState) bool { return each == thread })
	if sound {
		vm.idle = append(vm.idle, thread)
	}
	return results, err
}

// callOn also reports whether the thread can be used again, which it cannot after a Go panic.
func (vm *VM) callOn(thread *lua.LState, function lua.LValue, args []lua.LValue) (results []lua.LValue, err *Error, sound bool) {
	if vm.nesting >= maxNesting {
		return nil, &Error{Value: lua.LString("stack overflow")}, true
	}
	vm.nesting++
	defer func() { vm.nesting-- }()
	thread.Env = vm.L.Env
	thread.Push(vm.trampoline)
	thread.Push(function)
	Return(thread, args...)
	var fault *lua.ApiError
	if !errors.As(thread.PCall(len(args)+1, lua.MultRet, nil), &fault) {
		results = Arguments(thread, 1)
		thread.SetTop(0)
		return results, nil, true
	}
	err, vm.raised = vm.raised, nil
	if err == nil { // raised before the trampoline ran
		return nil, &Error{Value: fault.Object}, false
	}
	return nil, err, fault.Type != lua.ApiErrorPanic
}

// Reset ends what a finished call has left behind outside its tables: suspended coroutines, the random seed and
// the default output.
func (vm *VM) Reset() {
	for _, co := range vm.coroutines {
		co.abandon()
	}
	vm.random = nil
	vm.redirectIO()
}
