// Package memo remembers what has been compiled from text, such as selectors and regular expressions.
package memo

import (
	"strings"
	"sync"
	"sync/atomic"
)

// capacity is where a Cache is emptied: scripts that build their patterns from data would fill it for ever.
const capacity = 4096

// Cache is safe for concurrent use. Its zero value is empty.
type Cache[T any] struct {
	values sync.Map
	added  atomic.Int64
}

// Get returns the value for text, which it compiles if need be. Errors are not remembered.
func (c *Cache[T]) Get(text string, compile func(string) (T, error)) (T, error) {
	if known, found := c.values.Load(text); found {
		return known.(T), nil
	}
	text = strings.Clone(text) // it may be a slice of a whole page
	value, err := compile(text)
	if err == nil {
		if c.added.Add(1)%capacity == 0 {
			c.values.Clear()
		}
		c.values.Store(text, value)
	}
	return value, err
}
