package lua51

import (
	"math"
	"math/rand/v2"

	lua "github.com/yuin/gopher-lua"
)

func (vm *VM) openMath() {
	library := vm.Library("math", map[string]lua.LGFunction{
		"random": vm.mathRandom,
		"randomseed": func(L *lua.LState) int {
			vm.random = rand.New(rand.NewPCG(math.Float64bits(checkNumber(L, 1)), 0))
			return 0
		},
		"mod": func(L *lua.LState) int { return Return(L, lua.LNumber(math.Mod(checkNumber(L, 1), checkNumber(L, 2)))) },
	})
	// gopher-lua's own functions would read a string as a Go number.
	library.ForEach(func(_, value lua.LValue) {
		if function, isFunction := value.(*lua.LFunction); isFunction {
			inner := function.GFunction
			function.GFunction = func(L *lua.LState) int {
				for i := 1; i <= L.GetTop(); i++ {
					if L.Get(i).Type() == lua.LTString || i == 1 {
						L.Replace(i, lua.LNumber(checkNumber(L, i)))
					}
				}
				return inner(L)
			}
		}
	})
	library.RawSetString("huge", lua.LNumber(math.Inf(1)))
}

func (vm *VM) mathRandom(L *lua.LState) int {
	if vm.random == nil {
		vm.random = rand.New(rand.NewPCG(vm.Seed(), 0))
	}
	low, high := 1, 0
	switch L.GetTop() {
	case 0:
		return Return(L, lua.LNumber(vm.random.Float64()))
	case 1:
		high = checkInt(L, 1)
	case 2:
		low, high = checkInt(L, 1), checkInt(L, 2)
	default:
		Errorf(L, "wrong number of arguments")
	}
	if low > high {
		argumentError(L, L.GetTop(), "interval is empty")
	}
	return Return(L, lua.LNumber(low+vm.random.IntN(high-low+1)))
}
