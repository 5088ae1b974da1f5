package engine

import (
	"context"
	"errors"
	"fmt"

	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/store"
)

// openOutputs opens those of a run, in place of any that are open.
func (r *Runner) openOutputs(info store.Info) (err error) {
	r.closeOutputs()
	run := deliver.RunOf(r.opts.Site.Name, info, r.plan.Datasets)
	run.OnlyChanges = r.plan.OnlyChanges
	r.outputs, err = deliver.Open(output.ResolveAll(r.opts.Outputs, run.Site, run.Started.Local()), r.opts.Stdout, run)
	return err
}

func (r *Runner) closeOutputs() {
	if r.outputs != nil {
		r.outputs.Close()
	}
}

// checkDatabases lets the run go ahead while one is down, since its pages may not wait.
func (r *Runner) checkDatabases(ctx context.Context) error {
	return r.outputs.CheckDatabases(ctx, func(err error) {
		r.opts.Log.Warn(err.Error() + "; it is tried again when the run ends")
	})
}

// newRecord says how this command delivers.
func (r *Runner) newRecord() deliver.Record {
	record := deliver.Record{Datasets: r.plan.Datasets, OnlyChanges: r.plan.OnlyChanges}
	for _, target := range r.opts.Outputs {
		if target.IsDatabase() {
			record.Databases = append(record.Databases, target.String())
		}
	}
	return record
}

// checkSameDelivery refuses a person's command that would complete the last run and leave some of its items undelivered for good.
// isWaiting says that the run lacks only its delivery.
func (r *Runner) checkSameDelivery(last store.View, isWaiting bool) error {
	was, err := deliver.RecordOf(last)
	now, awaitsDatabase := r.newRecord(), isWaiting && len(was.Databases) > 0
	switch {
	case err != nil || r.opts.Unattended:
		return err
	case awaitsDatabase && len(now.Databases) == 0:
		return fmt.Errorf("the last run has yet to reach %s; give that -o again. scrape export shows its items, and --fresh drops it", was.Databases[0])
	case was.OnlyChanges && !now.OnlyChanges && (awaitsDatabase || was.Changes != nil):
		return errors.New("the last run was made with --changed, and what it finds now would never be reported; add --changed. scrape export gives all its items")
	}
	return nil
}

// deliver completes the outputs, and puts them in place if the run is good.
func (r *Runner) deliver(ctx context.Context, summary *Summary, verdict store.Verdict) (err error) {
	if summary.Changes, err = r.delivery.Complete(deliver.Trust{InDoubt: summary.InDoubt(), IsCut: summary.IsCut}); err != nil {
		return err
	}
	placed, err := r.outputs.Publish(ctx, r.delivery.Items, deliver.Worth{Withheld: verdict.Withheld, Partial: r.plan.Worth.Partial})
	summary.Outputs = deliver.WrittenOf(placed)
	for _, place := range placed {
		if refusal := place.Refusal(); refusal != "" && place.Written != "" {
			r.opts.Log.Warn(refusal, "written", place.Written)
		} else if refusal != "" {
			r.opts.Log.Warn(refusal)
		}
	}
	return err
}
