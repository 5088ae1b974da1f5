// Package deliver takes a run's committed items to its Outputs. It reads them back from the store, so an output never
// holds an item that a kill could take back, and a slow reader does not slow the crawl.
package deliver

import (
	"time"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/store"
)

// Sink is where items go as they come. An item is valid only during the call that is given it.
type Sink interface {
	// Append adds an item. Omit is told of one that is left out, whose fields still make columns.
	Append(item []byte) error
	Omit(item []byte)
	// Flush makes the items so far visible to a reader of a stream or of a partial file.
	Flush() error
}

// Source is the part of a run that a Delivery reads.
type Source interface {
	store.View
	store.Baseline
}

// Delivery writes one run's items, from the first on. It must be closed.
type Delivery struct {
	Run  Source
	Sink Sink
	// Comparison has the datasets' keys, and says whether the items that are as in the last good run are left out.
	Comparison Comparison

	// news has a token when items have been committed. closing tells the stream to end, and done that it has.
	news, closing chan struct{}
	done          chan error
	changes       Changes
	// marked holds the changes as they were delivered, for the formats that read them again.
	marked output.Spool
}

// streamPause lets items gather between two writes.
const streamPause = 20 * time.Millisecond

// Start begins to pass the items on as they are committed. stop is told of a fault at once. Drain must follow.
func (d *Delivery) Start(stop func(error)) {
	d.news, d.closing, d.done = make(chan struct{}, 1), make(chan struct{}), make(chan error, 1)
	go func() {
		err := d.stream()
		if err != nil {
			stop(err)
		}
		d.done <- err
	}()
}

func (d *Delivery) stream() error {
	var read int64
	for isLast := false; ; {
		err := d.Run.Items(read, func(item []byte) error {
			read++
			if d.Comparison.OnlyChanges {
				return d.appendIfChanged(item)
			}
			return d.Sink.Append(item)
		})
		if err != nil {
			return err
		}
		if err := d.Sink.Flush(); err != nil || isLast {
			return err
		}
		select {
		case <-time.After(streamPause):
		case <-d.closing:
		}
		select {
		case <-d.news:
		case <-d.closing:
			isLast = true
		}
	}
}

// Notify says that items have been committed.
func (d *Delivery) Notify() {
	select {
	case d.news <- struct{}{}:
	default:
	}
}

// Drain waits until every committed item has been passed on.
func (d *Delivery) Drain() error {
	close(d.closing)
	return <-d.done
}

// Complete passes on the removed items of a finished run. Its changes are nil unless only those are delivered.
func (d *Delivery) Complete(trust Trust) (*Changes, error) {
	if err := d.appendRemoved(trust); err != nil || !d.Comparison.OnlyChanges {
		return nil, err
	}
	d.changes.IsFirst = !d.Run.HasBaseline()
	return new(d.changes), nil
}

// Items visits again all that the sink has been given to append.
func (d *Delivery) Items(visit func(item []byte) error) error {
	if d.Comparison.OnlyChanges {
		return d.marked.Each(visit)
	}
	return d.Run.Items(0, visit)
}

// Close frees what Items needs.
func (d *Delivery) Close() { d.marked.Close() }
