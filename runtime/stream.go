package runtime

import (
	"time"

	"scrape/runtime/engine/deliver/output"
)

// stream writes the run's items as they commit, from the first on. It reads them back from the store, so the
// output never holds an item that a kill could take back, and a slow reader does not slow the crawl.
type stream struct {
	news    chan struct{}
	closing chan struct{}
	done    chan error
	// changes may be read once the stream has finished.
	changes Changes
}

// streamPause lets items gather between two writes.
const streamPause = 20 * time.Millisecond

func (e *engine) startStream(destination *output.Destination) *stream {
	s := &stream{news: make(chan struct{}, 1), closing: make(chan struct{}), done: make(chan error, 1)}
	if !destination.Streams() {
		s.done <- nil
		return s
	}
	go func() {
		var written int64
		var err error
		for last := false; err == nil; {
			err = e.run.Items(written, func(item []byte) error {
				written++
				item, err := e.delivered(item, &s.changes)
				if item == nil {
					return err
				}
				return destination.Append(item)
			})
			if err == nil {
				err = destination.Flush()
			}
			if last || err != nil {
				break
			}
			select {
			case <-time.After(streamPause):
			case <-s.closing:
			}
			select {
			case <-s.news:
			case <-s.closing:
				last = true
			}
		}
		if err != nil {
			e.stop(err)
		}
		s.done <- err
	}()
	return s
}

// notify says that items have been committed.
func (s *stream) notify() {
	if s == nil { // a cluster's worker writes no output
		return
	}
	select {
	case s.news <- struct{}{}:
	default:
	}
}

// finish waits until every committed item is written.
func (s *stream) finish() error {
	close(s.closing)
	return <-s.done
}

// deliver completes the output of a finished run.
func (e *engine) deliver(destination *output.Destination, summary *Summary) (err error) {
	changes, verdict := e.stream.changes, e.verdict(summary)
	if destination.Streams() {
		err = e.eachRemoved(summary, &changes, destination.Append)
	} else {
		err = destination.WriteAll(func(visit func([]byte) error) error {
			changes = Changes{}
			err := e.run.Items(0, func(item []byte) error {
				item, err := e.delivered(item, &changes)
				if item == nil {
					return err
				}
				return visit(item)
			})
			if err != nil {
				return err
			}
			return e.eachRemoved(summary, &changes, visit)
		})
	}
	if err != nil {
		return err
	}
	if e.Changed {
		summary.Changes = &changes
	}
	summary.Output, err = destination.Publish(verdict.Withheld == "")
	if err == nil && summary.Output != destination.Path() {
		e.Log.Warn(destination.Path()+" is not replaced, because "+verdict.Withheld, "written", summary.Output)
	}
	return err
}
