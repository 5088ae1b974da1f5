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

// By default a call may hold a quarter of the available memory. Beyond a third, the heap is in danger: it may grow by
// a third before the next collection tells, and as much again meanwhile.
const ownShare, dangerShare = 4, 3

// memoryUse is what is known of one call's.
type memoryUse struct {
	// heapAtStart is the process's live heap when the call began.
	heapAtStart int64
	// held is the last estimate, or 0, and leastHeap the smallest live heap since then.
	held, leastHeap int64
}

// memoryError ends a call that holds too much.
type memoryError struct {
	limit int64
	// isShared says that the heap has grown by that much, and that the call is among those that keep growing.
	isShared bool
}

func (e *memoryError) Error() string {
	size := fmt.Sprintf("%.4g MB", float64(e.limit)/(1<<20))
	if e.limit >= 1000<<20 {
		size = fmt.Sprintf("%.3g GB", float64(e.limit)/(1<<30))
	}
	if e.isShared {
		return "memory ran short: it grew by more than " + size + " while the script kept taking more (max_memory)"
	}
	return "the script held more than " + size + " (max_memory)"
}

// checkMemory estimates what the instance holds, unless the whole heap is too small for that to matter. The estimate misses
// other calls, and what Go functions keep, so the heap itself has the last word.
func (in *instance) checkMemory(live int64) {
	const smallHeap = 16 << 20 // spares most runs from asking the system
	set := in.script.settings.MaxMemory
	if in.cancel == nil || (set == 0 && live < smallHeap) {
		return
	}
	limit := cmp.Or(set, availableMemory()/ownShare)
	// An estimate takes time, and its own garbage brings on the next collection. So it waits for the heap to grow.
	use := &in.memory
	use.leastHeap = min(use.leastHeap, live)
	if live <= limit/2 || live < use.leastHeap+min(use.leastHeap/8, limit/4) {
		return
	}
	use.leastHeap = live
	held := in.Held(limit, countData)
	if in.task != nil {
		held += in.task.Buffered()
	}
	isGrowing, isInDanger := use.held > 0 && held > use.held, live > max(limit+limit/3, availableMemory()/dangerShare)
	use.held = held
	if held > limit {
		in.cancel(&memoryError{limit: limit})
	} else if isGrowing && isInDanger && live-use.heapAtStart > limit {
		in.cancel(&memoryError{limit: limit, isShared: true})
	}
}

// countData counts the pages and documents that a userdata keeps in memory.
func countData(c *lua51.Census, data *lua.LUserData) {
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
		c.Bytes += document.Footprint()
	}
}
