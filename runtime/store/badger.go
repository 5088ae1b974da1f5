package store

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"slices"

	"scrape/cache/kv"
)

// FormatVersion is the version of the stored format, described in docs/storage.md.
const FormatVersion = 1

// The first byte of a key.
const (
	catalogKey    = 'C' // the catalog
	notePrefix    = 'N' // kind, name
	statePrefix   = 'S' // variant, key: the state that the variant's latest run started from
	variantPrefix = 'V' // variant: its lineage
	areaPrefix    = 'A' // area number, then one of the sections below
)

// The sections of an area. An area holds what is dropped together: a run, a journal, keyed items, or a layer of state.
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

type area uint64

func (a area) prefix() []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 32), areaPrefix), uint64(a))
}

func (a area) key(section byte, rest ...byte) []byte {
	return append(append(a.prefix(), section), rest...)
}

func (a area) numbered(section byte, n int64) []byte {
	return binary.BigEndian.AppendUint64(a.key(section), uint64(n))
}

// catalog hands out areas, and lists those to delete so that a kill leaves no garbage.
type catalog struct {
	LastArea area   `json:"last_area"`
	Dropped  []area `json:"dropped,omitempty"`
}

func (c *catalog) newArea() area {
	c.LastArea++
	return c.LastArea
}

// lineage is a variant's runs.
type lineage struct {
	Main  *runRecord `json:"main,omitempty"`
	Trial *runRecord `json:"trial,omitempty"`
	// Settled are the layers of state that the latest run had when it last finished, oldest first. They are
	// folded into the variant's state when the next run begins.
	Settled []area `json:"settled,omitempty"`
	// Baseline holds the keyed items that the next run is compared with.
	Baseline area `json:"baseline,omitempty"`
}

type runRecord struct {
	Info     Info `json:"info"`
	Area     area `json:"area"`
	Journal  area `json:"journal"`
	Keyed    area `json:"keyed"`
	Baseline area `json:"baseline,omitempty"`
	// Layers hold the run's changes to state, oldest first; each reopening adds one.
	Layers []area `json:"layers"`
}

func (l *lineage) areas() []area {
	areas := append(slices.Clone(l.Settled), l.Baseline)
	for _, run := range []*runRecord{l.Main, l.Trial} {
		if run != nil {
			areas = append(append(areas, run.Area, run.Journal, run.Keyed, run.Baseline), run.Layers...)
		}
	}
	slices.Sort(areas)
	return slices.DeleteFunc(slices.Compact(areas), func(a area) bool { return a == 0 })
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

func (s *badgerStore) lineage(variant string) (l lineage, err error) {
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

func (s *badgerStore) load(variant string, record runRecord) (*badgerRun, error) {
	run := s.newRun(variant, record, false)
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
		var l lineage
		if err := readJSON(s.db, key, &l); err != nil {
			return err
		}
		for _, record := range []*runRecord{l.Main, l.Trial} {
			if record != nil {
				view, err := s.load("", *record)
				if err != nil {
					return err
				}
				views = append(views, view)
			}
		}
		return nil
	})
	return views, err
}

func (s *badgerStore) Begin(spec RunSpec) (Run, error) {
	var run *badgerRun
	err := s.amend(spec.Variant, func(l *lineage, c *catalog, batch *kv.Batch) error {
		record := &runRecord{Info: spec.Info, Area: c.newArea(), Journal: c.newArea(), Keyed: c.newArea(), Baseline: l.Baseline, Layers: []area{c.newArea()}}
		switch {
		case spec.Trial:
			l.Trial = record
		case spec.Replay && l.Main != nil:
			record.Journal, record.Baseline, l.Main = l.Main.Journal, l.Main.Baseline, record
		default:
			if err := s.foldState(spec.Variant, l.Settled, batch); err != nil {
				return err
			}
			l.Main, l.Trial, l.Settled = record, nil, nil
		}
		run = s.newRun(spec.Variant, *record, spec.Trial)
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
func (s *badgerStore) amend(variant string, change func(*lineage, *catalog, *kv.Batch) error) error {
	l, err := s.lineage(variant)
	if err != nil {
		return err
	}
	var c catalog
	if err := readJSON(s.db, []byte{catalogKey}, &c); err != nil {
		return err
	}
	before := l.areas()
	var batch kv.Batch
	if err := change(&l, &c, &batch); err != nil {
		return err
	}
	after := l.areas()
	c.Dropped = append(c.Dropped, slices.DeleteFunc(before, func(a area) bool { return slices.Contains(after, a) })...)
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

func (s *badgerStore) foldState(variant string, layers []area, batch *kv.Batch) error {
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
func (s *badgerStore) state(variant string, layers []area, key string) ([]byte, error) {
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
		in := kv.NewDecoder(record)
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
	var record kv.Encoder
	record.Text(name)
	record.Bytes(value)
	batch.Set(append(bytes.Clone(prefix), boundedName(name)...), record)
}

func scanNamed(db *kv.DB, prefix []byte, visit func(name string, value []byte)) error {
	return db.Scan(prefix, nil, func(_, record []byte) error {
		in := kv.NewDecoder(record)
		visit(in.Text(), in.Bytes())
		return nil
	})
}
