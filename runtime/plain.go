package runtime

import (
	"cmp"
	"context"
	"errors"
	"time"

	"scrape/cache"
	"scrape/cache/kv"
	"scrape/runtime/fetch"
	"scrape/runtime/polite"
	"scrape/runtime/store"
)

// plainRun is the one task of a script with no handlers. A Lua stack cannot be saved, so the outcome of each
// request and the end of each wait go into a journal, from which a resume replays the script.
type plainRun struct {
	*engine
	receipts  chan (<-chan store.Receipt)
	pauses    int64
	probes    int64
	pages     int
	hostPages map[string]int
}

// errPageLimit ends a plain script, without failing it, at max_pages or --limit.
var errPageLimit = errors.New("page limit reached")

func (e *engine) runPlain() error {
	t := e.newTask(nil, nil)
	defer t.close()
	t.plain = &plainRun{engine: e, receipts: make(chan (<-chan store.Receipt), 1024), hostPages: map[string]int{}}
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
		interruption = nil
	case errors.As(interruption, &deferral):
		interruption = beyondMaxWait("a host", deferral.Until)
	case interruption == nil && raised != nil:
		e.report(raised, "")
		t.pending.Failure = &store.Failure{Cause: causeOf(raised)}
	}
	t.commitIfPlain()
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
		t.plain.receipts <- t.engine.submit(t.takePending())
	}
}

func (p *plainRun) admit(t *Task, request *fetch.Request) error {
	if p.stopping.Err() != nil {
		return t.interrupt(context.Cause(p.stopping))
	}
	if limit := p.pageLimit(); limit > 0 && p.pages >= limit {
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

// The first byte of a journal key.
const (
	requestRecord = 'r' // request key, nth: its outcome
	pauseRecord   = 'p' // nth: when it ends
	probeRecord   = 'b' // nth look at an open breaker: present if its probe was due
)

// record writes to the journal, and waits: the script may act on the outcome at once. Trials never resume.
func (p *plainRun) record(key, value []byte) error {
	if p.isTrial() {
		return nil
	}
	return (<-p.submit(&store.Commit{Journal: []store.Record{{Key: key, Value: value}}})).Err
}

func journalKey(kind byte, nth int64) []byte {
	key := kv.Encoder{kind}
	key.Int(nth)
	return key
}

// hasPaused reports whether the next pause is a replayed one.
func (p *plainRun) hasPaused() bool {
	record, _ := p.run.Journal(journalKey(pauseRecord, p.pauses+1)) // journalPause meets any error next
	return record != nil
}

// journalPause returns how much of a wait is still to do.
func (p *plainRun) journalPause(duration time.Duration) (time.Duration, error) {
	p.pauses++
	record, err := p.run.Journal(journalKey(pauseRecord, p.pauses))
	if record != nil || err != nil {
		return min(duration, time.Until(kv.NewDecoder(record).Time())), err
	}
	var end kv.Encoder
	end.Time(time.Now().Add(duration))
	return duration, p.record(journalKey(pauseRecord, p.pauses), end)
}

// journalProbe makes an open breaker's probe due at the same call in a replay, in which no time passes.
func (p *plainRun) journalProbe(breaker *polite.Breaker) error {
	state := breaker.State()
	if !state.Open {
		return nil
	}
	p.probes++
	key, remaining := journalKey(probeRecord, p.probes), time.Until(state.ProbeAt)
	if remaining <= 0 {
		return p.record(key, []byte{1})
	}
	record, err := p.run.Journal(key)
	if record != nil {
		breaker.Hasten(remaining)
	}
	return err
}

// fetchOrReplay gives the nth identical request the nth recorded outcome, or fetches and records it.
func (t *Task) fetchOrReplay(f *inlineFetch) (*fetch.Response, error) {
	key := append(kv.Encoder{requestRecord}, f.key[:]...)
	key.Int(int64(f.nth))
	record, err := t.engine.run.Journal(key)
	if err != nil {
		return nil, err
	}
	var result outcome
	if record != nil {
		if result, err = decodeOutcome(f.Request, record); err != nil {
			return nil, err
		}
	}
	if record == nil || (result.failure != nil && t.engine.RetryFailed) {
		result = outcome{}
		if result.response, err = t.fetchWithRetries(f); errors.As(err, &result.failure) {
			result.response = result.failure.Response
		} else if err != nil {
			return nil, err
		}
		if result.response == nil || len(result.response.Body) <= cache.MaxBody {
			if err := t.plain.record(key, result.encode()); err != nil {
				return nil, err
			}
		}
	}
	counts := countsOf(result.response)
	counts.Pages = 1
	if result.failure != nil && result.failure.Kind == fetch.Offline {
		counts.Misses = 1
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.pending.Counts.Add(counts)
	if result.failure != nil {
		return nil, result.failure
	}
	return result.response, nil
}

// outcome is a response, a failure, or a failure with its response.
type outcome struct {
	response *fetch.Response
	failure  *fetch.Error
}

func (o outcome) encode() (out kv.Encoder) {
	if out.Bool(o.failure != nil); o.failure != nil {
		o.failure.Encode(&out)
	}
	if out.Bool(o.response != nil); o.response != nil {
		out.Bool(o.response.FromCache)
		o.response.Encode(&out)
	}
	return out
}

func decodeOutcome(request *fetch.Request, record []byte) (o outcome, err error) {
	in := kv.NewDecoder(record)
	if in.Bool() {
		o.failure = fetch.DecodeError(in)
	}
	if in.Bool() {
		fromCache := in.Bool()
		entry, err := cache.DecodeEntry(in)
		if err != nil {
			return o, err
		}
		if o.response = fetch.NewResponse(request, entry, fromCache); o.failure != nil {
			o.failure.Response = o.response
		}
	}
	return o, in.Err()
}
