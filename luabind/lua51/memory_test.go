package lua51

import (
	"io"
	"runtime"
	"testing"

	lua "github.com/yuin/gopher-lua"
)

func TestHeldIsNearWhatTheHeapHolds(t *testing.T) {
	heap := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.GC() // the second empties the pools
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	for _, value := range []string{
		`i`, `"text " .. i`, `{}`, `{ i, i }`, `{ a = i }`, `{ a = i, b = "x", c = {} }`, `function() return i end`,
		`(function() local r = {} r.name = i return r end)()`, `(function() local r = {} r[1] = i r[true] = i return r end)()`,
		`(("x"):rep(2000) .. i):sub(1, 10)`, `(("x"):rep(2000) .. i):match("^x")`,
	} {
		vm := New(io.Discard)
		fill, err := vm.L.LoadString(`kept = {} for i = 1, 20000 do kept[i] = ` + value + ` end`)
		if err != nil {
			t.Fatal(err)
		}
		before := heap()
		if _, raised := vm.Call(fill); raised != nil {
			t.Fatal(raised.Value)
		}
		taken := heap() - before
		if held := vm.Held(1<<40, func(*Census, *lua.LUserData) {}); 3*held < 2*taken || held > 2*taken {
			t.Errorf("%s: the estimate is %d KB, and the heap has grown by %d KB", value, held>>10, taken>>10)
		}
	}
}
