package task

import (
	"context"
	"errors"
	"time"

	"scrape/runtime/fetch/retry"
	"scrape/runtime/store"
)

// Stop is why a run ended before it was finished. The same command carries it on.
type Stop struct {
	Reason string
	// Quiet stops need no report: the reader of the output has gone.
	Quiet bool
	// Planned stops are the script's own wish.
	Planned bool
	// NeedsEdit says that the script as it is would stop again.
	NeedsEdit bool
}

func (s *Stop) Error() string { return s.Reason }

// BeyondMaxWait returns the Stop for a wait, given as a clause, that is too long to sit out.
func BeyondMaxWait(wait string) *Stop {
	return &Stop{Reason: wait + ", which is beyond retry.max_wait"}
}

// stopGrace is how long a stopping run lets requests and handlers in flight go on.
const stopGrace = 2 * time.Second

// Shutdown ends work in two steps, so that what is nearly done need not be repeated.
type Shutdown struct {
	// Stopping ends waiting and starting. Aborting, which follows it after a short grace, ends everything.
	Stopping, Aborting context.Context
	// Stop begins the first step. Only its first cause counts.
	Stop context.CancelCauseFunc
}

// NewShutdown returns one that also begins when ctx ends, and the function to call once the work is over.
func NewShutdown(ctx context.Context) (s *Shutdown, release func()) {
	s = &Shutdown{}
	s.Stopping, s.Stop = context.WithCancelCause(ctx)
	var abort context.CancelCauseFunc
	s.Aborting, abort = context.WithCancelCause(context.WithoutCancel(ctx))
	go func() {
		<-s.Stopping.Done()
		grace := stopGrace
		if errors.Is(s.Cause(), store.ErrFenced) { // nothing more could be committed
			grace = 0
		}
		_ = retry.Sleep(s.Aborting, grace) // then the work is over
		abort(s.Cause())
	}()
	return s, func() {
		abort(nil)
		s.Stop(nil)
	}
}

// Cause returns why the work is stopping, or nil if it is not.
func (s *Shutdown) Cause() error { return context.Cause(s.Stopping) }

// IsStopping reports whether the first step has begun.
func (s *Shutdown) IsStopping() bool { return s.Stopping.Err() != nil }
