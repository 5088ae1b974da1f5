package badger

import (
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"scrape/cache/codec"
	"scrape/cache/kv"
	"scrape/runtime/store"
)

// A lane has two queues on disk, each in the order of its keys.
const (
	readyQueue   = 'r' // priority, rank, sequence
	delayedQueue = 'd' // not-before time, sequence
)

func lanePrefix(run store.Namespace, lane store.Lane) []byte {
	kind := byte('n')
	if lane.Cached {
		kind = 'c'
	}
	name := boundedName(lane.Host)
	return append(keyIn(run, queueSection, kind, byte(len(name))), name...)
}

func entryKey(run store.Namespace, entry *store.Entry, sequence int64) []byte {
	key := lanePrefix(run, entry.Lane)
	if entry.NotBefore.IsZero() {
		// Flipping these bits makes floats sort as bytes, the highest first.
		bits := math.Float64bits(entry.Priority)
		if entry.Priority >= 0 {
			bits = ^bits &^ (1 << 63)
		}
		key = binary.BigEndian.AppendUint64(append(key, readyQueue), bits)
		key = binary.BigEndian.AppendUint32(key, uint32(entry.Rank)^(1<<31))
	} else {
		key = binary.BigEndian.AppendUint64(append(key, delayedQueue), uint64(entry.NotBefore.UnixMicro()))
	}
	return binary.BigEndian.AppendUint64(key, uint64(sequence))
}

func encodeEntry(out *codec.Encoder, entry *store.Entry) {
	out.Text(entry.Lane.Host)
	out.Bool(entry.Lane.Cached)
	out.Int(int64(math.Float64bits(entry.Priority)))
	out.Int(int64(entry.Rank))
	out.Time(entry.NotBefore)
	out.Bytes(entry.Payload)
}

func decodeEntry(in *codec.Decoder) *store.Entry {
	return &store.Entry{
		Lane:     store.Lane{Host: in.Text(), Cached: in.Bool()},
		Priority: math.Float64frombits(uint64(in.Int())), Rank: int32(in.Int()), NotBefore: in.Time(), Payload: in.Bytes(),
	}
}

// frontier keeps the head of each lane in memory, so that taking an entry seldom reads the disk and never
// walks over the deleted ones again.
type frontier struct {
	db        *kv.DB
	namespace store.Namespace

	// writing keeps a head from being read off the disk between a commit and its notice here.
	writing sync.Mutex
	mu      sync.Mutex
	lanes   map[store.Lane]*laneQueues
}

type laneQueues struct {
	ready, delayed queue
	leased         map[string]struct{}
}

// queue's head holds every entry that is not leased and has a key before unread; the rest are only on disk.
type queue struct {
	prefix []byte
	head   []*store.Entry
	unread string // "" once all has been read
}

// headBudget is the number of entries in memory, shared among the lanes.
const headBudget = 1 << 16

func (f *frontier) headSize() int { return min(max(headBudget/(len(f.lanes)+1), 4), 1024) }

func (f *frontier) list() (lanes []store.Lane, err error) {
	for from := []byte(nil); ; {
		var lane *store.Lane
		err := f.db.Scan(keyIn(f.namespace, queueSection), from, func(_, record []byte) error {
			lane = &decodeEntry(codec.NewDecoder(record)).Lane
			return kv.ErrStopScan
		})
		if lane == nil || err != nil {
			return lanes, err
		}
		lanes, from = append(lanes, *lane), append(lanePrefix(f.namespace, *lane), 0xff)
	}
}

func (f *frontier) queues(lane store.Lane) *laneQueues {
	queues := f.lanes[lane]
	if queues == nil {
		ready, delayed := append(lanePrefix(f.namespace, lane), readyQueue), append(lanePrefix(f.namespace, lane), delayedQueue)
		queues = &laneQueues{
			ready:   queue{prefix: ready, unread: string(ready)},
			delayed: queue{prefix: delayed, unread: string(delayed)},
			leased:  map[string]struct{}{},
		}
		f.lanes[lane] = queues
	}
	return queues
}

func (q *queue) needsReading() bool { return len(q.head) == 0 && q.unread != "" }

func (f *frontier) take(lane store.Lane, now time.Time) (*store.Entry, time.Time, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	queues := f.queues(lane)
	if queues.ready.needsReading() || queues.delayed.needsReading() {
		f.mu.Unlock()
		f.writing.Lock()
		defer f.writing.Unlock()
		f.mu.Lock()
		for _, q := range []*queue{&queues.ready, &queues.delayed} {
			if err := f.read(q, queues.leased); err != nil {
				return nil, time.Time{}, err
			}
		}
	}
	var due time.Time
	from := &queues.ready
	if len(queues.delayed.head) > 0 {
		due = queues.delayed.head[0].NotBefore
		if !due.After(now) {
			from = &queues.delayed
		}
	}
	if len(from.head) == 0 {
		return nil, due, nil
	}
	entry := from.head[0]
	from.head[0], from.head = nil, from.head[1:]
	queues.leased[entry.Ref] = struct{}{}
	return entry, time.Time{}, nil
}

func (f *frontier) read(q *queue, leased map[string]struct{}) error {
	if !q.needsReading() {
		return nil
	}
	from, size := []byte(q.unread), f.headSize()
	q.unread = ""
	return f.db.Scan(q.prefix, from, func(key, record []byte) error {
		if len(q.head) == size {
			q.unread = string(key)
			return kv.ErrStopScan
		}
		if _, isLeased := leased[string(key)]; !isLeased {
			entry := decodeEntry(codec.NewDecoder(record))
			entry.Ref = string(key)
			q.head = append(q.head, entry)
		}
		return nil
	})
}

// update writes a batch that adds and removes the given entries.
func (f *frontier) update(batch *kv.Batch, added, done []*store.Entry) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	if err := f.db.Write(batch); err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, entry := range done {
		delete(f.queues(entry.Lane).leased, entry.Ref)
	}
	for _, entry := range added {
		if queues := f.lanes[entry.Lane]; queues == nil {
			continue // nothing of the lane has been read
		} else if entry.NotBefore.IsZero() {
			queues.ready.insert(entry, f.headSize())
		} else {
			queues.delayed.insert(entry, f.headSize())
		}
	}
	return nil
}

func (q *queue) insert(entry *store.Entry, size int) {
	if q.unread != "" && entry.Ref >= q.unread {
		return
	}
	at, _ := slices.BinarySearchFunc(q.head, entry.Ref, func(e *store.Entry, ref string) int { return strings.Compare(e.Ref, ref) })
	q.head = slices.Insert(q.head, at, entry)
	if len(q.head) > size {
		q.unread = q.head[size].Ref
		clear(q.head[size:])
		q.head = q.head[:size]
	}
}

// rerank moves entries in batches that are small enough to be written beside others. Commits wait meanwhile.
func (f *frontier) rerank(rank func(*store.Entry) int32) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, queues := range f.lanes {
		queues.ready.head, queues.ready.unread = nil, string(queues.ready.prefix)
	}
	var batch kv.Batch
	err := f.db.Scan(keyIn(f.namespace, queueSection), nil, func(key, record []byte) error {
		entry := decodeEntry(codec.NewDecoder(record))
		if _, isLeased := f.queues(entry.Lane).leased[string(key)]; isLeased || !entry.NotBefore.IsZero() {
			return nil
		}
		if ranked := rank(entry); ranked != entry.Rank {
			var moved codec.Encoder
			entry.Rank = ranked
			encodeEntry(&moved, entry)
			batch.Delete(slices.Clone(key))
			batch.Set(entryKey(f.namespace, entry, int64(binary.BigEndian.Uint64(key[len(key)-8:]))), moved)
		}
		const batchSize = 128 << 10
		if batch.Size() < batchSize {
			return nil
		}
		full := batch
		batch = kv.Batch{}
		return f.db.Write(&full)
	})
	if err != nil {
		return err
	}
	return f.db.Write(&batch)
}
