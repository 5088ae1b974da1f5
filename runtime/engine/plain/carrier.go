package plain

import (
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"scrape/cache/codec"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/script"
	"scrape/runtime/store"
)

// carrier keeps a replay from losing items. A replay emits a script's items anew, unless the script has noted in a
// file of its own what it has done, and now passes that over. So the items of such a script are copied into the
// journal, and those that the replay has not emitted by its first new request are carried over.
type carrier struct {
	driver *Driver

	mu sync.Mutex
	// copied counts the items in the journal, and is 0 once the replay has caught up.
	copied int64
	// requests counts the script's, and items those that it has emitted before it caught up.
	requests, items int64
	// emitted counts those items, and carried the ones that it is not to emit again, by their likeness.
	emitted, carried map[store.Fingerprint]int
}

// caughtUpMeta is the kind of RunMeta that marks a replay whose items include all of the copy.
const caughtUpMeta = "caught up"

func copiedCountKey() []byte { return nthKey(store.ItemRecord, 0) }

func loadCarrier(d *Driver) (*carrier, error) {
	record, err := d.Tasks.Records.Journal(copiedCountKey())
	return &carrier{
		driver: d, copied: codec.NewDecoder(record).Int(), emitted: map[store.Fingerprint]int{}, carried: map[store.Fingerprint]int{},
	}, err
}

// likeness identifies an item apart from fields that hold a time of day since the run began, as a script's stamp does.
func likeness(item []byte, started time.Time) store.Fingerprint {
	from, until := started.Add(-24*time.Hour), time.Now().Add(24*time.Hour)
	var text codec.Encoder
	text.Text(output.DatasetOf(item))
	output.EachField(item, func(name, value string) {
		seconds, _ := strconv.ParseFloat(value, 64)
		moment, err := time.Parse(time.DateOnly, strings.Trim(value[:min(len(value), 1+len(time.DateOnly))], `"`))
		if err != nil {
			moment = time.Unix(int64(min(max(seconds, 0), 1<<40)), 0)
		}
		text.Text(name)
		if moment.Before(from.Truncate(24*time.Hour)) || moment.After(until) {
			text.Text(value)
		}
	})
	return store.NewFingerprint([16]byte{}, string(text))
}

// withoutCarried notes the items that a replay commits, and leaves out those that it has carried over.
func (c *carrier) withoutCarried(items [][]byte) [][]byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.copied == 0 && len(c.carried) == 0 {
		return items
	}
	return slices.DeleteFunc(items, func(item []byte) bool {
		id := likeness(item, c.driver.Run.Info().Started)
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

// countRequest takes one whose outcome is in the journal, or about to be, and returns the record of their number.
func (c *carrier) countRequest() store.Record {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.requests++
	var count codec.Encoder
	count.Int(c.requests)
	return store.Record{Key: []byte{store.CountRecord}, Value: count}
}

// hasLeftNothingOut holds for a replay with no file of its own that has made as many requests, and emitted as many
// items, as the run before it. Those may then differ in any way, as by a random id. It is called under the lock.
func (c *carrier) hasLeftNothingOut() (bool, error) {
	version, err := script.VersionOf(c.driver.Run)
	if err != nil || c.items != c.copied || version.HasOwnFile() {
		return false, err
	}
	record, err := c.driver.Tasks.Records.Journal([]byte{store.CountRecord})
	return record != nil && c.requests >= codec.NewDecoder(record).Int(), err
}

// catchUp commits the earlier items that the replay has not emitted. Only its first call does anything.
func (c *carrier) catchUp() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.copied == 0 {
		return nil
	}
	tasks, commit := c.driver.Tasks, &store.Commit{Meta: []store.RunMeta{{Kind: caughtUpMeta}}}
	if isWhole, err := c.hasLeftNothingOut(); err != nil {
		return err
	} else if isWhole {
		c.copied = 0
	}
	for n := range c.copied {
		item, err := tasks.Records.Journal(nthKey(store.ItemRecord, n+1))
		if err != nil {
			return err
		}
		if id := likeness(item, c.driver.Run.Info().Started); c.emitted[id] > 0 {
			c.emitted[id]--
		} else {
			c.carried[id]++
			commit.Items = append(commit.Items, item)
		}
	}
	c.copied, c.emitted = 0, nil
	defer c.driver.OnItems()
	return store.Write(tasks.Writer, commit)
}
