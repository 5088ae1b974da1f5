package badger

import (
	"maps"
	"runtime"
	"slices"

	"scrape/cache/codec"
	"scrape/cache/kv"
	"scrape/runtime/store"
)

// maxGroup is the most commits that are written together.
const maxGroup = 256

// maxRecentlySeen bounds the writer's memory of fingerprints.
const maxRecentlySeen = 1 << 17

type submission struct {
	commit  *store.Commit
	receipt chan store.Receipt
}

func (r *checkpoint) Commit(c *store.Commit) <-chan store.Receipt {
	receipt := make(chan store.Receipt, 1)
	r.submitted <- submission{c, receipt}
	return receipt
}

// write is the run's one writer. It takes whatever has been submitted meanwhile as one group.
func (r *checkpoint) write() {
	defer close(r.stopped)
	var broken error
	for first := range r.submitted {
		runtime.Gosched() // handlers that are about to commit join the group
		submissions := []submission{first}
		for len(submissions) < maxGroup && len(r.submitted) > 0 {
			submissions = append(submissions, <-r.submitted)
		}
		lanes := make([][]store.Lane, len(submissions))
		if broken == nil {
			broken = r.writeGroup(submissions, lanes)
		}
		for i, s := range submissions {
			s.receipt <- store.Receipt{Lanes: lanes[i], Err: broken}
		}
	}
}

func (r *checkpoint) writeGroup(submissions []submission, lanes [][]store.Lane) (err error) {
	if len(r.recentlySeen) > maxRecentlySeen {
		r.seenMu.Lock()
		clear(r.recentlySeen)
		r.seenMu.Unlock()
	}
	g := r.newGroup(&kv.Batch{})
	for i, s := range submissions {
		if lanes[i], err = g.add(s.commit); err != nil {
			return err
		}
	}
	progress := g.seal()
	if err := r.frontier.update(g.batch, g.added, g.done); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress = progress
	for _, s := range submissions {
		if s.commit.Claim != nil {
			delete(r.claims, *s.commit.Claim)
		}
	}
	return nil
}

// group turns commits into one batch.
type group struct {
	run         *checkpoint
	record      store.RunRecord
	batch       *kv.Batch
	progress    progress
	added, done []*store.Entry
	keys        map[store.Fingerprint]bool
}

func (r *checkpoint) newGroup(batch *kv.Batch) *group {
	r.mu.Lock()
	defer r.mu.Unlock()
	g := &group{run: r, record: r.record, batch: batch, progress: r.progress}
	g.progress.Skipped = maps.Clone(g.progress.Skipped)
	return g
}

// add returns the lanes that the commit adds to.
func (g *group) add(c *store.Commit) ([]store.Lane, error) {
	run, firstAdded := g.record.Namespace, len(g.added)
	if c.Done != nil {
		g.batch.Delete([]byte(c.Done.Ref))
		g.done = append(g.done, c.Done)
		g.progress.Queued--
	}
	if c.Requeue != nil {
		g.enqueue(*c.Requeue)
	}
	if c.Claim != nil {
		g.mark(claimSection, *c.Claim)
	}
	for i := range c.Visits {
		if err := g.visit(&c.Visits[i]); err != nil {
			return nil, err
		}
	}
	if c.Outcome != store.Unvisited {
		g.batch.Set(keyIn(run, outcomeSection, c.Page[:]...), []byte{byte(c.Outcome)})
	}
	if err := g.addItems(c); err != nil {
		return nil, err
	}
	for key, value := range c.State {
		g.batch.Set(keyIn(g.record.Layers[len(g.record.Layers)-1], stateSection, boundedName(key)...), value)
	}
	if c.Failure != nil {
		g.progress.Sequence++
		g.progress.Failed++
		g.batch.Set(numberedIn(run, failureSection, g.progress.Sequence), encodeFailure(c.Failure))
	}
	for _, meta := range c.Meta {
		setNamed(g.batch, runMetaOf(run, meta.Kind), meta.Name, []byte(meta.Value))
	}
	for _, record := range c.Journal {
		g.batch.Set(keyIn(g.record.Journal, journalSection, record.Key...), record.Value)
	}
	g.progress.Add(c.Counts)

	var lanes []store.Lane
	for _, entry := range g.added[firstAdded:] {
		lanes = append(lanes, entry.Lane)
	}
	return slices.Compact(lanes), nil
}

// addItems writes the items of a large commit ahead of the group, in small batches, so that they are not all in memory twice.
// Only the salvage of a damaged store reads past the totals' count, which the group sets.
func (g *group) addItems(c *store.Commit) error {
	const manyItems, aheadSize = 1000, 256 << 10
	into := g.batch
	if len(c.Items) > manyItems {
		into = &kv.Batch{}
	}
	for i, item := range c.Items {
		isFirst := true
		if c.Keys != nil && c.Keys[i] != (store.Fingerprint{}) {
			var err error
			if isFirst, err = g.addKeyed(c.Keys[i], c.Page, item); err != nil {
				return err
			}
		}
		if isFirst {
			into.Set(numberedIn(g.record.Namespace, itemSection, g.progress.Items), item)
			g.progress.Items++
		}
		if into != g.batch && (into.Size() > aheadSize || i == len(c.Items)-1) {
			if err := g.run.db.Write(into); err != nil {
				return err
			}
			into = &kv.Batch{}
		}
	}
	return nil
}

func (g *group) visit(v *store.Visit) error {
	if _, seen := g.run.recentlySeen[v.ID]; seen {
		return nil
	}
	g.run.seenMu.Lock()
	g.run.recentlySeen[v.ID] = struct{}{}
	g.run.seenMu.Unlock()
	if seen, err := g.run.isStored(seenSection, v.ID); seen || err != nil {
		return err
	}
	g.mark(seenSection, v.ID)
	if v.Skip != "" {
		g.progress.Skip(v.Skip, 1)
	} else {
		g.enqueue(v.Entry)
	}
	return nil
}

func (g *group) mark(section byte, id store.Fingerprint) {
	g.run.stored.Add(section, id)
	g.batch.Set(keyIn(g.record.Namespace, section, id[:]...), nil)
}

func (g *group) enqueue(entry store.Entry) {
	g.progress.Sequence++
	g.progress.Queued++
	key := entryKey(g.record.Namespace, &entry, g.progress.Sequence)
	entry.Ref = string(key)
	record := make(codec.Encoder, 0, len(entry.Payload)+len(entry.Lane.Host)+32)
	encodeEntry(&record, &entry)
	g.batch.Set(key, record)
	g.added = append(g.added, &entry)
}

// seal completes the batch, and returns the progress that holds once it is written.
func (g *group) seal() progress {
	g.progress.Sequence++ // never zero, which tells a stored record from a lost one
	setJSON(g.batch, keyIn(g.record.Namespace, totalsSection), g.progress)
	return g.progress
}
