// Package badger keeps a site's checkpoints in a folder. docs/storage.md describes the keys.
package badger

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"

	"scrape/cache/kv"
	"scrape/runtime/store"
)

// The first byte of a key.
const (
	catalogKey      = 'C' // the catalog
	siteMetaPrefix  = 'N' // kind, name
	statePrefix     = 'S' // variant, key: the state that the variant's latest run started from
	variantPrefix   = 'V' // variant: its history
	namespacePrefix = 'A' // namespace number, then one of the sections below
)

// The sections of an namespace.
const (
	totalsSection  = 't'
	queueSection   = 'q' // lane, order
	seenSection    = 's' // fingerprint
	claimSection   = 'c' // fingerprint
	itemSection    = 'i' // position
	failureSection = 'f' // sequence number
	metaSection    = 'x' // kind, name
	journalSection = 'j' // key
	stateSection   = 'v' // key
	outcomeSection = 'p' // fingerprint
	keyedSection   = 'k' // an item's key: its page and the item
	heldSection    = 'h' // the same, for an item that is carried over
)

func prefixOf(a store.Namespace) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 32), namespacePrefix), uint64(a))
}

func keyIn(a store.Namespace, section byte, rest ...byte) []byte {
	return append(append(prefixOf(a), section), rest...)
}

func numberedIn(a store.Namespace, section byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(keyIn(a, section), uint64(n))
}

// catalog hands out namespaces, and lists those to delete so that a kill leaves no garbage.
type catalog struct {
	LastNamespace store.Namespace   `json:"last_area"`
	Dropped       []store.Namespace `json:"dropped,omitempty"`
}

func (c *catalog) newNamespace() store.Namespace {
	c.LastNamespace++
	return c.LastNamespace
}

type checkpoints struct{ db *kv.DB }

func optionsFor(dir string) kv.Options {
	return kv.Options{
		Dir: dir, Kind: "checkpoint store", Version: store.FormatVersion, InlineBelow: 256 << 10,
		Advice: "; scrape export gives the items that are readable. To run again, restore that folder from a backup, or delete it to start anew",
	}
}

// Open opens or creates the checkpoints in dir. The caller must hold the site's lock.
func Open(dir string) (store.Store, error) {
	db, err := kv.Open(optionsFor(dir))
	if err != nil {
		return nil, err
	}
	return &checkpoints{db}, nil
}

// OpenReadOnly is as kv.OpenReadOnly, and damage is that store's Damage.
func OpenReadOnly(dir string) (opened store.Store, damage func() error, err error) {
	db, err := kv.OpenReadOnly(optionsFor(dir))
	if err != nil {
		return nil, nil, err
	}
	return &checkpoints{db}, db.Damage, nil
}

// Compact is kv.Compact for the checkpoints in dir.
func Compact(dir string) error { return kv.Compact(optionsFor(dir), kv.CopyAll) }

func (s *checkpoints) Close() error { return s.db.Close() }

// boundedName keeps a name of any length within Badger's limit on keys.
func boundedName(name string) []byte {
	const longest = 200
	if len(name) < longest {
		return []byte(name)
	}
	sum := sha256.Sum256([]byte(name))
	return append([]byte(name[:longest]), sum[:]...)
}

func variantKey(prefix byte, variant string) []byte {
	sum := sha256.Sum256([]byte(variant))
	return append([]byte{prefix}, sum[:16]...)
}

// readJSON leaves into as it is if the key is absent.
func readJSON[T any](db *kv.DB, key []byte, into *T) error {
	_, err := db.View(key, func(value []byte) error {
		if json.Unmarshal(value, into) != nil {
			return db.Damaged("a run's record is unreadable")
		}
		return nil
	})
	return err
}

func setJSON[T any](batch *kv.Batch, key []byte, value T) {
	encoded, _ := json.Marshal(value) // the records here hold nothing that can fail
	batch.Set(key, encoded)
}

func (s *checkpoints) history(variant string) (l store.RunHistory, err error) {
	return l, readJSON(s.db, variantKey(variantPrefix, variant), &l)
}

func (s *checkpoints) Last(variant string) (store.Run, error) {
	l, err := s.history(variant)
	if err != nil || l.Main == nil {
		return nil, err
	}
	run, err := s.load(variant, *l.Main)
	if err != nil {
		return nil, err
	}
	run.start()
	return run, nil
}

func (s *checkpoints) load(variant string, record store.RunRecord) (*checkpoint, error) {
	run := s.newRun(variant, record)
	if err := readJSON(s.db, keyIn(run.record.Namespace, totalsSection), &run.progress); err != nil {
		return nil, err
	}
	if run.progress.Sequence == 0 {
		return run, s.db.Tolerate(s.db.Damaged("a run's totals are missing"))
	}
	return run, nil
}

func (s *checkpoints) Views() (views []store.View, err error) {
	err = s.db.Scan([]byte{variantPrefix}, nil, func(key, _ []byte) error {
		var l store.RunHistory
		if err := readJSON(s.db, key, &l); err != nil {
			return err
		}
		for _, record := range l.Viewed() {
			view, err := s.load("", *record)
			if err != nil {
				return err
			}
			views = append(views, view)
		}
		return nil
	})
	if err == nil && len(views) == 0 && s.db.Damage() != nil {
		return s.viewOfLastItems()
	}
	return views, err
}

// viewOfLastItems stands in for a history that is lost: it is of the latest run that has items, if there is one.
func (s *checkpoints) viewOfLastItems() ([]store.View, error) {
	var last store.RunRecord
	sectionAt := len(prefixOf(0))
	err := s.db.Scan([]byte{namespacePrefix}, nil, func(key, _ []byte) error {
		if key[sectionAt] == itemSection {
			last.Namespace = store.Namespace(binary.BigEndian.Uint64(key[1:]))
		}
		return nil
	})
	if err != nil || last.Namespace == 0 {
		return nil, err
	}
	view, err := s.load("", last)
	return []store.View{view}, err
}

func (s *checkpoints) Begin(spec store.RunSpec) (store.Run, error) {
	var run *checkpoint
	err := s.amend(spec.Variant, func(l *store.RunHistory, c *catalog, batch *kv.Batch) error {
		record, toFold := l.Begin(spec, c.newNamespace)
		if err := s.foldState(spec.Variant, toFold, batch); err != nil {
			return err
		}
		run = s.newRun(spec.Variant, *record)
		run.stored = new(kv.Filter)
		first := run.newGroup(batch)
		if _, err := first.add(spec.First); err != nil {
			return err
		}
		run.progress = first.seal()
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := s.deleteDropped(); err != nil {
		return nil, err
	}
	run.start()
	return run, nil
}

func (s *checkpoints) Drop(variant string) error {
	err := s.amend(variant, func(l *store.RunHistory, _ *catalog, batch *kv.Batch) error {
		settled := l.Settled
		*l = store.RunHistory{}
		return s.foldState(variant, settled, batch)
	})
	if err != nil {
		return err
	}
	return s.deleteDropped()
}

func (s *checkpoints) Size(variant string) (total int64, err error) {
	l, err := s.history(variant)
	for _, namespace := range l.Namespaces() {
		size, err := s.db.SizeOf(prefixOf(namespace))
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, err
}

// amend changes a variant's history in one commit, and lists the namespaces that it no longer uses as dropped.
func (s *checkpoints) amend(variant string, change func(*store.RunHistory, *catalog, *kv.Batch) error) error {
	l, err := s.history(variant)
	if err != nil {
		return err
	}
	var c catalog
	if err := readJSON(s.db, []byte{catalogKey}, &c); err != nil {
		return err
	}
	before := l.Namespaces()
	var batch kv.Batch
	if err := change(&l, &c, &batch); err != nil {
		return err
	}
	c.Dropped = append(c.Dropped, l.Dropped(before)...)
	setJSON(&batch, []byte{catalogKey}, c)
	if len(l.Namespaces()) == 0 {
		batch.Delete(variantKey(variantPrefix, variant))
	} else {
		setJSON(&batch, variantKey(variantPrefix, variant), l)
	}
	return s.db.Write(&batch)
}

func (s *checkpoints) deleteDropped() error {
	var c catalog
	if err := readJSON(s.db, []byte{catalogKey}, &c); err != nil || len(c.Dropped) == 0 {
		return err
	}
	for _, dropped := range c.Dropped {
		if err := s.db.DeletePrefix(prefixOf(dropped)); err != nil {
			return err
		}
	}
	var batch kv.Batch
	setJSON(&batch, []byte{catalogKey}, catalog{LastNamespace: c.LastNamespace})
	return s.db.Write(&batch)
}

func (s *checkpoints) foldState(variant string, layers []store.Namespace, batch *kv.Batch) error {
	for _, layer := range layers {
		prefix := keyIn(layer, stateSection)
		err := s.db.Scan(prefix, nil, func(key, value []byte) error {
			if baseKey := append(variantKey(statePrefix, variant), key[len(prefix):]...); len(value) == 0 {
				batch.Delete(baseKey)
			} else {
				batch.Set(baseKey, value)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// state reads through the layers, newest first, in which an empty value marks a deletion.
func (s *checkpoints) state(variant string, layers []store.Namespace, key string) ([]byte, error) {
	for _, layer := range slices.Backward(layers) {
		if value, found, err := s.db.Get(keyIn(layer, stateSection, boundedName(key)...)); found || err != nil {
			if len(value) == 0 {
				return nil, err
			}
			return value, err
		}
	}
	value, _, err := s.db.Get(append(variantKey(statePrefix, variant), boundedName(key)...))
	return value, err
}

func (s *checkpoints) NextState(variant, key string, current bool) ([]byte, error) {
	l, err := s.history(variant)
	if err != nil {
		return nil, err
	}
	if current {
		l.Settled = nil
	}
	return s.state(variant, l.Settled, key)
}
