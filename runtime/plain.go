package runtime

import (
	"cmp"
	"context"
	"errors"

	"scrape/cache/codec"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// plainRun is the one task of a script with no handlers. A Lua stack cannot be saved, so the outcome of each
// request and the end of each wait go into a journal, from which a resume replays the script.
type plainRun struct {
	*engine
	receipts chan (<-chan store.Receipt)
	pauses   int64
	probes   int64
	lookUps  int64
	choices  int64
	// failedStep holds the journal keys of the script's last request or loop, if that failed.
	failedStep codec.Encoder
	// lastRequest is the journal key of the latest.
	lastRequest []byte
	carrier     carrier
	// isFlushed says that nothing has been emitted since BeforeEffect.
	isFlushed bool
	pages     int
	hostPages map[string]int
}

// errPageLimit ends a plain script, without failing it, at max_pages or --limit.
var errPageLimit = errors.New("page limit reached")

func (e *engine) runPlain() error {
	t := e.newTask(nil, nil)
	defer t.close()
	t.plain = &plainRun{engine: e, receipts: make(chan (<-chan store.Receipt), 1024), hostPages: map[string]int{}}
	if err := t.plain.loadCarrier(); err != nil {
		return err
	}
	written := make(chan error)
	go func() {
		var failed error
		for pending := range t.plain.receipts {
			if receipt := <-pending; receipt.Err != nil {
				failed = t.interrupt(receipt.Err)
			}
			e.stream.notify()
		}
		written <- failed
	}()

	raised := e.script.Start(t)
	interruption := context.Cause(t.ctx)
	var deferral *polite.Deferral
	switch {
	case errors.Is(interruption, errPageLimit):
		e.Log.Info("the page limit is reached", "pages", t.plain.pages)
		e.sampler.leftOut = true
		interruption = nil
	case errors.As(interruption, &deferral):
		interruption = beyondMaxWait(deferral.Error())
	case interruption == nil && raised != nil:
		e.report(raised, "")
		t.pending.Failure = &store.Failure{Cause: causeOf(raised), Retry: store.Entry{Payload: t.plain.failedStep}}
		t.pending.Journal = append(t.pending.Journal, store.Record{Key: []byte{lastRecord}, Value: t.plain.lastRequest})
	}
	e.noteFate(&t.pending, nil, t, false)
	if t.hasFailedFetch.Load() {
		t.pending.Meta = append(t.pending.Meta, store.RunMeta{Kind: absorbedFacts})
	}
	t.commitIfPlain()
	if interruption == nil {
		interruption = t.plain.catchUp()
	}
	if t.trace != nil {
		t.trace.Limited = errors.Is(context.Cause(t.ctx), errPageLimit)
		if !t.trace.Limited {
			t.trace.Err = raised
		}
		e.observe(t.trace)
	}
	close(t.plain.receipts)
	return cmp.Or(interruption, <-written)
}

// commitIfPlain submits a plain script's effects, unless a loop's attempt may still undo them.
func (t *Task) commitIfPlain() {
	if t.plain == nil {
		return
	}
	if t.engine.stopping.Err() != nil && len(t.pending.Items) > 0 {
		t.cancel(context.Cause(t.engine.stopping))
	}
	if len(t.attempts) == 0 {
		c := t.takePending()
		c.Items, t.plain.isFlushed = t.plain.withoutCarried(c.Items), t.plain.isFlushed && len(c.Items) == 0
		t.plain.receipts <- t.engine.submit(c)
	}
}

func (p *plainRun) admit(t *Task, request *fetch.Request) error {
	if p.stopping.Err() != nil {
		return t.interrupt(context.Cause(p.stopping))
	}
	if limit := p.pageLimit(); limit > 0 && p.pages >= limit {
		return t.interrupt(errPageLimit)
	}
	if p.Sample != nil && p.pages >= p.Sample.quota(p.fetcher.LooksCached(request, request.Key())) {
		return t.interrupt(errPageLimit)
	}
	if limit := p.settings.MaxPagesPerHost; limit > 0 {
		if p.hostPages[request.URL.Host]++; p.hostPages[request.URL.Host] > limit {
			return &fetch.Error{Kind: fetch.Limit, URL: request.URL.String(), Cause: "beyond max_pages_per_host"}
		}
	}
	p.pages++
	return nil
}
