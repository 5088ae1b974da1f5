package runtime

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/store"
)

// A replay emits a plain script's items anew, unless the script has noted in a file of its own what it has done, and
// now leaves that out. So the items of such a script are copied into the journal, and those that the replay has not
// emitted by its first new request are carried over.

// caughtUpFacts marks a replay whose items include all of the copy.
const caughtUpFacts = "caught up"

// prepareReplay readies the last run's journal, and the first commit of the run that replays it.
func (e *engine) prepareReplay(last store.Run, first *store.Commit, form scriptForm, isEdited bool) (err error) {
	if e.RetryFailed {
		hasFailed := false
		if err := last.Failures(func(failure store.Failure) { hasFailed, first.Journal = true, forgetting(failure) }); err != nil {
			return err
		}
		if hasFailed && first.Journal == nil && !isEdited { // it would only raise again on that response
			if e.suspect, err = last.Journal([]byte{lastRecord}); err != nil {
				return err
			}
		}
	}
	effect, effectErr := last.Journal([]byte{effectRecord})
	copied, copyErr := last.Journal(journalKey(itemRecord, 0))
	caughtUp, factsErr := readFacts(last, caughtUpFacts)
	switch err := cmp.Or(effectErr, copyErr, factsErr); {
	case err != nil:
		return err
	case len(effect) == 0 && last.Info().Format != 0, isEdited && !slices.Contains(slices.Collect(maps.Values(form.Inputs)), OwnFile):
		first.Journal = append(first.Journal, store.Record{Key: journalKey(itemRecord, 0)})
		return nil
	case len(copied) > 0 && len(caughtUp) == 0:
		return nil
	}
	return copyItems(last)
}

func copyItems(run store.Run) error {
	const batchSize = 1 << 20
	var batch []store.Record
	var count codec.Encoder
	n, size := int64(0), 0
	err := run.Items(0, func(item []byte) error {
		n++
		batch, size = append(batch, store.Record{Key: journalKey(itemRecord, n), Value: bytes.Clone(item)}), size+len(item)
		if size < batchSize {
			return nil
		}
		full := batch
		batch, size = nil, 0
		return (<-run.Commit(&store.Commit{Journal: full})).Err
	})
	if count.Int(n); err != nil {
		return err
	}
	return (<-run.Commit(&store.Commit{Journal: append(batch, store.Record{Key: journalKey(itemRecord, 0), Value: count})})).Err
}

// carrier tells a replay's items from those that it has left out.
type carrier struct {
	mu sync.Mutex
	// copied counts the items in the journal until they have been looked at.
	copied int64
	// requests counts the script's, and items those that it has emitted until then.
	requests, items int64
	// emitted counts the replay's items until then, and carried those that it is not to emit again, by their likeness.
	emitted, carried map[store.Fingerprint]int
}

func (p *plainRun) loadCarrier() error {
	record, err := p.run.Journal(journalKey(itemRecord, 0))
	p.carrier.copied = codec.NewDecoder(record).Int()
	p.carrier.emitted, p.carrier.carried = map[store.Fingerprint]int{}, map[store.Fingerprint]int{}
	return err
}

// likeness identifies an item apart from fields that hold a time of day since the run began, as a script's stamp does.
func likeness(item []byte, started time.Time) store.Fingerprint {
	from, until := started.Add(-24*time.Hour), time.Now().Add(24*time.Hour)
	var text codec.Encoder
	output.EachField(item, func(name, value string) {
		seconds, _ := strconv.ParseFloat(value, 64)
		moment, err := time.Parse(time.DateOnly, strings.Trim(value[:min(len(value), 1+len(time.DateOnly))], `"`))
		if err != nil {
			moment = time.Unix(int64(min(max(seconds, 0), 1<<40)), 0)
		}
		if text.Text(name); moment.Before(from.Truncate(24*time.Hour)) || moment.After(until) {
			text.Text(value)
		}
	})
	return fingerprint(cache.Key{}, string(text))
}

// withoutCarried notes the items that a replay commits, and leaves out those that it has carried over.
func (p *plainRun) withoutCarried(items [][]byte) [][]byte {
	c := &p.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.copied == 0 && len(c.carried) == 0 {
		return items
	}
	return slices.DeleteFunc(items, func(item []byte) bool {
		id := likeness(item, p.run.Info().Started)
		if c.copied > 0 {
			c.emitted[id]++
			c.items++
		}
		if c.carried[id] == 0 {
			return false
		}
		c.carried[id]--
		return true
	})
}

// hasLeftNothingOut holds for a replay with no file of its own that has made as many requests, and emitted as many
// items, as the run before it. Those may then differ in any way, as by a random id. It is called under the lock.
func (p *plainRun) hasLeftNothingOut() (bool, error) {
	inputs, err := readFacts(p.run, inputFacts)
	if err != nil || p.carrier.items != p.carrier.copied || slices.Contains(slices.Collect(maps.Values(inputs)), OwnFile) {
		return false, err
	}
	record, err := p.run.Journal([]byte{countRecord})
	return record != nil && p.carrier.requests >= codec.NewDecoder(record).Int(), err
}

// countRequest takes one whose outcome is in the journal, or about to be, and returns the record of their number.
func (c *carrier) countRequest() store.Record {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests++
	var count codec.Encoder
	count.Int(c.requests)
	return store.Record{Key: []byte{countRecord}, Value: count}
}

// catchUp commits the earlier items that the replay has not emitted.
func (p *plainRun) catchUp() error {
	c := &p.carrier
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.copied == 0 {
		return nil
	}
	commit := &store.Commit{Meta: []store.RunMeta{{Kind: caughtUpFacts}}}
	if isWhole, err := p.hasLeftNothingOut(); err != nil {
		return err
	} else if isWhole {
		c.copied = 0
	}
	for n := range c.copied {
		item, err := p.run.Journal(journalKey(itemRecord, n+1))
		if err != nil {
			return err
		}
		if id := likeness(item, p.run.Info().Started); c.emitted[id] > 0 {
			c.emitted[id]--
		} else {
			c.carried[id]++
			commit.Items = append(commit.Items, item)
		}
	}
	c.copied, c.emitted = 0, nil
	defer p.stream.notify()
	return (<-p.submit(commit)).Err
}

// BeforeEffect comes before the script changes a file that it has read, or runs a command. What it has emitted is
// stored first, since it may be about to note that as done. isNews says that an input has just become an OwnFile.
func (t *Task) BeforeEffect(isNews bool) error {
	c := &store.Commit{}
	if t.plain != nil {
		isNews = isNews || !t.plain.isFlushed
		c.Journal, t.plain.isFlushed = []store.Record{{Key: []byte{effectRecord}, Value: []byte{1}}}, true
	}
	if !isNews || t.engine.isTrial() {
		return nil
	}
	if err := (<-t.engine.submit(c)).Err; err != nil {
		return t.interrupt(err)
	}
	return nil
}
