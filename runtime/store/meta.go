package store

import (
	"encoding/json"
	"sync"
)

// SiteMeta holds small records that belong to a site and outlast its runs, each under a kind and a name. The package
// that uses a kind defines it.
type SiteMeta interface {
	// EachMeta visits the records of one kind.
	EachMeta(kind string, visit func(name string, value []byte)) error
	// Meta returns one record, or nil.
	Meta(kind, name string) ([]byte, error)
	PutMeta(kind, name string, value []byte) error
}

// ReadJSON reads a record of SiteMeta, and leaves into as it is if there is none.
func ReadJSON[T any](meta SiteMeta, kind, name string, into *T) error {
	record, err := meta.Meta(kind, name)
	if len(record) == 0 || err != nil {
		return err
	}
	return json.Unmarshal(record, into)
}

// PutJSON writes a record of SiteMeta.
func PutJSON[T any](meta SiteMeta, kind, name string, value T) error {
	record, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return meta.PutMeta(kind, name, record)
}

// RunMeta is a small named value that is committed with a run and lasts as long. Unlike the journal, all those of a
// kind can be listed, and a cluster's workers hear of each other's.
type RunMeta struct {
	Kind, Name, Value string
	// IsWeak gives way to what another process has recorded under the name.
	IsWeak bool
}

// ReadMeta returns a run's RunMeta of one kind, by name.
func ReadMeta(run View, kind string) (map[string]string, error) {
	values := map[string]string{}
	return values, run.EachMeta(kind, func(name, value string) { values[name] = value })
}

// ReadMetaJSON reads the one RunMeta of a kind, and leaves into as it is if that is absent or empty.
func ReadMetaJSON[T any](run View, kind string, into *T) error {
	values, err := ReadMeta(run, kind)
	if values[""] == "" || err != nil {
		return err
	}
	return json.Unmarshal([]byte(values[""]), into)
}

// MetaOf is the reverse of ReadMeta.
func MetaOf(kind string, values map[string]string) (all []RunMeta) {
	for name, value := range values {
		all = append(all, RunMeta{Kind: kind, Name: name, Value: value})
	}
	return all
}

// MetaQueue holds RunMeta that is true whatever becomes of the task that learnt it, until the next commit takes it. It
// is safe for concurrent use.
type MetaQueue struct {
	mu      sync.Mutex
	waiting []RunMeta
	// added holds the kinds and names that AddOnce has had.
	added sync.Map
}

// Add queues records.
func (q *MetaQueue) Add(meta ...RunMeta) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting = append(q.waiting, meta...)
}

// AddOnce takes only this process's first record of a kind and name.
func (q *MetaQueue) AddOnce(kind, name string, value func() string) {
	if _, isAdded := q.added.LoadOrStore([2]string{kind, name}, nil); !isAdded {
		q.Add(RunMeta{Kind: kind, Name: name, Value: value()})
	}
}

// Take empties the queue.
func (q *MetaQueue) Take() []RunMeta {
	q.mu.Lock()
	defer q.mu.Unlock()
	taken := q.waiting
	q.waiting = nil
	return taken
}
