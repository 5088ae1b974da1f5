package lua51

import (
	"fmt"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Error is a value raised in Lua.
type Error struct {
	Value lua.LValue
	// Trace holds the Lua functions that were running, the innermost first.
	Trace []Position
	// Undefined says that a name with no value was called, which no retry can cure.
	Undefined bool
}

// longestTrace bounds the work of raising an error in deep recursion.
const longestTrace = 12

// Where returns the position at a level of the stack; 1 is the caller of the running Go function.
func Where(L *lua.LState, level int) Position {
	if proto, pc := instructionAt(L, level); proto != nil {
		return Position{proto.SourceName, proto.DbgSourcePositions[pc]}
	}
	return Position{}
}

func trace(L *lua.LState) (positions []Position) {
	for level := range 2 * longestTrace {
		if _, exists := L.GetStack(level); !exists || len(positions) == longestTrace {
			break
		}
		if position := Where(L, level); position.Source != "" {
			positions = append(positions, position)
		}
	}
	return positions
}

// Raise raises a value as it is.
func Raise(L *lua.LState, value lua.LValue) { Reraise(L, &Error{Value: value}) }

// Errorf raises a message, with the position of the running Go function's caller.
func Errorf(L *lua.LState, format string, args ...any) {
	Raise(L, lua.LString(Where(L, 1).Prefix()+fmt.Sprintf(format, args...)))
}

// Reraise raises an error that a protected call returned, so that it still tells where it began.
func Reraise(L *lua.LState, err *Error) {
	Of(L).raising = err
	L.Error(lua.LFalse, 0)
}

// onError runs in place of gopher-lua's panic, while the stack of the failing call is still there.
func (vm *VM) onError(L *lua.LState) {
	err := vm.raising
	vm.raising = nil
	if err == nil {
		err = &Error{Value: L.Get(-1)}
		if message, isString := err.Value.(lua.LString); isString {
			reword(L, err, string(message))
		}
	}
	if len(err.Trace) < longestTrace {
		err.Trace = append(err.Trace, trace(L)...)
	}
	vm.unwind(lua.ApiErrorRun, err)
}

// onPanic, deferred, turns a Go panic into an error at the script's line. A full call stack is one.
func (vm *VM) onPanic(L *lua.LState) {
	cause := recover()
	if _, isRaised := cause.(*lua.ApiError); isRaised {
		panic(cause)
	} else if cause == nil {
		return
	}
	message, positions := fmt.Sprint("internal error: ", cause), trace(L)
	if strings.Contains(message, "overflow") {
		message = "stack overflow"
	}
	vm.unwind(lua.ApiErrorPanic, &Error{Value: lua.LString(append(positions, Position{})[0].Prefix() + message), Trace: positions})
}

// unwind ends the protected call. Given no StackTrace, gopher-lua would take quadratic time to make its own.
func (vm *VM) unwind(kind lua.ApiErrorType, err *Error) {
	vm.raised = err
	panic(&lua.ApiError{Type: kind, Object: err.Value, StackTrace: "-"})
}

// reword gives the VM's own errors Lua's wording, which names the variable at fault.
func reword(L *lua.LState, err *Error, message string) {
	proto, pc := instructionAt(L, 0)
	prefix := Where(L, 0).Prefix()
	message, fromVM := strings.CutPrefix(message, prefix)
	if proto == nil {
		err.Value = lua.LString(nameArgument(L, string(err.Value.(lua.LString))))
		return
	} else if !fromVM {
		return
	}
	instruction := proto.Code[pc]
	opcode, a, b, c := int(instruction>>26), int(instruction>>18&0xff), int(instruction&0x1ff), int(instruction>>9&0x1ff)
	// named improves on the type that the VM has given for the value in a register.
	named := func(typeName string, register int) string {
		if typeName == "userdata" && L.Get(register+1).Type() == lua.LTUserData {
			return TypeName(L.Get(register + 1))
		}
		return typeName
	}
	between := func(before, after string) string {
		_, text, _ := strings.Cut(message, before)
		text, _, _ = strings.Cut(text, after)
		return text
	}
	switch {
	case strings.HasPrefix(message, "attempt to index a non-table"):
		operand, register := 0, b
		switch opcode {
		case lua.OP_SELF:
			operand = 1
		case lua.OP_SETTABLE, lua.OP_SETTABLEKS:
			register = a
		}
		message = attemptMessage("index", operandName(proto, pc, operand), named(between("(", ")"), register))
	case message == "attempt to call a non-function object":
		callee, name := L.Get(a+1), operandName(proto, pc, 0)
		message, err.Undefined = attemptMessage("call", name, TypeName(callee)), callee == lua.LNil && name != ""
	case strings.HasPrefix(message, "cannot perform"):
		operand, typeName := 0, named(between("between ", " and"), b)
		if typeName == "number" {
			operand, typeName = 1, named(between(" and ", "\n"), c)
		}
		message = attemptMessage("perform arithmetic on", operandName(proto, pc, operand), typeName)
	case message == "__unm undefined":
		message = attemptMessage("perform arithmetic on", operandName(proto, pc, 0), TypeName(L.Get(b+1)))
	case strings.HasPrefix(message, "attempt to compare"):
		first, second := named(between("compare ", " with"), b), named(between(" with ", "\n"), c)
		message = "attempt to compare " + first + " with " + second
		if first == second {
			message = "attempt to compare two " + first + " values"
		}
	case message == "registry overflow":
		message = "stack overflow"
	}
	err.Value = lua.LString(prefix + message)
}

// nameArgument uses TypeName in the complaint of one of gopher-lua's own functions about a userdata.
func nameArgument(L *lua.LState, message string) string {
	if start, isAboutOne := strings.CutSuffix(message, "got userdata)"); isAboutOne {
		for _, argument := range Arguments(L, 1) {
			if argument.Type() == lua.LTUserData {
				return start + "got " + TypeName(argument) + ")"
			}
		}
	}
	return message
}
