package task

import (
	"context"
	"sync"
	"time"

	"scrape/runtime/fetch/polite"
)

// Coordinator holds what all the tasks of a run share, in one process or across a cluster.
type Coordinator interface {
	// LockState waits until no other task uses state.
	LockState(ctx context.Context) (unlock func(), err error)
	// LockLogin waits until no other process is logging in, and returns the number of the latest login that any of
	// them has made. unlock hands that number on. Callers in one process must take turns by themselves.
	LockLogin(ctx context.Context) (latest int, unlock func(latest int), err error)
	// Breaker returns the breaker that the script knows by a name.
	Breaker(name string) polite.Circuit
	// AdvanceClock makes this process's breakers act as if some time had passed.
	AdvanceClock(by time.Duration)
}

// Local is the Coordinator of a run that one process works on.
type Local struct {
	// state holds a token while a task uses it.
	state    chan struct{}
	breakers sync.Map // name: *polite.Breaker
}

// NewLocal returns one with no breakers.
func NewLocal() *Local { return &Local{state: make(chan struct{}, 1)} }

// LockState implements Coordinator.
func (l *Local) LockState(ctx context.Context) (func(), error) {
	select {
	case l.state <- struct{}{}:
		return func() { <-l.state }, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// LockLogin implements Coordinator.
func (l *Local) LockLogin(context.Context) (int, func(int), error) { return 0, func(int) {}, nil }

// Breaker implements Coordinator.
func (l *Local) Breaker(name string) polite.Circuit {
	breaker, _ := l.breakers.LoadOrStore(name, &polite.Breaker{})
	return breaker.(*polite.Breaker)
}

// AdvanceClock implements Coordinator.
func (l *Local) AdvanceClock(by time.Duration) {
	for _, breaker := range l.breakers.Range {
		breaker.(*polite.Breaker).AdvanceClock(by)
	}
}
