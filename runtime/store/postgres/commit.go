package postgres

import (
	"slices"
	"strconv"
	"time"

	"scrape/runtime/store"
)

const (
	// maxGroup and maxGroupSize bound the commits that are written together.
	maxGroup, maxGroupSize = 256, 8 << 20
	maxSeen                = 1 << 17
	applyCommits           = "SELECT * FROM apply_commits($1, $2, $3, $4, $5)"
)

// commit is a store.Commit as apply_commits reads it. It repeats no visit, key, RunMeta or record.
type commit struct {
	Host   *string `json:"host,omitempty"`
	Fence  int64   `json:"fence,omitempty"`
	Epoch  int64   `json:"epoch"`
	Serial int64   `json:"serial"`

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
			out.Entries, out.size = append(out.Entries, e), out.size+len(e.Payload)
		}
	}
	for i, emitted := range c.Items {
		out.size += len(emitted)
		if c.Keys == nil {
			out.Items = append(out.Items, item{Item: emitted})
		} else if isNewKey(c.Keys[i]) {
			out.Items = append(out.Items, item{emitted, c.Keys[i][:]})
		}
	}
	for key, value := range c.State {
		out.State, out.size = append(out.State, record{hashOf(key), value}), out.size+len(value)
	}
	for _, r := range slices.Backward(c.Journal) {
		if isNewRecord(string(r.Key)) {
			out.Journal, out.size = append(out.Journal, record(r)), out.size+len(r.Value)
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

type submission struct {
	*store.Commit
	from    *Run
	encoded *commit
	receipt chan store.Receipt
}

// Commit implements store.Run.
func (r *Run) Commit(c *store.Commit) <-chan store.Receipt {
	s := &submission{c, r, encodeCommit(c), make(chan store.Receipt, 1)}
	r.pending.Add(1)
	r.submitted <- s
	return s.receipt
}

// write is the process's one writer for a run. It takes what all its leases have submitted meanwhile as one group.
func (r *shared) write() {
	defer close(r.stopped)
	for next := range r.submitted {
		var group []*submission
		for size := 0; ; next = <-r.submitted {
			if next.from.broken != nil {
				r.settle(next, "", nil)
			} else {
				group, size = append(group, next), size+next.encoded.size
			}
			if len(r.submitted) == 0 || len(group) == maxGroup || size > maxGroupSize {
				break
			}
		}
		r.writeGroup(group)
	}
}

func (r *shared) writeGroup(group []*submission) {
	if len(group) == 0 {
		return
	}
	commits := make([]*commit, len(group))
	for i, s := range group {
		s.from.serial++
		commits[i], s.encoded.Serial, s.encoded.Epoch = s.encoded, s.from.serial, r.epoch
		if s.from.lease != nil {
			s.encoded.Host, s.encoded.Fence = &s.from.lease.host, s.from.lease.fence
		}
	}
	var verdicts, hosts []string
	var numbers []int64
	run := r.current()
	err := r.db.row(applyCommits, values{run.Namespace, run.Journal, run.Keyed, run.Layers[len(run.Layers)-1], commits}, values{&verdicts, &hosts, &numbers})
	for i, s := range group {
		if err != nil {
			r.settle(s, "", err)
		} else {
			r.settle(s, verdicts[i], nil)
		}
	}
	tickets := make([]Ticket, len(hosts))
	for i, host := range hosts {
		tickets[i] = Ticket{r.namespace, host, numbers[i]}
	}
	r.db.announce(tickets)
}

func (r *shared) settle(s *submission, verdict string, err error) {
	defer s.from.pending.Done()
	if verdict == "fenced" {
		err = store.ErrFenced
	}
	if s.from.broken == nil {
		s.from.broken = err
	}
	if s.Claim != nil {
		s.from.Unclaim(*s.Claim)
	}
	r.mu.Lock()
	if len(r.seen) > maxSeen {
		clear(r.seen)
	}
	for i := 0; verdict == "applied" && i < len(s.Visits); i++ {
		r.seen[s.Visits[i].ID] = true
	}
	r.mu.Unlock()
	if s.from.broken != nil {
		s.receipt <- store.Receipt{Err: s.from.broken}
	} else {
		s.receipt <- store.Receipt{Lanes: s.from.notice(s.encoded)}
	}
}
