package plain

import (
	"bytes"
	"cmp"

	"scrape/cache/codec"
	"scrape/runtime/engine/script"
	"scrape/runtime/store"
)

// Replay describes the run that is to replay an earlier one.
type Replay struct {
	// Version is the earlier run's, and IsEdited says that the script has changed since.
	Version  script.Version
	IsEdited bool
	// RetriesFailure makes anew the request or loop at which the script raised.
	RetriesFailure bool
	// Items counts the first items, which the script has emitted before the hook finish.
	Items int64
}

// PrepareReplay readies the last run's journal, and the first commit of the run that replays it. suspect is the key
// of a request whose recorded response the script would only raise on again, or nil.
func PrepareReplay(last store.Run, first *store.Commit, replay Replay) (suspect []byte, err error) {
	if replay.RetriesFailure {
		hasFailed := false
		if err := last.Failures(func(failure store.Failure) { hasFailed, first.Journal = true, clearFailedStep(failure) }); err != nil {
			return nil, err
		}
		if hasFailed && first.Journal == nil && !replay.IsEdited {
			if suspect, err = last.Journal([]byte{store.LastRecord}); err != nil {
				return nil, err
			}
		}
	}
	return suspect, prepareCarrying(last, first, replay)
}

// clearFailedStep returns the records that blank the step at which a script failed, so that a replay makes it anew.
func clearFailedStep(failure store.Failure) (records []store.Record) {
	for keys := codec.NewDecoder(failure.Retry.Payload); keys.More(); {
		records = append(records, store.Record{Key: keys.Bytes()})
	}
	return records
}

// prepareCarrying copies the last run's items into the journal if the replay may leave some out; see carrier.
func prepareCarrying(last store.Run, first *store.Commit, replay Replay) error {
	effect, effectErr := last.Journal([]byte{store.EffectRecord})
	copied, copyErr := last.Journal(copiedCountKey())
	caughtUp, metaErr := store.ReadMeta(last, caughtUpMeta)
	switch err := cmp.Or(effectErr, copyErr, metaErr); {
	case err != nil:
		return err
	case len(effect) == 0 && last.Info().Format != 0, replay.IsEdited && !replay.Version.HasOwnFile():
		first.Journal = append(first.Journal, store.Record{Key: copiedCountKey()})
		return nil
	case len(copied) > 0 && len(caughtUp) == 0: // the last run was a replay that had not got past the earlier copy
		return nil
	}
	return copyItems(last, replay.Items)
}

func copyItems(run store.Run, most int64) error {
	const batchSize = 1 << 20
	var batch []store.Record
	n, size := int64(0), 0
	err := run.Items(0, func(item []byte) error {
		if n == most {
			return nil
		}
		n++
		batch, size = append(batch, store.Record{Key: nthKey(store.ItemRecord, n), Value: bytes.Clone(item)}), size+len(item)
		if size < batchSize {
			return nil
		}
		full := batch
		batch, size = nil, 0
		return store.Write(run, &store.Commit{Journal: full})
	})
	if err != nil {
		return err
	}
	var count codec.Encoder
	count.Int(n)
	return store.Write(run, &store.Commit{Journal: append(batch, store.Record{Key: copiedCountKey(), Value: count})})
}
