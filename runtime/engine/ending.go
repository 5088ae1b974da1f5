package engine

import (
	"context"
	"encoding/json"
	"errors"

	"scrape/cache/codec"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// endingMeta is the kind of the one RunMeta that holds a run's ending.
const endingMeta = "ending"

// ending marks a run whose script has done all its work. It is committed together with the effects of the hook finish,
// so that those happen once, and a resume has only to deliver. The zero value is that of a run which has not got so far.
type ending struct {
	// HasEnded is false while the ending is being taken back.
	HasEnded bool `json:"ended"`
	// IsCut says that a page limit has ended a plain script.
	IsCut bool `json:"cut,omitempty"`
	// Before has the counts of items from before finish, if that has run, and Raised is why it has failed.
	Before *store.Totals `json:"before,omitempty"`
	Raised string        `json:"raised,omitempty"`
}

func endingOf(run store.View) (e ending, err error) {
	err = store.ReadMetaJSON(run, endingMeta, &e)
	return e, err
}

func (e ending) meta() store.RunMeta {
	encoded, _ := json.Marshal(e) // it holds nothing that can fail
	return store.RunMeta{Kind: endingMeta, Value: string(encoded)}
}

// end runs the hook finish, if there is one, and commits the ending.
func (r *Runner) end(shutdown *task.Shutdown) error {
	tasks, finish := r.parts.tasks(r.run, r.parts.Local, shutdown), r.script.Hooks().Finish
	r.ending.HasEnded = true
	if finish == nil {
		return store.Write(tasks.Writer, &store.Commit{Meta: []store.RunMeta{r.ending.meta()}})
	}
	t := tasks.New(task.Spec{Ended: r.run})
	defer t.Close()
	raised := finish(t)
	if deferral, isDeferred := errors.AsType[*polite.Deferral](context.Cause(t.Context())); isDeferred {
		return task.BeyondMaxWait(deferral.Error())
	} else if stopped := context.Cause(t.Context()); stopped != nil {
		return stopped
	}
	c := &store.Commit{}
	if raised == nil {
		c = t.TakePending()
	} else {
		tasks.Problems.Report(raised, "finish")
		r.ending.Raised = task.CauseOf(raised)
	}
	report, totals := t.Report(), r.run.Totals()
	if report.Trace != nil {
		report.Trace.IsFinish = true
		tasks.Observe(report.Trace.End(raised))
	}
	if err := r.parts.outcomes(r.run).NoteFinish(c, r.run, raised == nil && !report.HasFailedFetch && !r.ending.IsCut); err != nil {
		return err
	}
	overwritten, err := encodeState(r.run, c.State)
	if err != nil {
		return err
	}
	r.ending.Before = &store.Totals{Items: totals.Items, Repeats: totals.Repeats}
	c.Meta, c.Journal = append(c.Meta, r.ending.meta()), append(c.Journal, store.Record{Key: []byte{store.EndRecord}, Value: overwritten})
	return store.Write(tasks.Writer, c)
}

// encodeState returns the committed values of the keys that are about to change.
func encodeState(run store.Records, changes map[string][]byte) (encoded codec.Encoder, err error) {
	for key := range changes {
		value, err := run.State(key)
		if err != nil {
			return nil, err
		}
		encoded.Text(key)
		encoded.Bytes(value)
	}
	return encoded, nil
}

// retract takes back the ending of a crawl that is to have more pages, with all that finish has done. reopen is called
// on the way. A kill at any point leaves a run for which this is done again.
func (e ending) retract(run store.Run, reopen func() error) error {
	if e == (ending{}) {
		return reopen()
	}
	e.HasEnded = false
	if err := store.Write(run, &store.Commit{Meta: []store.RunMeta{e.meta()}}); err != nil {
		return err
	}
	if err := reopen(); err != nil || e.Before == nil {
		return err
	}
	if err := run.Retract(frontier.FinishPage, *e.Before); err != nil {
		return err
	}
	overwritten, err := run.Journal([]byte{store.EndRecord})
	if err != nil {
		return err
	}
	undo := &store.Commit{Meta: []store.RunMeta{{Kind: endingMeta}}, State: map[string][]byte{}}
	for values := codec.NewDecoder(overwritten); values.More(); {
		key := values.Text()
		undo.State[key] = append([]byte(nil), values.Bytes()...) // nil deletes
	}
	return store.Write(run, undo)
}
