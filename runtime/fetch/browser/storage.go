package browser

import (
	"cmp"
	"encoding/json"
	"net/http"
	"sync"

	"scrape/runtime/web/weburl"
)

// storageMirror is what a context holds of the Host's storage. Changes go each way key by key, so that tabs which run
// side by side do not undo each other's.
type storageMirror struct {
	// flushing keeps the changes in order on their way to the Host.
	flushing sync.Mutex

	mu   sync.Mutex
	held map[string]Storage
	// unsaved are the pages' changes that the Host has not had yet.
	unsaved []storageReport
}

// storageReport is what js/storage.js sends.
type storageReport struct {
	Origin  string
	Changes StorageChanges
}

// of is called under the lock.
func (m *storageMirror) of(origin string) Storage {
	if m.held == nil {
		m.held = map[string]Storage{}
	}
	if m.held[origin] == nil {
		m.held[origin] = Storage{}
	}
	return m.held[origin]
}

func (m *storageMirror) receive(payload string) {
	var report storageReport
	if json.Unmarshal([]byte(payload), &report) != nil {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.of(report.Origin).Apply(report.Changes)
	m.unsaved = append(m.unsaved, report)
}

// flush gives the Host the changes so far.
func (m *storageMirror) flush(host Host) (err error) {
	m.flushing.Lock()
	defer m.flushing.Unlock()
	m.mu.Lock()
	unsaved := m.unsaved
	m.unsaved = nil
	m.mu.Unlock()
	for _, report := range unsaved {
		err = cmp.Or(err, host.ChangeStorage(report.Origin, report.Changes))
	}
	return err
}

// catchUp returns the changes that bring an origin up to date, and counts them as made.
func (m *storageMirror) catchUp(host Host, origin string) (StorageChanges, error) {
	if err := m.flush(host); err != nil {
		return nil, err
	}
	wanted, err := host.Storage(origin)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	changes := m.of(origin).ChangesTo(wanted)
	m.of(origin).Apply(changes)
	return changes, nil
}

// seederFor returns nil, unless a navigation is the tab's first to an origin whose storage is behind. Only a document
// of that origin can write there, so the answer is then one that does so, and loads the URL again.
func (t *Tab) seederFor(url string) (*Response, error) {
	parsed, err := weburl.ParseHTTP(nil, url)
	if err != nil {
		return nil, nil //nolint:nilerr // the Host refuses it
	}
	if _, isSeeded := t.seeded.LoadOrStore(parsed.Origin(), nil); isSeeded {
		return nil, nil
	}
	changes, err := t.context.storage.catchUp(t.Host, parsed.Origin())
	if len(changes) == 0 {
		return nil, err
	}
	encoded, err := json.Marshal(changes) // this escapes "<"
	return &Response{
		Status: http.StatusOK, Header: http.Header{"Content-Type": {"text/html; charset=utf-8"}, "Cache-Control": {"no-store"}},
		Body: []byte(`<script>window[Symbol.for("scrape")].seed(` + string(encoded) + `)</script>`),
	}, err
}
