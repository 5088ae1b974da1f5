package luabind

import (
	"cmp"
	"fmt"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/task"
	"scrape/runtime/web/dom"
)

// A call that allocates without end would kill the process, and again at every resume. So it fails, like one that raises.

// availableMemory is the least of the machine's memory and the limits on this process.
var availableMemory = sync.OnceValue(func() int64 {
	least := dataLimit()
	for _, provider := range []memlimit.Provider{memlimit.FromSystem, memlimit.FromCgroup} {
		if limit, err := provider(); err == nil {
			least = min(least, limit)
		}
	}
	return int64(min(least, math.MaxInt64))
})

// By default a call may hold a quarter of the available memory, and all calls together a third. The rest is for the
// garbage that piles up between two collections.
const ownShare, jointShare = 4, 3

// holdings has what each running call of any script held when it was last counted.
var holdings struct {
	sync.Mutex
	of map[*instance]int64
}

// memoryError ends a call that holds too much.
type memoryError struct {
	limit   int64
	isJoint bool
}

func (e *memoryError) Error() string {
	if e.isJoint {
		return fmt.Sprintf("the scripts that were running held more than %d MB together, and this one more than its share (max_memory)", e.limit>>20)
	}
	return fmt.Sprintf("the script held more than %.4g MB (max_memory)", float64(e.limit)/(1<<20))
}

// checkMemory counts what the instance holds, unless the whole heap is too small for that to matter.
func (in *instance) checkMemory(live int64) {
	const smallHeap = 16 << 20 // spares most runs from asking the system
	set := in.script.settings.MaxMemory
	if in.cancel == nil || (set == 0 && live < smallHeap) {
		return
	}
	limit := cmp.Or(set, availableMemory()/ownShare)
	jointLimit := max(limit, availableMemory()/jointShare)
	if live <= limit {
		in.forgetHolding()
		return
	}
	held := in.Held(limit, countData)
	if in.task != nil {
		held += in.task.Buffered()
	}
	if total, calls := in.noteHolding(held); held > limit {
		in.cancel(&memoryError{limit: limit})
	} else if total > jointLimit && held >= total/calls {
		in.cancel(&memoryError{limit: jointLimit, isJoint: true})
	}
}

func (in *instance) noteHolding(held int64) (total, calls int64) {
	holdings.Lock()
	defer holdings.Unlock()
	if holdings.of == nil {
		holdings.of = map[*instance]int64{}
	}
	holdings.of[in], in.isHolding = held, true
	for _, each := range holdings.of {
		total += each
	}
	return total, int64(len(holdings.of))
}

func (in *instance) forgetHolding() {
	if in.isHolding {
		holdings.Lock()
		defer holdings.Unlock()
		delete(holdings.of, in)
		in.isHolding = false
	}
}

// countData counts the pages and documents that a userdata keeps in memory.
func countData(c *lua51.Census, data *lua.LUserData) {
	const treePerByte = 6
	var from *task.Page
	var document *dom.Document
	switch value := data.Value.(type) {
	case *page:
		from = value.Page
		c.Add(value.data)
		c.Add(value.replies)
	case node:
		from, document = value.page, value.Document()
	case *form:
		from, document = value.page, value.Document()
		c.Add(value.fields)
	}
	if from != nil && lua51.IsFirst(c, from) {
		c.Bytes += int64(len(from.Body) + len(from.Extra))
		document = from.Parsed()
	}
	if document != nil && lua51.IsFirst(c, document) {
		c.Bytes += treePerByte * int64(document.Size())
	}
}
