package badger

import (
	"bytes"

	"scrape/cache/kv"
	"scrape/runtime/store"
)

// addKeyed reports whether an item is the run's first with its key, and then keeps it for the next run.
func (g *group) addKeyed(key, page store.Fingerprint, item []byte) (first bool, err error) {
	stored := keyIn(g.record.Keyed, keyedSection, key[:]...)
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
		g.keys = map[store.Fingerprint]bool{}
	}
	g.keys[key] = true
	g.run.stored.Add(keyedSection, key)
	g.batch.Set(stored, append(page[:], item...))
	return true, nil
}

const pageSize = len(store.Fingerprint{})

func (r *checkpoint) Retract(page store.Fingerprint, earlier store.Totals) error {
	g := r.newGroup(&kv.Batch{})
	for position := earlier.Items; position < g.progress.Items; position++ {
		g.batch.Delete(numberedIn(g.record.Namespace, itemSection, position))
	}
	err := r.db.Scan(keyIn(g.record.Keyed, keyedSection), nil, func(key, record []byte) error {
		if bytes.HasPrefix(record, page[:]) {
			g.batch.Delete(bytes.Clone(key))
		}
		return nil
	})
	if err != nil {
		return err
	}
	g.progress.Items, g.progress.Repeats = earlier.Items, earlier.Repeats
	retracted := g.seal()
	if err := r.db.Write(g.batch); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.progress = retracted
	return nil
}

func (r *checkpoint) HasBaseline() bool { return r.current().Baseline != 0 }

func (r *checkpoint) Previous(key store.Fingerprint) ([]byte, error) {
	baseline := r.current().Baseline
	for _, section := range []byte{keyedSection, heldSection} {
		if record, found, err := r.db.Get(keyIn(baseline, section, key[:]...)); found || err != nil {
			return record[min(pageSize, len(record)):], err
		}
	}
	return nil, nil
}

func (r *checkpoint) outcomeIn(run store.Namespace, page []byte) (store.PageOutcome, error) {
	outcome, _, err := r.db.Get(keyIn(run, outcomeSection, page...))
	return store.PageOutcome(append(outcome, byte(store.Unvisited))[0]), err
}

func (r *checkpoint) LastOutcome(page store.Fingerprint) (store.PageOutcome, error) {
	return r.outcomeIn(r.current().Before, page[:])
}

func (r *checkpoint) Vanished(visit func(item []byte, page store.PageOutcome) (keep bool, err error)) error {
	run := r.current()
	var batch kv.Batch
	consider := func(key, record []byte, wasHeld bool) error {
		present, err := r.db.Has(keyIn(run.Keyed, keyedSection, key...))
		if err == nil && !present && wasHeld { // a reopened run may have found it after all
			present, err = r.db.Has(keyIn(run.Baseline, keyedSection, key...))
		}
		if present || err != nil {
			return err
		}
		outcome, err := r.outcomeIn(run.Namespace, record[:pageSize])
		if err != nil {
			return err
		}
		keep, err := visit(bytes.Clone(record[pageSize:]), outcome)
		if keep {
			batch.Set(keyIn(run.Keyed, heldSection, key...), record)
		} else {
			batch.Delete(keyIn(run.Keyed, heldSection, key...))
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
		prefix := keyIn(run.Baseline, section)
		err := r.db.Scan(prefix, nil, func(key, record []byte) error { return consider(key[len(prefix):], record, section == heldSection) })
		if err != nil {
			return err
		}
	}
	return r.db.Write(&batch)
}
