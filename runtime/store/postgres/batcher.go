package postgres

import (
	"slices"
	"sync"
)

// batcher joins like calls into one statement: those that come while one is under way go together in the next. A lone call
// so waits for nothing, and the busier the database, the fewer statements it gets. The zero value is ready.
type batcher[In, Out any] struct {
	mu      sync.Mutex
	waiting []*batchedCall[In, Out]
	isBusy  bool
}

type batchedCall[In, Out any] struct {
	in   []In
	out  []Out
	done chan error
}

// mostBatched bounds the calls of one statement, and with them its result.
const mostBatched = 64

// do returns one result for each input. So must run, which has to be the same in all calls.
func (b *batcher[In, Out]) do(run func([]In) ([]Out, error), in ...In) ([]Out, error) {
	call := &batchedCall[In, Out]{in: in, done: make(chan error, 1)}
	b.mu.Lock()
	b.waiting = append(b.waiting, call)
	if !b.isBusy {
		b.isBusy = true
		go b.work(run)
	}
	b.mu.Unlock()
	err := <-call.done
	return call.out, err
}

func (b *batcher[In, Out]) work(run func([]In) ([]Out, error)) {
	for calls := b.take(); len(calls) > 0; calls = b.take() {
		var in []In
		for _, call := range calls {
			in = append(in, call.in...)
		}
		out, err := run(in)
		for _, call := range calls {
			if err == nil {
				call.out, out = out[:len(call.in)], out[len(call.in):]
			}
			call.done <- err
		}
	}
}

func (b *batcher[In, Out]) take() []*batchedCall[In, Out] {
	b.mu.Lock()
	defer b.mu.Unlock()
	calls := slices.Clone(b.waiting[:min(len(b.waiting), mostBatched)])
	b.waiting, b.isBusy = slices.Delete(b.waiting, 0, len(calls)), len(calls) > 0
	return calls
}
