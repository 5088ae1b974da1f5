// Package deliver takes a run's committed items to a Sink. It reads them back from the store, so the output never
// holds an item that a kill could take back, and a slow reader does not slow the crawl.
package deliver

import (
	"time"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/store"
)

// Sink is where items go. An item is valid only during the call that is given it.
type Sink interface {
	// Append adds an item, and Flush makes those so far visible to a reader of the stream or of the partial file.
	Append(item []byte) error
	Flush() error
	// Publish completes the output, and returns the file that it is in, or "". Unless isGood, it replaces nothing.
	Publish(isGood bool) (written string, err error)
}

// BatchSink is a Sink whose format may need to see all the items before it can write any, as CSV does for its columns.
type BatchSink interface {
	// Streams reports whether Append can be used. If not, WriteAll is called once, and may call each several times.
	Streams() bool
	WriteAll(each output.Items) error
}

var _ BatchSink = (*output.Destination)(nil)

// Source is the part of a run that a Delivery reads.
type Source interface {
	store.View
	store.Baseline
}

// Delivery writes one run's items, from the first on.
type Delivery struct {
	Run  Source
	Sink Sink
	// Key names the fields that identify an item, or is nil. With OnlyChanges, those that are as in the last good run
	// are left out.
	Key         []string
	OnlyChanges bool

	// batch is the Sink, if that does not stream.
	batch BatchSink
	// news has a token when items have been committed. closing tells the stream to end, and done that it has.
	news, closing chan struct{}
	done          chan error
	changes       Changes
}

// streamPause lets items gather between two writes.
const streamPause = 20 * time.Millisecond

// Start begins to write the items as they are committed, if the sink can take them so. stop is told of a fault at
// once. Drain must follow.
func (d *Delivery) Start(stop func(error)) {
	d.news, d.closing, d.done = make(chan struct{}, 1), make(chan struct{}), make(chan error, 1)
	if batch, mayBatch := d.Sink.(BatchSink); mayBatch && !batch.Streams() {
		d.batch = batch
		d.done <- nil
		return
	}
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
		count, err := d.eachItem(read, d.Sink.Append)
		if err != nil {
			return err
		}
		read += count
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

// eachItem visits the items from a position on, as the output has them, and returns how many it has read.
func (d *Delivery) eachItem(from int64, visit func(item []byte) error) (read int64, err error) {
	err = d.Run.Items(from, func(item []byte) error {
		read++
		item, err := d.asDelivered(item)
		if item == nil {
			return err
		}
		return visit(item)
	})
	return read, err
}

// Notify says that items have been committed.
func (d *Delivery) Notify() {
	select {
	case d.news <- struct{}{}:
	default:
	}
}

// Drain waits until every committed item has been streamed.
func (d *Delivery) Drain() error {
	close(d.closing)
	return <-d.done
}

// Complete writes the rest of a finished run's output, for the sink to publish: the removed items, and all the others
// too if it does not stream.
func (d *Delivery) Complete(trust Trust) (Changes, error) {
	if d.batch == nil {
		err := d.eachRemoved(trust, d.Sink.Append)
		return d.changes, err
	}
	err := d.batch.WriteAll(func(visit func([]byte) error) error {
		d.changes = Changes{}
		if _, err := d.eachItem(0, visit); err != nil {
			return err
		}
		return d.eachRemoved(trust, visit)
	})
	return d.changes, err
}
