package runtime

import (
	"bytes"
	"errors"
	"time"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
	"scrape/runtime/store"
)

// The first byte of a journal key.
const (
	requestRecord = 'r' // request key, nth: its outcome
	pauseRecord   = 'p' // nth: when it ends
	lookUpRecord  = 'c' // nth look into the cache: its outcome
	choiceRecord  = 'n' // nth question whether a request needs the network: the answer
	probeRecord   = 'b' // nth look at an open breaker: present if its probe was due
	effectRecord  = 'e' // present once a plain script may have noted elsewhere what it has done
	itemRecord    = 'i' // nth: an item from before the replay; for 0, their count
	countRecord   = 'q' // how many requests a plain script has made
	lastRecord    = 'l' // the key of the last request before a plain script raised
	choicesRecord = 'h' // in a crawl, an id: the choices that visits inherit
	depthRecord   = 'd' // in a crawl, a page: the least depth at which it was reached
	dataRecord    = 'v' // in a crawl, a page: the hash of its first visit's data
	guideRecord   = 'g' // in a crawl, its order and any host: what that has learnt
)

// record writes to the journal, and waits: the script may act on the outcome at once. Trials never resume.
func (p *plainRun) record(key, value []byte, more ...store.Record) error {
	if p.isTrial() {
		return nil
	}
	return (<-p.submit(&store.Commit{Journal: append(more, store.Record{Key: key, Value: value})})).Err
}

func journalKey(kind byte, nth int64) []byte {
	key := codec.Encoder{kind}
	key.Int(nth)
	return key
}

// hasPaused reports whether the next pause is a replayed one.
func (p *plainRun) hasPaused() bool {
	record, _ := p.run.Journal(journalKey(pauseRecord, p.pauses+1)) // journalPause meets any error next
	return len(record) > 0
}

// journalPause returns how much of a wait is still to do.
func (p *plainRun) journalPause(duration time.Duration) (time.Duration, error) {
	p.pauses++
	record, err := p.run.Journal(journalKey(pauseRecord, p.pauses))
	if len(p.failedStep) > 0 {
		p.failedStep.Bytes(journalKey(pauseRecord, p.pauses))
	}
	if len(record) > 0 || err != nil {
		return min(duration, time.Until(codec.NewDecoder(record).Time())), err
	}
	var end codec.Encoder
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
		breaker.AdvanceClock(remaining)
	}
	return err
}

// journalLookUp makes a replay see the cache as the script first did, before its own fetches filled it.
func (p *plainRun) journalLookUp(request *fetch.Request, stored *fetch.Response) (*fetch.Response, error) {
	p.lookUps++
	requestKey := request.Key()
	key := append(journalKey(lookUpRecord, p.lookUps), requestKey[:]...)
	record, err := p.run.Journal(key)
	if err != nil {
		return nil, err
	} else if len(record) == 0 {
		return stored, p.record(key, outcome{response: stored}.encode())
	}
	recorded, err := decodeOutcome(request, record)
	return recorded.response, err
}

// journalChoice makes a replay give the answer that the script first got.
func (p *plainRun) journalChoice(answer bool) (bool, error) {
	p.choices++
	key := journalKey(choiceRecord, p.choices)
	if record, err := p.run.Journal(key); len(record) > 0 || err != nil {
		return codec.NewDecoder(record).Bool(), err
	}
	var record codec.Encoder
	record.Bool(answer)
	return answer, p.record(key, record)
}

// beginStep notes that a plain script has got past its last request or loop, so that no retry need repeat that.
func (t *Task) beginStep() {
	if t.plain != nil && len(t.attempts) == 0 {
		t.plain.failedStep = nil
	}
}

// forgetting returns the records that blank the step at which a plain script failed, so that a replay makes it anew.
func forgetting(failure store.Failure) (records []store.Record) {
	for keys := codec.NewDecoder(failure.Retry.Payload); keys.More(); {
		records = append(records, store.Record{Key: keys.Bytes()})
	}
	return records
}

// fetchOrReplay gives the nth identical request the nth recorded outcome, or fetches and records it.
func (t *Task) fetchOrReplay(f *inlineFetch) (*fetch.Response, error) {
	key := append(codec.Encoder{requestRecord}, f.key[:]...)
	key.Int(int64(f.nth))
	record, err := t.engine.run.Journal(key)
	if err != nil {
		return nil, err
	}
	if bytes.Equal(key, t.engine.suspect) && f.Repeats() {
		record, f.Bypass = nil, true
	}
	var result outcome
	if f.isReplayed = len(record) > 0; f.isReplayed {
		t.plain.carrier.countRequest()
		if result, err = decodeOutcome(f.Request, record); err != nil {
			return nil, err
		}
	} else {
		if err := t.plain.catchUp(); err != nil {
			return nil, err
		}
		if result.response, err = t.fetchWithRetries(f); errors.As(err, &result.failure) {
			result.response = result.failure.Response
		} else if err != nil {
			return nil, err
		}
		if result.response == nil || len(result.response.Body) <= cache.MaxBody {
			if err := t.plain.record(key, result.encode(), t.plain.carrier.countRequest()); err != nil {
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
	t.plain.lastRequest = key
	if result.failure != nil || len(t.attempts) > 0 {
		t.plain.failedStep.Bytes(key)
	}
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

func (o outcome) encode() (out codec.Encoder) {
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
	in := codec.NewDecoder(record)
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
