package runtime

import (
	"cmp"
	"slices"
	"sync"

	"scrape/cache"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// keepApart gives a visit a label if its task has visited the same page under other choices, or start has with other
// data: each row of a list is to be handled, though two name one URL.
func (t *Task) keepApart(j *job, key cache.Key) {
	if t.firstVisits == nil {
		t.firstVisits = map[store.Fingerprint]string{}
	}
	id, own := t.engine.atDepth(j.idAt(key), j.Depth), ""
	if t.from.Request != nil {
		// Not the whole chain, which in a handler that visits its own kind would make new labels without end.
		own = t.historyOn(fetch.CookieDomain(j.URL.Host)).choices.latest()
	} else if j.Data != nil || j.After != (cache.Key{}) {
		own = SourceHash(slices.Concat(j.After[:], j.Data))
	}
	if first, isRepeat := t.firstVisits[id]; !isRepeat {
		t.firstVisits[id] = own
	} else if first != own {
		j.Label += "\x00" + own
	}
}

// visitData remembers, in front of the journal, the data that each page was first visited with.
type visitData struct {
	mu    sync.Mutex
	first map[store.Fingerprint]string
}

// hasOtherData reports whether a page has been visited with other data, and else adds this to a commit if it is the
// first.
func (e *engine) hasOtherData(page store.Fingerprint, data []byte, c *store.Commit) (isOther, isFirst bool, err error) {
	const mostInMemory = 1 << 17
	v, own, key := &e.visitData, SourceHash(data), append([]byte{dataRecord}, page[:]...)
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.first == nil || len(v.first) > mostInMemory {
		v.first = map[store.Fingerprint]string{}
	}
	if v.first[page] == "" {
		record, err := e.run.Journal(key)
		if err != nil {
			return false, false, err
		}
		if v.first[page], isFirst = cmp.Or(string(record), own), record == nil; isFirst {
			c.Journal = append(c.Journal, store.Record{Key: key, Value: []byte(own)})
		}
	}
	return v.first[page] != own, isFirst, nil
}

// countOtherData counts a visit that is dropped as a repeat though its data, or the choice that its task has made, differs.
func (t *Task) countOtherData(j *job, key cache.Key) error {
	data := j.Data
	if j.choices != t.from.choices {
		data = append(slices.Clip(data), t.historyOn(fetch.CookieDomain(j.URL.Host)).choices.latest()...)
	}
	if len(data) == 0 {
		return nil
	}
	e, id := t.engine, j.idAt(key)
	isOther, isFirst, err := e.hasOtherData(id, data, &t.pending)
	if err != nil {
		return t.interrupt(err)
	}
	if isOther || (isFirst && e.hasSeen(id, j.Depth)) {
		e.noteSkip(skipOtherData, j.URL.String())
		t.pending.Visits = append(t.pending.Visits, store.Visit{ID: fingerprint(cache.Key(id), "\x00data"+string(data)), Skip: skipOtherData})
	}
	return nil
}

// claim reserves the page that a job's redirects have led to, and returns nil if another link has led there. What it
// adds to c is to be committed with the page.
func (w *worker) claim(response *fetch.Response, c *store.Commit) (*store.Fingerprint, error) {
	j := w.job
	id := j.idAt(w.ignoringTracking(j.At(response.Final), j.sessions).Key())
	ids := []store.Fingerprint{id}
	if j.isStart && j.Data != nil {
		isOther, isFirst, err := w.hasOtherData(id, j.Data, c)
		if err != nil {
			return nil, err
		}
		if ofRow := fingerprint(cache.Key(id), string(j.Data)); isOther {
			ids = []store.Fingerprint{ofRow}
		} else if isFirst {
			ids = append(ids, ofRow)
		}
	}
	if goesOn, err := w.reach(ids[0]); err != nil || (!goesOn && len(ids) == 1) || w.linksOnly {
		return nil, err
	}
	for _, id := range ids {
		if isClaimed, err := w.run.Claim(id); isClaimed || err != nil {
			return &id, err
		}
	}
	return nil, nil
}
