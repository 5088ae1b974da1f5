package postgres

import (
	"slices"
	"strconv"
	"time"

	"scrape/runtime/store"
)

// commit is a store.Commit as apply_commits reads it. It repeats no visit, key, RunMeta or record.
type commit struct {
	Host   *string `json:"host,omitempty"`
	Fence  int64   `json:"fence,omitempty"`
	Epoch  int64   `json:"epoch"`
	Serial int64   `json:"serial"`
	// Holder is the member that must have the state's lock, or 0.
	Holder int64 `json:"holder,omitempty"`

	Done      int64             `json:"done,omitempty"`
	Claim     []byte            `json:"claim,omitempty"`
	IfClaimed string            `json:"if_claimed"`
	Entries   []entry           `json:"entries,omitempty"`
	Items     []item            `json:"items,omitempty"`
	Emitted   int               `json:"emitted"`
	Page      []byte            `json:"page"`
	Outcome   store.PageOutcome `json:"fate,omitempty"`
	State     []record          `json:"state,omitempty"`
	Journal   []record          `json:"journal,omitempty"`
	Failure   *entry            `json:"failure,omitempty"`
	Meta      []runMeta         `json:"facts,omitempty"`
	Counts    store.Counts      `json:"counts"`

	size int
}

// elementSize is about what JSON adds to each entry, item or record.
const elementSize = 100

type entry struct {
	Mark   []byte `json:"mark,omitempty"`
	Skip   string `json:"skip,omitempty"`
	URL    []byte `json:"url,omitempty"`
	Cause  []byte `json:"cause,omitempty"`
	Host   string `json:"host"`
	Cached bool   `json:"cached"`
	// Priority is text, since it may be infinite; Wait is in seconds.
	Priority string   `json:"priority"`
	Rank     int32    `json:"rank"`
	Wait     *float64 `json:"wait,omitempty"`
	Payload  []byte   `json:"payload,omitempty"`
}

type item struct {
	Item []byte `json:"item"`
	Key  []byte `json:"key,omitempty"`
}

type record struct {
	Key   []byte `json:"key"`
	Value []byte `json:"value,omitempty"`
}

type runMeta struct {
	Kind   []byte `json:"kind"`
	Name   []byte `json:"name"`
	Value  []byte `json:"value"`
	IsWeak bool   `json:"weak"`
}

func encodeEntry(e *store.Entry) entry {
	encoded := entry{Host: hostKey(e.Lane.Host), Cached: e.Lane.Cached, Priority: strconv.FormatFloat(e.Priority, 'g', -1, 64), Rank: e.Rank, Payload: e.Payload}
	if !e.NotBefore.IsZero() {
		encoded.Wait = new(time.Until(e.NotBefore).Seconds())
	}
	return encoded
}

// firstTimes returns a function that reports whether it has not been given a key before.
func firstTimes[K comparable]() func(K) bool {
	seen := map[K]bool{}
	return func(key K) (isFirst bool) {
		isFirst, seen[key] = !seen[key], true
		return isFirst
	}
}

func encodeCommit(c *store.Commit) *commit {
	out := &commit{IfClaimed: c.IfClaimed, Emitted: len(c.Items), Page: c.Page[:], Outcome: c.Outcome, Counts: c.Counts}
	if c.Done != nil {
		out.Done = idOf(c.Done)
	}
	if c.Claim != nil {
		out.Claim = c.Claim[:]
	}
	if c.Requeue != nil {
		out.Entries = append(out.Entries, encodeEntry(c.Requeue))
	}
	isNewVisit, isNewKey, isNewMeta, isNewRecord := firstTimes[store.Fingerprint](), firstTimes[store.Fingerprint](), firstTimes[[2]string](), firstTimes[string]()
	for _, visit := range c.Visits {
		if e := encodeEntry(&visit.Entry); isNewVisit(visit.ID) {
			e.Mark, e.Skip = visit.ID[:], visit.Skip
			out.Entries, out.size = append(out.Entries, e), out.size+len(e.Payload)+elementSize
		}
	}
	for i, emitted := range c.Items {
		out.size += len(emitted) + elementSize
		if c.Keys == nil || c.Keys[i] == (store.Fingerprint{}) {
			out.Items = append(out.Items, item{Item: emitted})
		} else if isNewKey(c.Keys[i]) {
			out.Items = append(out.Items, item{emitted, c.Keys[i][:]})
		}
	}
	for key, value := range c.State {
		out.State, out.size = append(out.State, record{hashOf(key), value}), out.size+len(value)+elementSize
	}
	for _, r := range slices.Backward(c.Journal) {
		if isNewRecord(string(r.Key)) {
			out.Journal, out.size = append(out.Journal, record(r)), out.size+len(r.Value)+elementSize
		}
	}
	for _, f := range slices.Backward(c.Meta) {
		if isNewMeta([2]string{f.Kind, f.Name}) {
			out.Meta = append(out.Meta, runMeta{[]byte(f.Kind), []byte(f.Name), []byte(f.Value), f.IsWeak})
		}
	}
	if c.Failure != nil {
		out.Failure = new(encodeEntry(&c.Failure.Retry))
		out.Failure.URL, out.Failure.Cause = []byte(c.Failure.URL), []byte(c.Failure.Cause)
	}
	return out
}

// split returns commits of about a size that together have this one's effect. The first decides whether the others apply.
func (c *commit) split(size int) []*commit {
	first := *c
	first.Entries, first.Items, first.State, first.Journal, first.Emitted, first.size = nil, nil, nil, nil, c.Emitted-len(c.Items), 0
	parts := []*commit{&first}
	partFor := func(length int) *commit {
		if parts[len(parts)-1].size > size {
			parts = append(parts, &commit{Host: c.Host, Fence: c.Fence, Epoch: c.Epoch, Serial: c.Serial + int64(len(parts)), Holder: c.Holder, Page: c.Page})
		}
		part := parts[len(parts)-1]
		part.size += length + elementSize
		return part
	}
	for _, e := range c.Entries {
		part := partFor(len(e.Payload))
		part.Entries = append(part.Entries, e)
	}
	for _, i := range c.Items {
		part := partFor(len(i.Item))
		part.Items, part.Emitted = append(part.Items, i), part.Emitted+1
	}
	for _, r := range c.State {
		part := partFor(len(r.Value))
		part.State = append(part.State, r)
	}
	for _, r := range c.Journal {
		part := partFor(len(r.Value))
		part.Journal = append(part.Journal, r)
	}
	return parts
}
