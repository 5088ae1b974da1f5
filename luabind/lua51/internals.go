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

// FunctionAt returns the Lua function at a level of the stack, or nil.
func FunctionAt(L *lua.LState, level int) *lua.LFunction {
	function, _ := frameAt(L, level)
	return function
}

func frameAt(L *lua.LState, level int) (*lua.LFunction, *lua.Debug) {
	frame, found := L.GetStack(level)
	if !found {
		return nil, nil
	}
	value, _ := L.GetInfo("f", frame, lua.LNil)
	if function, isFunction := value.(*lua.LFunction); isFunction && !function.IsG {
		return function, frame
	}
	return nil, nil
}

// instructionAt returns the Lua function at a level of the stack and the instruction that it is executing.
func instructionAt(L *lua.LState, level int) (proto *lua.FunctionProto, pc int) {
	function, frame := frameAt(L, level)
	if function == nil {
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

// tableFootprint returns about how many bytes a table takes, without its strings and objects.
func tableFootprint(table *lua.LTable) int64 {
	const header, perSlot, perValue = 96, 16, 16
	parts := reflect.ValueOf(table).Elem()
	size := header + perSlot*(parts.Field(arrayField).Cap()+parts.Field(keysField).Cap()) + perValue*SlotCount(table)
	return int64(size + mapFootprint(parts.Field(stringsField)) + mapFootprint(parts.Field(othersField)) + mapFootprint(parts.Field(placesField)))
}

// mapFootprint tells a Go map of one group from a larger one, since gopher-lua gives an empty table room for 32 fields as
// soon as it gets one. TestHeldIsNearWhatTheHeapHolds fails if the head of a map changes.
func mapFootprint(m reflect.Value) int {
	type head struct {
		used        uint64
		seed, parts uintptr
		partCount   int
	}
	const small, leastLarge, perField = 336, 2400, 60
	if m.IsNil() {
		return 0
	} else if (*head)(m.UnsafePointer()).partCount == 0 {
		return small
	}
	return max(leastLarge, perField*m.Len())
}

var keysField, placesField = tableField("keys"), tableField("k2i")

// arraySize returns the length of a table's array part, trailing nils included.
func arraySize(table *lua.LTable) int { return reflect.ValueOf(table).Elem().Field(arrayField).Len() }
