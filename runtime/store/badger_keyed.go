package store

import (
	"bytes"

	"scrape/cache/kv"
)

// addKeyed reports whether an item is the run's first with its key, and then keeps it for the next run.
func (g *group) addKeyed(key, page Fingerprint, item []byte) (first bool, err error) {
	stored := g.record.Keyed.key(keyedSection, key[:]...)
	repeated := g.keys[key]
	if !repeated && !g.run.stored.Lacks(keyedSection, key) {
		if repeated, err = g.run.db.Has(stored); err != nil {
			return false, err
		}
	}
	if repeated {
		g.progress.Repeats++
		return false, nil
	}
	if g.keys == nil {
		g.keys = map[Fingerprint]bool{}
	}
	g.keys[key] = true
	g.run.stored.Add(keyedSection, key)
	g.batch.Set(stored, append(page[:], item...))
	return true, nil
}

const pageSize = len(Fingerprint{})

func (r *badgerRun) Previous(key Fingerprint) ([]byte, error) {
	baseline := r.current().Baseline
	for _, section := range []byte{keyedSection, heldSection} {
		if record, found, err := r.db.Get(baseline.key(section, key[:]...)); found || err != nil {
			return record[min(pageSize, len(record)):], err
		}
	}
	return nil, nil
}

func (r *badgerRun) fateIn(run Area, page []byte) (Fate, error) {
	fate, _, err := r.db.Get(run.key(fateSection, page...))
	return Fate(append(fate, byte(Unvisited))[0]), err
}

func (r *badgerRun) LastFate(page Fingerprint) (Fate, error) {
	return r.fateIn(r.current().Before, page[:])
}

func (r *badgerRun) Vanished(visit func(item []byte, page Fate) (keep bool, err error)) error {
	run := r.current()
	var batch kv.Batch
	consider := func(key, record []byte, wasHeld bool) error {
		present, err := r.db.Has(run.Keyed.key(keyedSection, key...))
		if err == nil && !present && wasHeld { // a reopened run may have found it after all
			present, err = r.db.Has(run.Baseline.key(keyedSection, key...))
		}
		if present || err != nil {
			return err
		}
		fate, err := r.fateIn(run.Area, record[:pageSize])
		if err != nil {
			return err
		}
		keep, err := visit(bytes.Clone(record[pageSize:]), fate)
		if keep {
			batch.Set(run.Keyed.key(heldSection, key...), record)
		} else {
			batch.Delete(run.Keyed.key(heldSection, key...))
		}
		const batchSize = 256 << 10
		if err != nil || batch.Size() < batchSize {
			return err
		}
		full := batch
		batch = kv.Batch{}
		return r.db.Write(&full)
	}
	for _, section := range []byte{keyedSection, heldSection} {
		prefix := run.Baseline.key(section)
		err := r.db.Scan(prefix, nil, func(key, record []byte) error { return consider(key[len(prefix):], record, section == heldSection) })
		if err != nil {
			return err
		}
	}
	return r.db.Write(&batch)
}
