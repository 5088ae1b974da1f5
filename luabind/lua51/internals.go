package lua51

import (
	"reflect"

	lua "github.com/yuin/gopher-lua"
)

// This file reads, and never writes, the few unexported fields that gopher-lua has no accessor for. The tests of
// error messages, of "#" and of fresh scripts fail if a new version moves them.

var frameField, counterField = func() (int, int) {
	frame, _ := reflect.TypeFor[lua.Debug]().FieldByName("frame")
	counter, _ := frame.Type.Elem().FieldByName("Pc")
	return frame.Index[0], counter.Index[0]
}()

// instructionAt returns the Lua function at a level of the stack and the instruction that it is executing.
func instructionAt(L *lua.LState, level int) (proto *lua.FunctionProto, pc int) {
	frame, found := L.GetStack(level)
	if !found {
		return nil, 0
	}
	value, _ := L.GetInfo("f", frame, lua.LNil)
	function, isFunction := value.(*lua.LFunction)
	if !isFunction || function.IsG {
		return nil, 0
	}
	return function.Proto, max(0, int(reflect.ValueOf(frame).Elem().Field(frameField).Elem().Field(counterField).Int())-1)
}

var arrayField, stringsField, othersField = tableField("array"), tableField("strdict"), tableField("dict")

func tableField(name string) int {
	field, _ := reflect.TypeFor[lua.LTable]().FieldByName(name)
	return field.Index[0]
}

// SlotCount returns, without walking the table, a number that is at least the count of its fields.
func SlotCount(table *lua.LTable) int {
	parts := reflect.ValueOf(table).Elem()
	return parts.Field(arrayField).Len() + parts.Field(stringsField).Len() + parts.Field(othersField).Len()
}

// arraySize returns the length of a table's array part, trailing nils included.
func arraySize(table *lua.LTable) int { return reflect.ValueOf(table).Elem().Field(arrayField).Len() }
