package app

import (
	"context"
	"fmt"
	"io"
	"slices"

	"scrape/cache/kv"
	"scrape/runtime/engine/deliver"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/inspect"
	"scrape/runtime/suggest"
)

// RunItems holds the answer to a question of that kind, so that the site is free while the items are written. It must be closed.
type RunItems struct {
	Status inspect.Status
	Spool  output.Spool
}

// Receive takes a part of the answer.
func (r *RunItems) Receive(answer inspect.Answer) error {
	if answer.Status != nil {
		r.Status = *answer.Status
	} else {
		r.Spool.Add(answer.Item)
	}
	return nil
}

// Close frees the items.
func (r *RunItems) Close() { r.Spool.Close() }

// Only makes the items those of the one dataset that the question has named, or with "" leaves them. It refuses one that
// the run does not have.
func (r *RunItems) Only(dataset string) error {
	datasets := &r.Status.Run.Datasets
	if dataset == "" {
		return nil
	} else if !slices.Contains(datasets.All(), dataset) && r.Spool.Count() == 0 {
		return fmt.Errorf("the run has no dataset %s%s", dataset, suggest.Choice(dataset, datasets.All()))
	}
	datasets.Names, datasets.IsOpen = []string{dataset}, false
	return nil
}

// Write delivers the items to targets, whose placeholders stand for the site and the day of the run.
func (r *RunItems) Write(ctx context.Context, site string, targets []output.Target, stdout io.Writer, worth deliver.Worth) ([]deliver.Placed, error) {
	if err := output.CheckAll(targets, site); err != nil {
		return nil, err
	}
	run := r.Status.Run
	run.Site = site
	return deliver.Write(ctx, output.ResolveAll(targets, site, run.Started.Local()), stdout, run, &r.Spool, worth)
}

// Export says what to write, and where.
type Export struct {
	// Question is of the kind RunItems.
	Question inspect.Question
	Outputs  []output.Target
	Stdout   io.Writer
	// Accepts says that the items replace what the outputs hold, whatever the run is worth.
	Accepts bool
}

// Exported is what an export has done.
type Exported struct {
	// Status is that of the chosen run. Its Site is set even with an error.
	Status inspect.Status
	Items  int64
	Placed []deliver.Placed
	// Withheld is why the chosen run's items replace no file, or "".
	Withheld string
	// Damage is set if the items are only those that were readable.
	Damage error
}

// Export writes the committed items of one of a script's runs.
func (p Place) Export(ctx context.Context, path string, export Export) (done Exported, err error) {
	var items RunItems
	defer items.Close()
	name, err := p.Ask(path, export.Question, items.Receive)
	done.Status, done.Items = items.Status, items.Spool.Count()
	done.Status.Site = name
	if kv.IsDamage(err) {
		done.Damage = err
	} else if err != nil {
		return done, err
	}
	if err := items.Only(export.Question.Dataset); err != nil {
		return done, err
	}
	var worth deliver.Worth
	if !export.Accepts {
		done.Withheld, worth = worthOf(&done.Status, done.Damage != nil)
	}
	done.Placed, err = items.Write(ctx, name, export.Outputs, export.Stdout, worth)
	return done, err
}

// worthOf returns why a chosen run replaces nothing, and the worth of the items that are exported, which may be an earlier run's.
func worthOf(status *inspect.Status, isDamaged bool) (withheld string, worth deliver.Worth) {
	if !status.Trial || status.InDoubt {
		withheld = status.Verdict.Withheld
	}
	switch {
	case isDamaged:
		withheld = "items may be missing"
	case !status.Exported.IsZero():
		return withheld, worth
	case status.Trial:
		worth.Partial = "the run is a trial"
	case status.State != inspect.Finished:
		worth.Partial = "the run is unfinished"
	}
	worth.Withheld = withheld
	return withheld, worth
}
