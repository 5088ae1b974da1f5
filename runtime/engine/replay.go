package engine

import (
	"context"
	"errors"

	"scrape/runtime/engine/frontier"
	"scrape/runtime/engine/health"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/task"
	"scrape/runtime/store"
)

// Replay calls a script once for each recorded trace, with that trace's inputs and with no store and no network,
// and returns the new traces. A plain script takes only one.
func Replay(ctx context.Context, s script.Script, recorded []*task.Trace) ([]*task.Trace, health.Selectors, error) {
	unsaved := &store.MetaQueue{}
	tasks := &task.Factory{
		Settings: s.Settings(), Own: frontier.NewOwnHosts(nil, s.Settings(), unsaved), Selectors: health.NewSelectorLog(nil, unsaved),
		Coordinator: task.NewLocal(), Shutdown: &task.Shutdown{Stopping: ctx, Aborting: ctx},
	}
	var traces []*task.Trace
	for _, inputs := range recorded {
		traces = append(traces, tasks.Replay(inputs, func(t *task.Task, page *task.Page) error {
			switch {
			case s.Plain() != (page == nil):
				return errors.New("the script has gained or lost all its handlers since this was recorded")
			case page == nil:
				return s.Start(t)
			}
			return s.Handle(t, inputs.Handler, page)
		}))
		if ctx.Err() != nil {
			return nil, nil, context.Cause(ctx)
		}
	}
	return traces, tasks.Selectors.All(), nil
}
