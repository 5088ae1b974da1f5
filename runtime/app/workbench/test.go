package workbench

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"scrape/luabind"
	"scrape/runtime/app/terminal"
	"scrape/runtime/engine"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
)

// results are what the script makes of a recording's cases.
type results struct {
	// inputs are the cases as the script was given them, and traces what it did.
	inputs, traces []*task.Trace
	selectors      health.Selectors
	handlers       []string
}

// replay runs the script in the recording's world: its arguments, its environment and its time.
func (b *Bench) replay(ctx context.Context, r *recording) (*results, error) {
	opts := b.Session.Options
	opts.Args, opts.Offline = r.Args, true
	script, err := b.load(ctx, &opts, luabind.World{
		Now: func() time.Time { return r.RecordedAt },
		LookupEnv: func(name string) (string, bool) {
			value, isSet := r.Env[name]
			return value, isSet
		},
	})
	if err != nil {
		return nil, err
	}
	defer script.Close()
	inputs := r.inputs()
	traces, selectors, err := engine.Replay(ctx, script, inputs)
	return &results{inputs, traces, selectors, script.Handlers()}, err
}

func itemsOf(trace *task.Trace) (items []string) {
	for _, object := range objectsOf(trace.Items) {
		items = append(items, redactStrings(object))
	}
	return items
}

func linksOf(trace *task.Trace) (links []string) {
	for _, link := range trace.Links {
		links = append(links, link.Handler+" "+link.URL)
	}
	slices.Sort(links)
	return slices.Compact(links)
}

// accept makes the results what the recording expects.
func (res *results) accept(r *recording) {
	r.Broken = nil
	for i, c := range r.Cases {
		for j, exchange := range res.inputs[i].Exchanges {
			c.Fetches[j].BodyHash = exchange.BodyHash
		}
		c.Items, c.Links = []json.RawMessage{}, linksOf(res.traces[i])
		for _, item := range itemsOf(res.traces[i]) {
			c.Items = append(c.Items, json.RawMessage(item))
		}
	}
}

func (res *results) extent() string {
	items := 0
	for _, trace := range res.traces {
		items += len(trace.Items)
	}
	return counted(len(res.traces), "case") + " with " + counted(items, "item")
}

// showErrors prints each different error once, and reports whether there were any.
func (b *Bench) showErrors(r *recording, res *results) bool {
	shown := map[string]bool{}
	for i, trace := range res.traces {
		if trace.Err != nil && !shown[trace.Err.Error()] {
			shown[trace.Err.Error()] = true
			b.showError(trace.Err)
			b.say("  in %s", r.Cases[i].name())
		}
	}
	return len(shown) > 0
}

// showDifferences prints how a trace differs from what a case expects, and reports whether it does.
func (b *Bench) showDifferences(c *testCase, trace *task.Trace) bool {
	var expected, lines []string
	for _, item := range c.Items {
		expected = append(expected, string(item))
	}
	for _, change := range diffItems(expected, itemsOf(trace)) {
		lines = append(lines, change.String())
	}
	links := linksOf(trace)
	for _, link := range c.Links {
		if !slices.Contains(links, link) {
			lines = append(lines, "no longer queued: "+link)
		}
	}
	for _, link := range links {
		if !slices.Contains(c.Links, link) {
			lines = append(lines, "newly queued: "+link)
		}
	}
	if len(lines) == 0 {
		return false
	}
	const linesShown = 12
	b.sayIn(terminal.Bold, "%s", c.name())
	for _, line := range lines[:min(len(lines), linesShown)] {
		b.say("  %s", line)
	}
	if more := len(lines) - linesShown; more > 0 {
		b.say("  and %s", counted(more, "more difference"))
	}
	return true
}

func asksForOtherPages(trace *task.Trace) bool {
	var inScript *task.ScriptError
	return errors.As(trace.Err, &inScript) && inScript.Fetch != nil && inScript.Fetch.Kind == fetch.Offline
}

// Test replays the recording, offline, and prints how the results differ. With update, they become the expected ones.
func (b *Bench) Test(ctx context.Context, update bool) (passed bool, err error) {
	folder := Folder(b.Path)
	r, err := readRecording(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return false, fmt.Errorf("%s has no tests yet; record some with scrape test %[1]s --record", b.Path)
	} else if err != nil {
		return false, err
	}
	res, err := b.replay(ctx, r)
	if err != nil {
		return false, err
	}
	raised, failed := b.showErrors(r, res), 0
	for i, c := range r.Cases {
		if res.traces[i].Err != nil || b.showDifferences(c, res.traces[i]) {
			failed++
		}
	}
	for _, warning := range res.selectors.Warnings() {
		b.sayIn(terminal.Yellow, "%s", warning)
	}
	switch {
	case failed == 0:
		b.sayIn(terminal.Green, "ok: %s", res.extent())
	case update && !raised:
		res.accept(r)
		b.say("updated %d of %s in %s", failed, counted(len(r.Cases), "case"), folder)
		return true, r.write(folder, nil)
	case raised && !slices.ContainsFunc(res.traces, asksForOtherPages):
		b.sayIn(terminal.Red, "FAILED: %d of %s", failed, counted(len(r.Cases), "case"))
	case raised:
		b.sayIn(terminal.Red, "FAILED: %d of %s; the script now asks for other pages, which --record fetches", failed, counted(len(r.Cases), "case"))
	default:
		b.sayIn(terminal.Red, "FAILED: %d of %s; if the new results are right, accept them with --update", failed, counted(len(r.Cases), "case"))
	}
	return failed == 0, nil
}
