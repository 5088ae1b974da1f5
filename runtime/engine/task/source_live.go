package task

import (
	"context"
	"errors"
	"time"

	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// live is the Source that asks the network, the cache and the stores.
type live struct {
	factory *Factory
	// ctx and turn are the task's.
	ctx     context.Context
	turn    Turn
	inLogin bool
	// from and asker are the page and the function that ask, for the run's events.
	from, asker string
}

func (l *live) Fetch(call *Call) Completion {
	if !call.IsWithinPage {
		call.Observe = l.factory.Events.Observer(call.Request, l.from, l.asker, true)
	}
	return func() (response *fetch.Response, err error) {
		err = l.withRetries(call, func() error {
			if l.inLogin {
				response, err = l.factory.attemptInLogin(l.ctx, call.Call)
			} else {
				response, err = l.factory.Attempt(l.ctx, call.Call, call.prelude)
			}
			return err
		})
		return response, err
	}
}

// withRetries makes attempts for as long as the retry policy allows, and waits in between.
func (l *live) withRetries(call *Call, attempt func() error) error {
	fetcher := l.factory.Fetcher
	for number := 1; ; {
		err := attempt()
		var failed *fetch.Error
		if !errors.As(err, &failed) || call.attempts == 1 {
			return err
		}
		switch fetcher.Decide(failed, number, call.attempts) {
		case fetch.Fail, fetch.Exhausted:
			return err
		case fetch.AwaitBreaker, fetch.Continue: // the next attempt waits at the host's gate
		case fetch.RetryLater:
			wait := fetcher.Policy(call.Request).Delay(number)
			l.factory.Log.Warn(fetch.FailedAttempt{Err: failed, Number: number, Of: call.attempts}.Describe(wait))
			call.Counts.Retries++
			if err := l.wait(wait, "retry after "+failed.Cause); err != nil {
				return err
			}
			number++
		}
	}
}

func (l *live) NeedsNetwork(call *Call) (bool, error) {
	fetcher := l.factory.Fetcher
	return !fetcher.Offline && (call.Bypass || !fetcher.LooksCached(call.Request, call.Key())), nil
}

func (l *live) Allowed(call *Call) (allowed bool, err error) {
	err = l.withRetries(call, func() error {
		allowed, err = l.factory.Fetcher.Allowed(l.ctx, call.Call)
		return err
	})
	return allowed, err
}

func (l *live) Cached(request *fetch.Request) (*fetch.Response, error) {
	return l.factory.Fetcher.Stored(request), nil
}

func (l *live) Evict(request *fetch.Request) error { return l.factory.Fetcher.Evict(request) }

func (l *live) State(key string) ([]byte, error) { return l.factory.Records.State(key) }

func (l *live) Pause(pause Pause) error {
	if l.factory.Rules.SkipsWaits() {
		l.factory.Coordinator.AdvanceClock(pause.Length)
		pause.Length = 0
	}
	if pause.Retry != nil {
		l.factory.Log.Warn(pause.Retry.Describe(pause.Length))
	}
	return l.wait(pause.Length, pause.Reason)
}

// wait ends early, with the cause, when the run is stopping.
func (l *live) wait(length time.Duration, reason string) error {
	if length <= 0 || l.factory.Rules.SkipsWaits() {
		return nil
	}
	l.factory.Waits.Note(polite.Wait{Until: time.Now().Add(length), Reason: reason})
	l.turn.StepAside()
	select {
	case <-time.After(length):
		return nil
	case <-l.factory.Shutdown.Stopping.Done():
		return l.factory.Shutdown.Cause()
	case <-l.ctx.Done():
		return context.Cause(l.ctx)
	}
}

func (l *live) Breaker(name string) (polite.Circuit, error) {
	return l.factory.Coordinator.Breaker(name), nil
}

// BeforeEffect needs only an empty commit, to which the writer adds the script's new inputs.
func (l *live) BeforeEffect(isFirstWrite bool) error {
	if !isFirstWrite {
		return nil
	}
	return store.Write(l.factory.Writer, &store.Commit{})
}
