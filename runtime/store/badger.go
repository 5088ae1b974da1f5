package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"

	"scrape/cache/codec"
	"scrape/cache/kv"
)

// FormatVersion is the version of the stored format, described in docs/storage.md.
const FormatVersion = 2

// The first byte of a key.
const (
	catalogKey    = 'C' // the catalog
	notePrefix    = 'N' // kind, name
	statePrefix   = 'S' // variant, key: the state that the variant's latest run started from
	variantPrefix = 'V' // variant: its lineage
	areaPrefix    = 'A' // area number, then one of the sections below
)

// The sections of an area.
const (
	totalsSection  = 't'
	queueSection   = 'q' // lane, order
	seenSection    = 's' // fingerprint
	claimSection   = 'c' // fingerprint
	itemSection    = 'i' // position
	failureSection = 'f' // sequence number
	factSection    = 'x' // kind, name
	journalSection = 'j' // key
	stateSection   = 'v' // key
	fateSection    = 'p' // fingerprint
	keyedSection   = 'k' // an item's key: its page and the item
	heldSection    = 'h' // the same, for an item that is carried over
)

func (a Area) prefix() []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 32), areaPrefix), uint64(a))
}

func (a Area) key(section byte, rest ...byte) []byte {
	return append(append(a.prefix(), section), rest...)
}

func (a Area) numbered(section byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(a.key(section), uint64(n))
}

// catalog hands out areas, and lists those to delete so that a kill leaves no garbage.
type catalog struct {
	LastArea Area   `json:"last_area"`
	Dropped  []Area `json:"dropped,omitempty"`
}

func (c *catalog) newArea() Area {
	c.LastArea++
	return c.LastArea
}

type badgerStore struct{ db *kv.DB }

// OpenBadger opens or creates the checkpoints in dir. The caller must hold the site's lock.
func OpenBadger(dir string) (Store, error) {
	db, err := kv.Open(kv.Options{Dir: dir, Kind: "checkpoint store", Version: FormatVersion, InlineBelow: 256 << 10})
	if err != nil {
		return nil, err
	}
	return &badgerStore{db}, nil
}

func (s *badgerStore) Close() error { return s.db.Close() }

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

func (s *badgerStore) lineage(variant string) (l Lineage, err error) {
	return l, readJSON(s.db, variantKey(variantPrefix, variant), &l)
}

func (s *badgerStore) Last(variant string) (Run, error) {
	l, err := s.lineage(variant)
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

func (s *badgerStore) load(variant string, record RunRecord) (*badgerRun, error) {
	run := s.newRun(variant, record)
	if err := readJSON(s.db, run.record.Area.key(totalsSection), &run.progress); err != nil {
		return nil, err
	}
	if run.progress.Sequence == 0 {
		return nil, s.db.Damaged("a run's totals are missing")
	}
	return run, nil
}

func (s *badgerStore) Views() (views []View, err error) {
	err = s.db.Scan([]byte{variantPrefix}, nil, func(key, _ []byte) error {
		var l Lineage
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
	return views, err
}

func (s *badgerStore) Begin(spec RunSpec) (Run, error) {
	var run *badgerRun
	err := s.amend(spec.Variant, func(l *Lineage, c *catalog, batch *kv.Batch) error {
		record, toFold := l.Begin(spec, c.newArea)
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

// amend changes a variant's lineage in one commit, and lists the areas that it no longer uses as dropped.
func (s *badgerStore) amend(variant string, change func(*Lineage, *catalog, *kv.Batch) error) error {
	l, err := s.lineage(variant)
	if err != nil {
		return err
	}
	var c catalog
	if err := readJSON(s.db, []byte{catalogKey}, &c); err != nil {
		return err
	}
	before := l.Areas()
	var batch kv.Batch
	if err := change(&l, &c, &batch); err != nil {
		return err
	}
	c.Dropped = append(c.Dropped, l.Dropped(before)...)
	setJSON(&batch, []byte{catalogKey}, c)
	setJSON(&batch, variantKey(variantPrefix, variant), l)
	return s.db.Write(&batch)
}

func (s *badgerStore) deleteDropped() error {
	var c catalog
	if err := readJSON(s.db, []byte{catalogKey}, &c); err != nil || len(c.Dropped) == 0 {
		return err
	}
	for _, dropped := range c.Dropped {
		if err := s.db.DeletePrefix(dropped.prefix()); err != nil {
			return err
		}
	}
	var batch kv.Batch
	setJSON(&batch, []byte{catalogKey}, catalog{LastArea: c.LastArea})
	return s.db.Write(&batch)
}

func (s *badgerStore) foldState(variant string, layers []Area, batch *kv.Batch) error {
	for _, layer := range layers {
		prefix := layer.key(stateSection)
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
func (s *badgerStore) state(variant string, layers []Area, key string) ([]byte, error) {
	for _, layer := range slices.Backward(layers) {
		if value, found, err := s.db.Get(layer.key(stateSection, boundedName(key)...)); found || err != nil {
			if len(value) == 0 {
				return nil, err
			}
			return value, err
		}
	}
	value, _, err := s.db.Get(append(variantKey(statePrefix, variant), boundedName(key)...))
	return value, err
}

func (s *badgerStore) NextState(variant, key string, current bool) ([]byte, error) {
	l, err := s.lineage(variant)
	if err != nil {
		return nil, err
	}
	if current {
		l.Settled = nil
	}
	return s.state(variant, l.Settled, key)
}

func notesOf(kind string) []byte { return append(append([]byte{notePrefix}, kind...), 0) }

func (s *badgerStore) Notes(kind string, visit func(name string, value []byte)) error {
	return scanNamed(s.db, notesOf(kind), visit)
}

func (s *badgerStore) Note(kind, name string) (value []byte, err error) {
	_, err = s.db.View(append(notesOf(kind), boundedName(name)...), func(record []byte) error {
		in := codec.NewDecoder(record)
		in.Borrow()
		value = in.Bytes()
		return nil
	})
	return value, err
}

func (s *badgerStore) PutNote(kind, name string, value []byte) error {
	var batch kv.Batch
	setNamed(&batch, notesOf(kind), name, value)
	return s.db.Write(&batch)
}

// setNamed stores the name in the value too, since a long one is shortened in the key.
func setNamed(batch *kv.Batch, prefix []byte, name string, value []byte) {
	var record codec.Encoder
	record.Text(name)
	record.Bytes(value)
	batch.Set(append(bytes.Clone(prefix), boundedName(name)...), record)
}

func scanNamed(db *kv.DB, prefix []byte, visit func(name string, value []byte)) error {
	return db.Scan(prefix, nil, func(_, record []byte) error {
		in := codec.NewDecoder(record)
		visit(in.Text(), in.Bytes())
		return nil
	})
}
