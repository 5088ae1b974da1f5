package lua51

import (
	"runtime"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"unsafe"

	lua "github.com/yuin/gopher-lua"
)

// gopher-lua allocates from Go's heap, and counts nothing. So after each garbage collection a running VM is told how much
// of the heap is live, and its owner may then have it add up what it holds.

// collections counts those that have been noticed, and liveHeap is what the last has left.
var collections, liveHeap atomic.Int64

func init() { awaitCollection() }

func awaitCollection() {
	runtime.AddCleanup(new(*int), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		liveHeap.Store(int64(sample[0].Value.Uint64()))
		collections.Add(1)
		awaitCollection()
	}, struct{}{})
}

func (vm *VM) noticeCollection() {
	vm.collections = collections.Load()
	if vm.AfterCollection != nil {
		vm.AfterCollection(liveHeap.Load())
	}
}

const (
	// About what gopher-lua takes for each.
	functionSize, threadSize = 64, 16 << 10
	// sharedString is the length from which a string that is held twice counts once.
	sharedString = 64
)

// LiveHeap returns what the last collection has left.
func LiveHeap() int64 { return liveHeap.Load() }

// Part returns a part of a text as a value. A small part of a large text is copied, or a script that keeps the title of
// each page would keep all the pages.
func Part(text string, start, end int) lua.LString {
	const large = 1 << 10
	if len(text) > large && end-start < len(text)/4 {
		return lua.LString(strings.Clone(text[start:end]))
	}
	return lua.LString(text[start:end])
}

// Census adds up what a VM holds.
type Census struct {
	Bytes int64
	// counted has the addresses of what has been counted, and waiting the values whose parts have not.
	counted map[unsafe.Pointer]struct{}
	waiting []lua.LValue
}

// IsFirst reports whether the census has not met an object before.
func IsFirst[T any](c *Census, object *T) bool {
	_, isCounted := c.counted[unsafe.Pointer(object)]
	c.counted[unsafe.Pointer(object)] = struct{}{}
	return !isCounted
}

// Add counts a value, and all that it leads to.
func (c *Census) Add(value lua.LValue) {
	isNew := false
	switch value := value.(type) {
	case lua.LString:
		if len(value) < sharedString || IsFirst(c, unsafe.StringData(string(value))) {
			c.Bytes += int64(len(value))
		}
	case *lua.LTable:
		isNew = value != nil && IsFirst(c, value)
	case *lua.LFunction:
		isNew = IsFirst(c, value)
	case *lua.LUserData:
		isNew = IsFirst(c, value)
	}
	if isNew {
		c.waiting = append(c.waiting, value)
	}
}

// Held returns about how many bytes the VM's values take, or any count above most. addData counts the Go value of a
// userdata. It may be called from AfterCollection.
func (vm *VM) Held(most int64, addData func(*Census, *lua.LUserData)) int64 {
	c := &Census{counted: map[unsafe.Pointer]struct{}{}}
	c.Add(vm.L.G.Global)
	c.Add(vm.L.G.Registry)
	for _, thread := range vm.calling {
		c.addStack(thread)
	}
	for thread, co := range vm.coroutines {
		c.addStack(thread)
		c.Add(co.body)
	}
	for len(c.waiting) > 0 && c.Bytes <= most {
		value := c.waiting[len(c.waiting)-1]
		c.waiting = c.waiting[:len(c.waiting)-1]
		switch value := value.(type) {
		case *lua.LTable:
			c.Bytes += tableFootprint(value)
			c.Add(value.Metatable)
			value.ForEach(func(key, member lua.LValue) {
				c.Add(key)
				c.Add(member)
			})
		case *lua.LFunction:
			c.Bytes += int64(functionSize * (1 + len(value.Upvalues)))
			c.Add(value.Env)
			for _, upvalue := range value.Upvalues {
				if upvalue != nil {
					c.Add(upvalue.Value())
				}
			}
		case *lua.LUserData:
			c.Bytes += functionSize
			c.Add(value.Metatable)
			addData(c, value)
		}
	}
	return c.Bytes
}

func (c *Census) addStack(thread *lua.LState) {
	c.Bytes += threadSize
	for level := 0; ; level++ {
		frame, found := thread.GetStack(level)
		if !found {
			return
		}
		function, _ := thread.GetInfo("f", frame, lua.LNil)
		c.Add(function)
		for slot := 1; ; slot++ {
			name, value := thread.GetLocal(frame, slot)
			if name == "" {
				break
			}
			c.Add(value)
		}
	}
}
