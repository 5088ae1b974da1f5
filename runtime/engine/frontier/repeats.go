package frontier

import (
	"cmp"
	"slices"
	"sync"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/engine/pagelog"
	"scrape/runtime/store"
)

// tellRepeats deals with a visit that differs from an earlier one only in its data or its choices. From start, or
// under a choice that this task has made, it gets a label of its own and is handled: each row of a list is, though two
// name one URL. Otherwise it is dropped like any repeat, but counted.
func (b *Batch) tellRepeats(p *QueuedPage, key cache.Key, choices Choices, c *store.Commit) error {
	if b.isFromStart() {
		mark := ""
		if p.Data != nil || p.After != (cache.Key{}) {
			mark = codec.Hash(slices.Concat(p.After[:], p.Data))
		}
		b.keepApart(p, key, mark)
		return nil
	}
	data := p.Data
	if p.ChoicesID != b.from.ChoicesID {
		// Only the latest choice counts: in a handler that visits its own kind, the whole chain would make labels without end.
		b.keepApart(p, key, choices.Latest)
		data = append(slices.Clip(data), choices.Latest...)
	}
	if len(data) == 0 {
		return nil
	}
	f, id := b.frontier, p.idAt(key)
	isOther, isFirst, err := f.hasOtherData(id, data, c)
	if isOther || (isFirst && f.hasSeen(id, p.Depth)) {
		f.NoteSkip(b.event(p, pagelog.Dropped, skipOtherData), c)
		c.Visits = append(c.Visits, store.Visit{ID: store.NewFingerprint(id, "\x00data"+string(data)), Skip: skipOtherData})
	}
	return err
}

// keepApart adds mark to a page's label if the task has visited it with another mark first.
func (b *Batch) keepApart(p *QueuedPage, key cache.Key, mark string) {
	if b.firstVisits == nil {
		b.firstVisits = map[store.Fingerprint]string{}
	}
	id := b.frontier.atDepth(p.idAt(key), p.Depth)
	if first, isRepeat := b.firstVisits[id]; !isRepeat {
		b.firstVisits[id] = mark
	} else if first != mark {
		p.Label += "\x00" + mark
	}
}

// firstData remembers, in front of the journal, the hash of the data that each page was first visited with.
type firstData struct {
	mu     sync.Mutex
	hashes map[store.Fingerprint]string
}

// hasOtherData reports whether a page has been visited with other data. If this is its first, that is added to c.
func (f *Frontier) hasOtherData(page store.Fingerprint, data []byte, c *store.Commit) (isOther, isFirst bool, err error) {
	const mostInMemory = 1 << 17
	known, own, key := &f.firstData, codec.Hash(data), append([]byte{store.DataRecord}, page[:]...)
	known.mu.Lock()
	defer known.mu.Unlock()
	if known.hashes == nil || len(known.hashes) > mostInMemory {
		known.hashes = map[store.Fingerprint]string{}
	}
	if known.hashes[page] == "" {
		record, err := f.Run.Journal(key)
		if err != nil {
			return false, false, err
		}
		known.hashes[page], isFirst = cmp.Or(string(record), own), record == nil
	}
	if isFirst {
		c.Journal = append(c.Journal, store.Record{Key: key, Value: []byte(own)})
	}
	return known.hashes[page] != own, isFirst, nil
}
