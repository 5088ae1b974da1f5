package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Between two collections the heap may grow by leastGrowth, or by growthPercent of what is live if that is more. One fixed
// percentage would either collect a crawl's small heap very often, or let the heap of a huge page double.
const leastGrowth, growthPercent = 24 << 20, 30

// paceCollections sets the collector's percentage now, and again after each collection.
func paceCollections() {
	const smallestHeap = 4 << 20 // the runtime scales this by the percentage too
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(int(max(growthPercent, 100*leastGrowth/max(live[0].Value.Uint64(), smallestHeap))))
	runtime.AddCleanup(new(*int), func(struct{}) { paceCollections() }, struct{}{})
}
