package deliver

import (
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"slices"

	"scrape/runtime/engine/deliver/database"
	"scrape/runtime/engine/deliver/output"
)

// Outputs are all the places that one run's items go to. They are a Sink, and must be closed.
type Outputs struct {
	run     output.Run
	stdout  io.Writer
	targets []*openTarget
	// shapes is nil where every target streams.
	shapes *output.Shapes
}

// openTarget is a target with its open files, by dataset, or under "" if all share one. A database has none.
type openTarget struct {
	output.Target
	streams bool
	files   map[string]*output.File
}

// Open readies resolved targets, and leaves what they hold as it is.
func Open(targets []output.Target, stdout io.Writer, run output.Run) (*Outputs, error) {
	var places output.Places
	for _, target := range targets {
		if err := places.Take(target, run.Datasets.All()); err != nil {
			return nil, err
		}
	}
	o := &Outputs{run: run, stdout: stdout}
	for _, target := range targets {
		t := &openTarget{Target: target, streams: target.Streams(), files: map[string]*output.File{}}
		o.targets = append(o.targets, t)
		if !t.streams {
			o.shapes = &output.Shapes{}
		}
		if err := o.ready(t); err != nil {
			o.Close()
			return nil, err
		}
	}
	return o, nil
}

func (o *Outputs) ready(t *openTarget) (err error) {
	datasets := o.run.Datasets
	if t.Mode == output.Upsert {
		return datasets.NeedKeys("--upsert replaces rows", datasets.All()...)
	}
	for _, dataset := range datasets.All() {
		if !t.IsDatabase() && err == nil {
			_, err = o.fileOf(t, dataset)
		}
	}
	return err
}

// fileOf returns the one that takes a dataset's items, and opens it if need be.
func (o *Outputs) fileOf(t *openTarget, dataset string) (file *output.File, err error) {
	if !t.IsPerDataset() {
		dataset = ""
	}
	if file := t.files[dataset]; file != nil {
		return file, nil
	}
	if err := output.CheckParts(append(slices.Collect(maps.Keys(t.files)), dataset)); err != nil {
		return nil, err
	}
	if file, err = output.Open(t.ForDataset(dataset), o.stdout); err == nil {
		t.files[dataset] = file
	}
	return file, err
}

// CheckDatabases finds, before a run, what would keep it from landing. isAway is told of one that may be back by then.
func (o *Outputs) CheckDatabases(ctx context.Context, isAway func(error)) error {
	for _, t := range o.targets {
		if !t.IsDatabase() {
			continue
		}
		for _, part := range t.Split(o.run.Datasets.All()) {
			if err := database.Check(ctx, part.Target, o.run.Site, part.Datasets); errors.Is(err, database.ErrUnavailable) {
				isAway(err)
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}

// Append implements Sink.
func (o *Outputs) Append(item []byte) error {
	if o.shapes != nil {
		o.shapes.Add(item, true)
	}
	return o.stream(item)
}

// stream writes an item to the targets that take them as they come.
func (o *Outputs) stream(item []byte) error {
	for _, t := range o.targets {
		if !t.streams {
			continue
		}
		file, err := o.fileOf(t, output.DatasetOf(item))
		if err == nil && t.IsPerDataset() {
			err = file.Append(item)
		} else if err == nil {
			err = file.Append(o.run.Datasets.InStream(item))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Omit implements Sink.
func (o *Outputs) Omit(item []byte) {
	if o.shapes != nil {
		o.shapes.Add(item, false)
	}
}

// Flush implements Sink.
func (o *Outputs) Flush() (err error) {
	for _, file := range o.files() {
		err = cmp.Or(err, file.Flush())
	}
	return err
}

// files lists the open ones, in the order of the targets and then of the datasets.
func (o *Outputs) files() (all []*output.File) {
	for _, t := range o.targets {
		for _, dataset := range (output.Datasets{}).With(slices.Collect(maps.Keys(t.files))...).Names {
			all = append(all, t.files[dataset])
		}
	}
	return all
}

// Worth says how far a run's items may take the place of what the outputs hold.
type Worth struct {
	// Withheld is why they replace nothing, or "".
	Withheld string
	// Partial is why they are no run of their own that a table could keep beside others, or "".
	Partial string
}

// Placed is what has become of one file or database.
type Placed struct {
	// Target names it for people. Written is where the items are: there, in FILE.part, or with "" nowhere.
	Target, Written string
	// Why says why Written is not Target.
	Why string
}

// Refusal says that the target is left as it was, and why, or returns "".
func (p Placed) Refusal() string {
	switch p.Written {
	case p.Target:
		return ""
	case "":
		return "nothing is written to " + p.Target + ", because " + p.Why
	}
	return p.Target + " is not replaced, because " + p.Why
}

// Publish completes the outputs. items visits those that were appended. No file is put in place before all are whole.
// With an error, it returns what has been placed all the same.
func (o *Outputs) Publish(ctx context.Context, items output.Items, worth Worth) (placed []Placed, err error) {
	var batch output.Batch
	if o.shapes != nil {
		batch = o.shapes.Batch(o.run, items)
	}
	for _, t := range o.targets {
		if !t.streams && !t.IsDatabase() {
			if err := o.write(t, batch); err != nil {
				return nil, err
			}
		}
	}
	if err := o.Flush(); err != nil {
		return nil, err
	}
	for _, file := range o.files() {
		if written, err := file.Publish(worth.Withheld == ""); err != nil {
			return placed, err
		} else if written != "" {
			placed = append(placed, Placed{file.Path(), written, worth.Withheld})
		}
	}
	for _, t := range o.targets {
		if t.IsDatabase() {
			landed, landErr := o.land(ctx, t, batch, worth)
			placed, err = append(placed, landed...), cmp.Or(err, landErr)
		}
	}
	return placed, err
}

func (o *Outputs) write(t *openTarget, batch output.Batch) error {
	for _, part := range t.Split(batch.Datasets()) {
		file, err := o.fileOf(t, part.Datasets[0])
		if err != nil {
			return err
		}
		if err := file.WriteAll(batch.Only(part)); err != nil {
			return err
		}
	}
	return nil
}

func (o *Outputs) land(ctx context.Context, t *openTarget, batch output.Batch, worth Worth) (placed []Placed, err error) {
	why := worth.Withheld
	if t.Mode != output.Replace {
		why = cmp.Or(why, worth.Partial)
	}
	for _, part := range t.Split(batch.Datasets()) {
		place := Placed{Target: part.Target.String(), Why: why}
		if why == "" {
			if err := database.Land(ctx, part.Target, o.run, batch.Only(part).Tables); err != nil {
				return placed, err
			}
			place.Written = place.Target
		}
		placed = append(placed, place)
	}
	return placed, nil
}

// Close releases the files.
func (o *Outputs) Close() {
	for _, file := range o.files() {
		file.Close()
	}
}

// Write delivers items that are all at hand, as an export's are.
func Write(ctx context.Context, targets []output.Target, stdout io.Writer, run output.Run, items *output.Spool, worth Worth) ([]Placed, error) {
	outputs, err := Open(targets, stdout, run)
	if err != nil {
		return nil, err
	}
	defer outputs.Close()
	if slices.ContainsFunc(targets, output.Target.Streams) {
		if err := items.Each(outputs.stream); err != nil {
			return nil, err
		}
	}
	outputs.shapes = items.Shapes()
	return outputs.Publish(ctx, items.Each, worth)
}

// WrittenOf lists where the items are.
func WrittenOf(placed []Placed) (places []string) {
	for _, p := range placed {
		if p.Written != "" {
			places = append(places, p.Written)
		}
	}
	return places
}
