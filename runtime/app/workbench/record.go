package workbench

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"sync"
	"time"

	"scrape/luabind"
	"scrape/runtime/app/terminal"
	"scrape/runtime/engine"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/task"
	"scrape/runtime/web/weburl"
)

// Record saves so many pages of each handler as the script's tests. Where there are tests already, it asks the site
// again, and fails if a selector that matched the old pages matches none of the new.
func (b *Bench) Record(ctx context.Context, pages int) (passed bool, err error) {
	return b.record(ctx, pages, true)
}

// RecordAnew is Record for a script that has been replaced: it takes cached pages, and compares them with nothing.
func (b *Bench) RecordAnew(ctx context.Context, pages int) (passed bool, err error) {
	return b.record(ctx, pages, false)
}

func (b *Bench) record(ctx context.Context, pages int, compares bool) (passed bool, err error) {
	folder := Folder(b.Path)
	replaced, err := readRecording(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	var previous *recording
	if compares {
		previous = replaced
	}
	fresh, err := b.recordPages(ctx, pages, previous)
	if fresh == nil {
		return false, err
	}
	now, err := b.replay(ctx, fresh)
	if err != nil {
		return false, err
	}
	if b.showErrors(fresh, now) {
		b.say("Nothing is recorded: the script raises on the pages once their secrets are masked.")
		return false, nil
	}
	for i, c := range fresh.Cases {
		if items := len(now.traces[i].Items); items != c.itemsLive {
			b.say("Nothing is recorded: %s gives %s, and %d once its secrets are masked. Pass what is no secret with -a.",
				c.name(), counted(c.itemsLive, "item"), items)
			return false, nil
		}
	}
	now.accept(fresh)
	extent := now.extent()
	var lost []health.SelectorUse
	if previous != nil {
		if lost, err = b.compareWith(ctx, previous, fresh, now); err != nil {
			return false, err
		}
	}
	unreached := fresh.keepUnreached(previous, now.handlers)
	if err := fresh.write(folder, replaced); err != nil {
		return false, err
	}
	for _, use := range now.selectors.Unmatched() {
		if slices.Contains(lost, use) {
			b.sayIn(terminal.Red, "%s matched the pages recorded before, and matches none now", use)
		} else {
			b.sayIn(terminal.Yellow, "%s never matched", use)
		}
	}
	b.say("recorded %s in %s", extent, folder)
	if len(unreached) > 0 {
		b.sayIn(terminal.Red, "no page has reached %s this time, so its earlier cases are kept", handlerNames(unreached))
	}
	if len(lost) > 0 {
		b.say("The site has changed. The items expected are still the earlier ones: mend the script until scrape test passes, or accept the new ones with --update.")
	}
	return len(lost)+len(unreached) == 0, nil
}

// keepUnreached takes over the cases of the handlers that still exist and now have none, and returns those handlers.
func (r *recording) keepUnreached(previous *recording, handlers []string) (unreached []string) {
	if previous == nil {
		return nil
	}
	for _, handler := range handlers {
		isOwn := func(c *testCase) bool { return c.Handler == handler }
		if !slices.ContainsFunc(r.Cases, isOwn) && slices.ContainsFunc(previous.Cases, isOwn) {
			unreached = append(unreached, handler)
			r.Cases = append(r.Cases, slices.DeleteFunc(slices.Clone(previous.Cases), func(c *testCase) bool { return !isOwn(c) })...)
		}
	}
	return unreached
}

// compareWith prints how the pages that are in both recordings differ, and returns the selectors that have stopped
// matching. If there are any, those pages keep their earlier items.
func (b *Bench) compareWith(ctx context.Context, previous, fresh *recording, now *results) (lost []health.SelectorUse, err error) {
	before, err := b.replay(ctx, previous)
	if err != nil {
		return nil, err
	}
	lost = slices.DeleteFunc(now.selectors.Unmatched(), func(use health.SelectorUse) bool {
		return !before.selectors[use] && !slices.Contains(previous.Broken, use.Text)
	})
	for _, use := range lost {
		fresh.Broken = append(fresh.Broken, use.Text)
	}
	for i, c := range fresh.Cases {
		j := slices.IndexFunc(previous.Cases, func(old *testCase) bool { return old.name() == c.name() })
		if j < 0 {
			continue
		}
		b.showDifferences(previous.Cases[j], now.traces[i])
		if len(lost) > 0 {
			c.Items, c.Links = previous.Cases[j].Items, previous.Cases[j].Links
		}
	}
	return lost, nil
}

// recordPages returns a recording with no items yet, or nil if the script has failed, which it has then shown.
func (b *Bench) recordPages(ctx context.Context, pages int, previous *recording) (*recording, error) {
	opts := b.Session.Options
	opts.Refresh = previous != nil
	if previous != nil && len(opts.Args) == 0 {
		opts.Args = maps.Clone(previous.Args)
		maps.DeleteFunc(opts.Args, func(name, _ string) bool { return weburl.IsSecretName(name) })
	}
	var mu sync.Mutex
	env := map[string]string{}
	world := luabind.World{LookupEnv: func(name string) (string, bool) {
		value, isSet := os.LookupEnv(name)
		mu.Lock()
		defer mu.Unlock()
		if isSet {
			env[name] = value
		}
		return value, isSet
	}}
	var taken *sample
	for size, worthTrying := (engine.Sample{Cached: pages, Fetched: pages}), true; worthTrying; size, worthTrying = taken.widen(size) {
		var err error
		size.NeedsSecrets = true
		if taken, err = b.takeSample(ctx, opts, world, size, func(*task.Trace) {}); err != nil {
			return nil, err
		}
	}
	traces := taken.firstTraces(pages)
	if !b.isFitToRecord(taken, traces) {
		return nil, nil
	}

	s := &scrubber{secrets: map[string]string{}}
	s.add(shortestSent, taken.Secrets...)
	for name, value := range env {
		s.addVariable(name, value)
	}
	for name, value := range opts.Args {
		s.add(shortestGiven, weburl.Secrets(value)...)
		if weburl.IsSecretName(name) {
			s.add(shortestGiven, value)
		}
	}
	for _, trace := range taken.traces {
		s.addTrace(trace)
	}
	fresh := &recording{Format: recordingFormat, RecordedAt: time.Now().Truncate(time.Second).UTC(), Args: s.maskValues(opts.Args), Env: s.maskValues(env)}
	for _, trace := range traces {
		fresh.Cases = append(fresh.Cases, s.testCase(trace))
	}
	return fresh, nil
}

// firstTraces returns so many pages that each handler has handled, or the one trace of a plain script.
func (s *sample) firstTraces(pages int) (traces []*task.Trace) {
	counts := map[string]int{}
	for _, trace := range s.traces {
		if trace.Err == nil && !trace.IsFinish && (trace.Page != nil || len(s.handlers) == 0) && counts[trace.Handler] < pages {
			counts[trace.Handler]++
			traces = append(traces, trace)
		}
	}
	return traces
}

func (b *Bench) isFitToRecord(taken *sample, traces []*task.Trace) bool {
	raised := slices.ContainsFunc(taken.traces, func(trace *task.Trace) bool {
		var inScript *task.ScriptError
		return errors.As(trace.Err, &inScript)
	})
	if !raised && taken.Stopped == nil && len(traces) > 0 {
		if unreached := taken.unreached(); len(unreached) > 0 {
			b.sayIn(terminal.Yellow, "no page of the sample reaches %s", handlerNames(unreached))
		}
		return true
	}
	for _, group := range taken.Failures {
		b.sayIn(terminal.Red, "failed: %s", group)
	}
	if taken.Stopped != nil {
		b.sayIn(terminal.Red, "stopped: %v", taken.Stopped)
	}
	for _, warning := range taken.Selectors.Warnings() {
		b.sayIn(terminal.Yellow, "%s", warning)
	}
	b.say("Nothing is recorded, and any earlier recording is kept.")
	return false
}
