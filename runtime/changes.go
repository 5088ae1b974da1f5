package runtime

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// itemKey returns what identifies an item, or the zero key where the site has none.
func itemKey(fields []string, item []byte) (key store.Fingerprint, err error) {
	if len(fields) == 0 {
		return key, nil
	}
	values := make([]string, len(fields))
	output.EachField(item, func(name, value string) {
		if i := slices.Index(fields, name); i >= 0 && output.IsFilled(value) {
			values[i] = value
		}
	})
	if i := slices.Index(values, ""); i >= 0 {
		return key, fmt.Errorf("the item has no %s, which is the site's key and may not be empty", fields[i])
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", values))
	return store.Fingerprint(sum[:len(key)]), nil
}

// The facts by which a run knows whether a failure may have hidden pages. Each is named for a purpose of visits.
const (
	handledFacts = "handled" // it has handled a page
	linkingFacts = "linking" // it has queued one
	doubtFacts   = "doubt"   // it has met a failure that the script dealt with
)

// addKeys gives a commit's items their keys.
func (e *engine) addKeys(c *store.Commit) {
	for _, item := range c.Items {
		key, _ := itemKey(e.settings.Key, item) // Emit has checked it
		c.Keys = append(c.Keys, key)
	}
}

// noteFate records in a commit what has become of a job's page, where the site has a key. t is nil if no task has run
// to its end, and j in a plain script.
func (e *engine) noteFate(c *store.Commit, j *job, t *Task, failed bool) {
	if e.settings.Key == nil {
		return
	}
	purpose := ""
	doubtful := failed || (t != nil && t.hasFailedFetch.Load())
	if j != nil && j.Request != nil {
		purpose, c.Page, c.Outcome = j.purpose(), j.id(), store.Handled
		if j.isGone {
			c.Outcome, doubtful = store.Gone, false
		} else if j.isMissing {
			c.Outcome = store.Missing
		} else if doubtful {
			c.Outcome = store.Failed
		}
	}
	for kind, holds := range map[string]bool{
		handledFacts: !failed && purpose != "", linkingFacts: t != nil && t.hasQueued, doubtFacts: doubtful && c.Failure == nil,
	} {
		if holds {
			c.Meta = append(c.Meta, store.RunMeta{Kind: kind, Name: purpose})
		}
	}
}

// noteAbsence marks a job whose page has answered 404 or 410. A 404 that the cache repeats is no second one.
func (e *engine) noteAbsence(j *job, failed *fetch.Error) error {
	j.isMissing, j.isGone = false, false
	if e.settings.Key == nil || failed.Response == nil || (failed.Status != http.StatusNotFound && failed.Status != http.StatusGone) {
		return nil
	}
	last, err := e.run.LastOutcome(j.id())
	j.isMissing, j.isGone = true, failed.Status == http.StatusGone || last == store.Gone || (last == store.Missing && !failed.Response.FromCache)
	return err
}

// noteRefusal records that robots.txt hides a page that an earlier run has seen, and with it those that it links to.
func (e *engine) noteRefusal(c *store.Commit, j *job) error {
	if e.settings.Key == nil {
		return nil
	}
	last, err := e.run.LastOutcome(j.id())
	if last != store.Unvisited && last != store.Gone {
		c.Page, c.Outcome = j.id(), store.Refused
		c.Meta = append(c.Meta, store.RunMeta{Kind: doubtFacts, Name: j.purpose()})
	}
	return err
}

// sawEverything reports whether every page that the site leads to has been tried: no limit has cut the run short, and
// only pages have failed whose handler queues none.
func (e *engine) sawEverything() (bool, error) {
	facts := map[string]map[string]bool{}
	for _, kind := range []string{handledFacts, linkingFacts, doubtFacts} {
		facts[kind] = map[string]bool{}
		if err := e.run.EachMeta(kind, func(purpose, _ string) { facts[kind][purpose] = true }); err != nil {
			return false, err
		}
	}
	err := e.run.Failures(func(failure store.Failure) {
		if failure.URL == "" {
			facts[doubtFacts][""] = true
		} else if j := decodeJob(failure.Retry.Payload); !j.isGone {
			facts[doubtFacts][j.purpose()] = true
		}
	})
	for purpose := range facts[doubtFacts] {
		if !facts[handledFacts][purpose] || facts[linkingFacts][purpose] {
			return false, err
		}
	}
	return e.run.Totals().Queued == 0 && !e.sampler.leftOut, err
}

// Changes counts how a run's items differ from its baseline. Withheld ones are missing, but perhaps only through a failure.
type Changes struct{ Added, Changed, Removed, Withheld int64 }

func marked(item []byte, change string) []byte {
	object := output.ObjectOf(item)
	return slices.Concat(object[:len(object)-1], []byte(`,"_change":"`+change+`"}`), item[len(object):])
}

func fieldsOf(item []byte) map[string]string {
	fields := map[string]string{}
	output.EachField(output.ObjectOf(item), func(name, value string) { fields[name] = value })
	return fields
}

// delivered returns an item as the output has it, or nil if it is left out, and counts it.
func (e *engine) delivered(item []byte, counts *Changes) ([]byte, error) {
	if !e.Changed {
		return item, nil
	}
	key, err := itemKey(e.settings.Key, item)
	if err != nil { // it was emitted before the script had this key
		return marked(item, "added"), nil //nolint:nilerr // so it is in no baseline
	}
	switch previous, err := e.run.Previous(key); {
	case err != nil:
		return nil, err
	case previous == nil:
		counts.Added++
		return marked(item, "added"), nil
	case bytes.Equal(previous, item) || maps.Equal(fieldsOf(previous), fieldsOf(item)):
		return nil, nil
	}
	counts.Changed++
	return marked(item, "changed"), nil
}

// eachRemoved visits, with --changed, the items that are gone for certain. The others stay in the baseline.
func (e *engine) eachRemoved(summary *Summary, counts *Changes, visit func(item []byte) error) error {
	if e.settings.Key == nil {
		return nil
	}
	whole, err := e.sawEverything()
	if err != nil {
		return err
	}
	return e.run.Vanished(func(item []byte, page store.PageOutcome) (keep bool, err error) {
		if isCertain := page == store.Handled || page == store.Gone || (page == store.Unvisited && whole); !isCertain || summary.InDoubt() {
			counts.Withheld++
			return true, nil
		}
		if counts.Removed++; e.Changed {
			err = visit(marked(item, "removed"))
		}
		return false, err
	})
}
