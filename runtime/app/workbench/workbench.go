// Package workbench is what an author does besides running a script: watching it on a sample, and recording and
// replaying its tests.
package workbench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"scrape/luabind"
	"scrape/runtime/app"
	"scrape/runtime/app/logging"
	"scrape/runtime/app/terminal"
	"scrape/runtime/engine"
	"scrape/runtime/engine/task"
)

// Bench is a script with the means to load it anew and to show what it does.
type Bench struct {
	Session *app.Session
	Path    string
	Out     io.Writer
	Colours terminal.Colours

	// latest is the script that was compiled last.
	latest atomic.Pointer[luabind.Script]
}

// load reads the script from disk and runs its top level. The script must be closed. It sets the options' Site, which
// a replay, being offline, never opens.
func (b *Bench) load(ctx context.Context, opts *engine.Options, world luabind.World) (*luabind.Script, error) {
	compiled, folder, err := app.Compile(b.Path, b.Session.Dir)
	if err != nil {
		return nil, err
	}
	b.latest.Store(compiled)
	env := b.Session.Environment(opts)
	env.World, opts.Site = world, folder
	if opts.Offline {
		env.StartState = func(string) ([]byte, error) { return nil, nil }
	}
	if err := compiled.Load(ctx, env); err != nil {
		_ = folder.Close() // the first fault is the one to report
		return nil, err
	}
	return compiled, nil
}

// required returns the files that the latest load has read or looked for, with their text.
func (b *Bench) required() map[string]string {
	if latest := b.latest.Load(); latest != nil {
		return latest.Sought()
	}
	return nil
}

// say prints one line, which may hold a page's text.
func (b *Bench) say(format string, args ...any) { b.sayIn("", format, args...) }

func (b *Bench) sayIn(colour terminal.Colour, format string, args ...any) {
	line := logging.Clean(fmt.Sprintf(format, args...))
	if colour != "" {
		line = b.Colours.Paint(colour, line)
	}
	_, _ = fmt.Fprintln(b.Out, line) // there is nobody to tell
}

// sample is what a script did on a few pages.
type sample struct {
	*engine.Summary
	handlers []string
	traces   []*task.Trace
}

// takeSample runs the script. keep can drop from each trace what the caller does not need.
func (b *Bench) takeSample(ctx context.Context, opts engine.Options, world luabind.World, size engine.Sample, keep func(*task.Trace)) (*sample, error) {
	taken := &sample{}
	var mu sync.Mutex
	size.Observe = func(trace *task.Trace) {
		keep(trace)
		mu.Lock()
		defer mu.Unlock()
		taken.traces = append(taken.traces, trace)
	}
	opts.Sample = &size
	script, err := b.load(ctx, &opts, world)
	if err != nil {
		return nil, err
	}
	defer script.Close()
	taken.handlers = script.Handlers()
	if taken.Summary, err = engine.Run(ctx, script, &opts); err != nil {
		return nil, err
	}
	return taken, context.Cause(ctx)
}

func (s *sample) pagesOf(handler string) (count int) {
	for _, trace := range s.traces {
		if trace.Handler == handler {
			count++
		}
	}
	return count
}

// unreached lists the handlers that no page has come to.
func (s *sample) unreached() []string {
	return slices.DeleteFunc(slices.Clone(s.handlers), func(handler string) bool { return s.pagesOf(handler) > 0 })
}

// mostFetched bounds the search for a page that leads to an unreached handler.
const mostFetched = 40

// widen returns the next size to try where a handler is unreached and pages were left out.
func (s *sample) widen(size engine.Sample) (wider engine.Sample, worthTrying bool) {
	wider = engine.Sample{Cached: 3 * size.Cached, Fetched: 2 * size.Fetched}
	return wider, len(s.unreached()) > 0 && s.IsCut && s.Stopped == nil && wider.Fetched <= mostFetched
}

func handlerNames(handlers []string) string { return "on." + strings.Join(handlers, ", on.") }

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
