package task

import (
	"bytes"
	"errors"

	"scrape/runtime/engine/deliver/output"
)

// InFinish reports whether the task is the hook finish, which can read the run's items and can queue no page.
func (t *Task) InFinish() bool { return t.ended != nil }

// ItemCursor reads the committed items of one dataset. It is no part of Source, since finish is never replayed.
type ItemCursor struct {
	Dataset string
	// position is the store's next, and ready holds those read before it and not yet given.
	position int64
	ready    [][]byte
	isAtEnd  bool
}

var errChunkFull = errors.New("enough items for now")

// NextItem returns a stored item, or nil after the last. The task must be InFinish.
func (t *Task) NextItem(c *ItemCursor) ([]byte, error) {
	const chunkSize = 4 << 20
	if len(c.ready) == 0 && !c.isAtEnd {
		size := 0
		err := t.ended.Items(c.position, func(item []byte) error {
			c.position++
			if output.DatasetOf(item) == c.Dataset {
				c.ready, size = append(c.ready, bytes.Clone(item)), size+len(item)
			}
			if size > chunkSize {
				return errChunkFull
			}
			return nil
		})
		if err != nil && !errors.Is(err, errChunkFull) {
			return nil, t.Interrupt(err)
		}
		c.isAtEnd = err == nil
	}
	if len(c.ready) == 0 {
		return nil, nil
	}
	t.lastRead, c.ready = c.ready[0], c.ready[1:]
	return t.lastRead, nil
}
