package plain

import (
	"bytes"
	"errors"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// Fetch gives the nth identical request the nth recorded outcome, or fetches and records it.
func (j *journal) Fetch(call *task.Call) task.Completion {
	if err := j.admit(call); err != nil {
		call.IsBeyondLimit = true
		return task.Completed(nil, err)
	}
	key := append(codec.Encoder{store.RequestRecord}, call.RequestKey[:]...)
	key.Int(int64(call.Nth))
	return func() (*fetch.Response, error) {
		result, err := j.outcomeOf(call, key)
		if err != nil {
			return nil, err
		}
		if !call.IsWithinPage {
			call.Counts.Add(task.CountsOf(result.response))
			call.Counts.Pages++
		}
		j.noteRequest(key, result.failure != nil || call.InLoop)
		if result.failure == nil {
			return result.response, nil
		}
		if result.failure.Kind == fetch.Offline {
			call.Counts.Misses++
		}
		return nil, result.failure
	}
}

// admit counts a request, or refuses it because the run is stopping or has reached a page limit.
func (j *journal) admit(call *task.Call) error {
	tasks, request := j.driver.Tasks, call.Request
	if tasks.Shutdown.IsStopping() {
		return tasks.Shutdown.Cause()
	} else if call.IsWithinPage {
		return nil
	}
	if !j.driver.HasRoom(request, j.pages) {
		return task.ErrPageLimit
	}
	if limit := tasks.Settings.MaxPagesPerHost; limit > 0 {
		j.hostPages[request.URL.Host]++
		if j.hostPages[request.URL.Host] > limit {
			return &fetch.Error{Kind: fetch.Limit, URL: request.URL.String(), Cause: "beyond max_pages_per_host"}
		}
	}
	j.pages++
	return nil
}

func (j *journal) outcomeOf(call *task.Call, key []byte) (result outcome, err error) {
	record, err := j.driver.Tasks.Records.Journal(key)
	if err != nil {
		return result, err
	}
	if bytes.Equal(key, j.driver.Suspect) && call.Repeats() {
		record, call.Bypass = nil, true
	}
	if len(record) > 0 {
		call.IsReplayed = true
		j.carrier.countRequest()
		return decodeOutcome(call.Request, record)
	}
	if err := j.carrier.catchUp(); err != nil {
		return result, err
	}
	result.response, err = j.live.Fetch(call)()
	if errors.As(err, &result.failure) {
		result.response = result.failure.Response
	} else if err != nil {
		return result, err
	}
	if result.response != nil && len(result.response.Body) > cache.MaxBody { // a replay fetches it again
		return result, nil
	}
	return result, j.record(key, result.encode(), j.carrier.countRequest())
}

// noteRequest takes the key of one that has ended. mayFail says that it has failed, or that its loop still may.
func (j *journal) noteRequest(key []byte, mayFail bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lastRequest = key
	if mayFail {
		j.failedStep.Bytes(key)
	}
}

// outcome is a response, a failure, or a failure with its response.
type outcome struct {
	response *fetch.Response
	failure  *fetch.Error
}

func (o outcome) encode() (out codec.Encoder) {
	out.Bool(o.failure != nil)
	if o.failure != nil {
		o.failure.Encode(&out)
	}
	out.Bool(o.response != nil)
	if o.response != nil {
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
		o.response = fetch.NewResponse(request, entry, fromCache)
	}
	if o.failure != nil {
		o.failure.Response = o.response
	}
	return o, in.Err()
}
