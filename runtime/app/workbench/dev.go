package workbench

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"scrape/luabind"
	"scrape/runtime/app/terminal"
	"scrape/runtime/engine"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/task"
)

// Dev runs a script on a sample at each save.
type Dev struct {
	*Bench
	// Size is the sample's; it grows if that reaches more handlers.
	Size engine.Sample
	// Width returns the columns for the table. With Redraws, each result replaces the last on the screen.
	Width   func() int
	Redraws bool

	last *sample
}

// Watch returns when ctx ends. No error ends it.
func (d *Dev) Watch(ctx context.Context) {
	saves := &watcher{required: d.required, contents: map[string]string{d.Path: ""}}
	saves.poll()
	for ctx.Err() == nil {
		untilSave, saved := context.WithCancel(ctx)
		var working sync.WaitGroup
		working.Go(func() { d.respond(untilSave) })
		saves.awaitSave(ctx)
		saved()
		working.Wait()
	}
}

func withoutPages(trace *task.Trace) { trace.Page, trace.Exchanges = nil, nil }

// respond shows the result of one save, and again if a wider sample reaches more handlers.
func (d *Dev) respond(ctx context.Context) {
	before := d.last
	for more := true; more; {
		if d.Redraws {
			_, _ = io.WriteString(d.Out, terminal.ClearScreen) // there is nobody to tell
		}
		started := time.Now()
		taken, err := d.takeSample(ctx, d.Session.Options, luabind.World{}, d.Size, withoutPages)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			d.showError(err)
		} else {
			d.last, d.Session.Options.Refresh = taken, false
			d.show(taken, before, time.Since(started))
		}
		d.sayIn(terminal.Faint, "Watching %s; Ctrl-C stops.", filepath.Base(d.Path))
		more = err == nil && d.explore(ctx, taken)
	}
}

// explore looks quietly for a wider sample that reaches more handlers, and reports whether it has found one.
func (d *Dev) explore(ctx context.Context, narrow *sample) bool {
	opts := d.Session.Options
	opts.Log, opts.ShowProgress = slog.New(slog.DiscardHandler), func(engine.Progress) {}
	for size, worthTrying := narrow.widen(d.Size); worthTrying; {
		wide, err := d.takeSample(ctx, opts, luabind.World{}, size, withoutPages)
		if err != nil {
			break
		}
		if len(wide.unreached()) < len(narrow.unreached()) {
			d.Size = size
			return true
		}
		size, worthTrying = wide.widen(size)
	}
	return false
}

func (b *Bench) showError(err error) {
	b.sayIn(terminal.Red, "%s", err)
	if inScript, ok := errors.AsType[*task.ScriptError](err); ok {
		for line := range strings.Lines(inScript.Detail) {
			b.say("%s", strings.TrimRight(line, "\n"))
		}
	}
}

func (d *Dev) show(taken, before *sample, took time.Duration) {
	var reached []string
	for _, handler := range taken.handlers {
		reached = append(reached, counted(taken.pagesOf(handler), "page")+" for on."+handler)
	}
	if len(reached) == 0 {
		reached = []string{counted(int(taken.Pages), "page")}
	}
	d.sayIn(terminal.Bold, "%s: %s from %s (%s, %s)", time.Now().Format(time.TimeOnly), counted(int(taken.Items), "item"),
		strings.Join(reached, ", "), counted(int(taken.Requests), "request"), took.Round(time.Millisecond))
	for _, dataset := range taken.Fills.Datasets() {
		d.showItems(taken, dataset)
	}
	if before != nil {
		d.showChanges(before, taken)
	}
	for _, group := range taken.Failures[:min(len(taken.Failures), 5)] {
		d.sayIn(terminal.Red, "failed: %s", group)
	}
	if taken.Stopped != nil {
		d.sayIn(terminal.Red, "stopped: %v", taken.Stopped)
	}
	for _, warning := range slices.Concat(taken.Missed, taken.Warnings()) {
		d.sayIn(terminal.Yellow, "%s", warning)
	}
	if unreached := taken.unreached(); len(unreached) > 0 {
		d.sayIn(terminal.Yellow, "no page of the sample reaches %s", handlerNames(unreached))
	}
}

const rowsShown = 10

// showItems prints a dataset's first items from each handler as a table, and each field's fill rate.
func (d *Dev) showItems(taken *sample, dataset string) {
	fills := taken.Fills.Of(dataset)
	fields := fills.Fields
	if len(fields) == 0 {
		return
	}
	names, rates := make([]string, len(fields)), make([]string, len(fields))
	for i, field := range fields {
		names[i], rates[i] = oneLine(field.Name), field.Name+" "+health.Percent(fills.Share(field.Name))
	}
	rows := [][]string{names}
	for _, item := range taken.firstItems(dataset) {
		row := make([]string, len(fields))
		output.EachField(item, func(name, value string) {
			if column := slices.IndexFunc(fields, func(f output.Fill) bool { return f.Name == name }); column >= 0 {
				row[column] = oneLine(output.CellText(value))
			}
		})
		rows = append(rows, row)
	}
	lines, columns := terminal.Table(rows, d.Width())
	d.say("")
	if taken.Datasets.AreSeveral() {
		d.say("%s: %s", dataset, counted(int(fills.Items), "item"))
	}
	d.sayIn(terminal.Bold, "%s", lines[0])
	for _, line := range lines[1:] {
		d.say("%s", line)
	}
	var hidden []string
	if more := int(fills.Items) - len(lines[1:]); more > 0 {
		hidden = append(hidden, counted(more, "more item"))
	}
	if more := len(fields) - columns; more > 0 {
		hidden = append(hidden, counted(more, "more field"))
	}
	if len(hidden) > 0 {
		d.sayIn(terminal.Faint, "and %s", strings.Join(hidden, ", "))
	}
	d.say("")
	d.say("filled: %s", strings.Join(rates, ", "))
}

// firstItems shares the table's rows among the handlers that have items.
func (s *sample) firstItems(dataset string) (items [][]byte) {
	byHandler := map[string][][]byte{}
	var handlers []string
	for _, trace := range s.traces {
		for _, item := range trace.Items {
			if own := byHandler[trace.Handler]; output.DatasetOf(item) == dataset && len(own) < rowsShown {
				if own == nil {
					handlers = append(handlers, trace.Handler)
				}
				byHandler[trace.Handler] = append(own, item)
			}
		}
	}
	for _, handler := range handlers {
		own := byHandler[handler]
		items = append(items, own[:min(len(own), max(2, rowsShown/len(handlers)))]...)
	}
	return items
}

func oneLine(text string) string {
	const longest = 500
	return strings.Join(strings.Fields(strings.ToValidUTF8(text[:min(len(text), longest)], "")), " ")
}

// itemsByPage returns the sample's items under keys that name the same page in another sample, and those keys in order.
func (s *sample) itemsByPage() (items map[string][]string, keys []string) {
	items = map[string][]string{}
	for _, trace := range s.traces {
		key := trace.Handler + " " + trace.URL
		if _, known := items[key]; !known {
			keys = append(keys, key)
		}
		items[key] = append(items[key], objectsOf(trace.Items)...)
	}
	return items, keys
}

// showChanges prints a line for each field that has changed, and for the items added and removed.
func (d *Dev) showChanges(before, now *sample) {
	was, earlierKeys := before.itemsByPage()
	is, keys := now.itemsByPage()
	keys = append(keys, slices.DeleteFunc(earlierKeys, func(key string) bool { return slices.Contains(keys, key) })...)
	var order []string
	groups := map[string][]change{}
	for _, key := range keys {
		for _, c := range diffItems(was[key], is[key]) {
			label := c.field + " changed in"
			if c.field == "" && c.was == "" {
				label = "added"
			} else if c.field == "" {
				label = "removed"
			}
			if groups[label] == nil {
				order = append(order, label)
			}
			groups[label] = append(groups[label], c)
		}
	}
	if len(order) == 0 {
		d.say("since the last save: no change")
		return
	}
	d.say("since the last save:")
	for _, label := range order[:min(len(order), rowsShown)] {
		d.sayIn(terminal.Green, "  %s %s, such as %s", label, counted(len(groups[label]), "item"), groups[label][0].values())
	}
	if more := len(order) - rowsShown; more > 0 {
		d.say("  and %s", counted(more, "more change"))
	}
}
