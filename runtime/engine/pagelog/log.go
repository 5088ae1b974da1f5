package pagelog

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"scrape/cache"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// Log is one process's part in a run's events. It is safe for concurrent use.
type Log struct {
	// writer begins its records' keys. Those of later processes sort later.
	writer []byte

	mu    sync.Mutex
	count uint64
	// waiting are true whatever becomes of the task that has caused them, and go with the next commit.
	waiting []byte
}

// writerLength is that of Log.writer.
const writerLength = 1 + 8 + 4

// NewLog returns the log of a process that begins to work on a run now.
func NewLog() *Log {
	writer := binary.BigEndian.AppendUint64([]byte{store.EventsRecord}, uint64(time.Now().UnixNano()))
	return &Log{writer: binary.BigEndian.AppendUint32(writer, rand.Uint32())}
}

// HasWaiting reports whether there are events that no commit has taken.
func (l *Log) HasWaiting() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.waiting) > 0
}

// Seal turns a commit's Events, and those that wait, into a record of its journal.
func (l *Log) Seal(c *store.Commit) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting)+len(c.Events) == 0 {
		return
	}
	l.count++
	key := binary.BigEndian.AppendUint64(slices.Clip(l.writer), l.count)
	c.Journal = append(c.Journal, store.Record{Key: key, Value: slices.Concat(l.waiting, c.Events)})
	l.waiting, c.Events = l.waiting[:0], nil
}

// Observer returns a fetch.Call's Observe. from and handler say who has asked, and isInline that the script waits.
func (l *Log) Observer(request *fetch.Request, from, handler string, isInline bool) func(cache.Key, *fetch.Response, error) {
	return func(key cache.Key, response *fetch.Response, err error) {
		a := &Attempt{Method: request.Method, IsInline: isInline, Key: key}
		e := Event{Kind: Attempted, URL: request.Address().String(), From: from, Handler: handler, Attempt: a}
		switch failed, isFailure := errors.AsType[*fetch.Error](err); {
		case isFailure:
			e.Reason, a.Detail, response = failed.Cause, failed.Rule, failed.Response
			if response != nil {
				a.Detail, a.Advice = response.Excerpt(), response.Obstacle()
			} else if failed.URL != e.URL && failed.URL != request.URL.String() {
				a.Redirects = []string{failed.URL}
			}
		case errors.Is(err, fetch.ErrLoggedOut), errors.Is(err, fetch.ErrOutOfScope), errors.Is(err, fetch.ErrMedia):
			e.Reason = err.Error()
		case err != nil: // it is put off or interrupted, and so is no attempt
			return
		}
		if response != nil {
			a.Redirects, a.Status, a.Size = response.Redirects, response.Status, len(response.Body)
			if response.FromCache {
				a.FetchedAt = response.FetchedAt
			}
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		l.waiting = e.Append(l.waiting)
	}
}
