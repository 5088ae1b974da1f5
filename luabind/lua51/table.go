package lua51

import (
	"sort"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// Index returns table[i] for any whole i; RawGetInt sees only the array part.
func Index(table *lua.LTable, i int) lua.LValue {
	if i >= 1 && i < lua.MaxArrayIndex {
		return table.RawGetInt(i)
	}
	return table.RawGetH(lua.LNumber(i))
}

// Len is the "#" of a table, in logarithmic time. Like Lua it counts a short list with holes to its end, and
// passes over a key far beyond the rest.
func Len(table *lua.LTable) int {
	const shortList = 16
	size := arraySize(table)
	present, absent := 0, size
	switch {
	case size == 0:
		return 0
	case Index(table, size) == lua.LNil:
	case size > shortList && Index(table, size-1) == lua.LNil:
		for absent = 1; Index(table, absent) != lua.LNil; absent *= 2 {
			present = absent
		}
	default:
		for present, absent = size, size+1; Index(table, absent) != lua.LNil; absent *= 2 {
			present = absent
		}
	}
	for absent-present > 1 {
		if middle := (present + absent) / 2; Index(table, middle) == lua.LNil {
			absent = middle
		} else {
			present = middle
		}
	}
	return present
}

func (vm *VM) openTable() {
	vm.Library("table", map[string]lua.LGFunction{
		"insert": tableInsert, "remove": tableRemove, "concat": tableConcat, "sort": tableSort,
		"getn": func(L *lua.LState) int { return Return(L, lua.LNumber(Len(checkTable(L, 1)))) },
		"maxn": func(L *lua.LState) int {
			largest := lua.LNumber(0)
			checkTable(L, 1).ForEach(func(key, _ lua.LValue) {
				if number, isNumber := key.(lua.LNumber); isNumber {
					largest = max(largest, number)
				}
			})
			return Return(L, largest)
		},
		"foreach": func(L *lua.LState) int {
			return forEach(L, checkTable(L, 1).Next)
		},
		"foreachi": func(L *lua.LState) int {
			table, i := checkTable(L, 1), 0
			size := Len(table)
			return forEach(L, func(lua.LValue) (lua.LValue, lua.LValue) {
				i++
				if i > size {
					return lua.LNil, lua.LNil
				}
				return lua.LNumber(i), Index(table, i)
			})
		},
	})
}

func forEach(L *lua.LState, next func(lua.LValue) (lua.LValue, lua.LValue)) int {
	visit := checkFunction(L, 2)
	for key, value := next(lua.LNil); key != lua.LNil; key, value = next(key) {
		Return(L, visit, key, value)
		L.Call(2, 1)
		if L.Get(-1) != lua.LNil {
			return 1
		}
		L.Pop(1)
	}
	return 0
}

func tableInsert(L *lua.LState) int {
	table := checkTable(L, 1)
	end := Len(table) + 1
	position := end
	switch L.GetTop() {
	case 2:
	case 3:
		position = checkInt(L, 2)
	default:
		Errorf(L, "wrong number of arguments to 'insert'")
	}
	for i := end; i > position; i-- {
		table.RawSetInt(i, Index(table, i-1))
		if i%(1<<16) == 0 {
			Poll(L)
		}
	}
	table.RawSetInt(position, L.Get(-1))
	return 0
}

func tableRemove(L *lua.LState) int {
	table := checkTable(L, 1)
	size := Len(table)
	position := optInt(L, 2, size)
	if position < 1 || position > size {
		return 0
	}
	removed := Index(table, position)
	for i := position; i < size; i++ {
		table.RawSetInt(i, Index(table, i+1))
	}
	table.RawSetInt(size, lua.LNil)
	return Return(L, removed)
}

func tableConcat(L *lua.LState) int {
	table, separator := checkTable(L, 1), optString(L, 2, "")
	var parts []string
	total := 0
	for i, last := optInt(L, 3, 1), optInt(L, 4, Len(table)); i <= last; i++ {
		text, ok := ToText(Index(table, i))
		if !ok {
			Errorf(L, "invalid value (%s) at index %d in table for 'concat'", TypeName(Index(table, i)), i)
		}
		parts, total = append(parts, text), total+len(text)+len(separator)
	}
	CheckLength(L, float64(total-len(separator)))
	return Return(L, lua.LString(strings.Join(parts, separator)))
}

// tableSort is stable, which Lua allows, so that equal items come out in one order on every run.
func tableSort(L *lua.LState) int {
	table := checkTable(L, 1)
	values := make([]lua.LValue, Len(table))
	for i := range values {
		values[i] = Index(table, i+1)
	}
	less := L.LessThan
	if L.Get(2) != lua.LNil {
		compare := checkFunction(L, 2)
		less = func(a, b lua.LValue) bool {
			Return(L, compare, a, b)
			L.Call(2, 1)
			result := L.Get(-1)
			L.Pop(1)
			return lua.LVAsBool(result)
		}
	}
	sort.SliceStable(values, func(i, j int) bool { return less(values[i], values[j]) })
	for i, value := range values {
		table.RawSetInt(i+1, value)
	}
	return 0
}
