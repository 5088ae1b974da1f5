package runtime

import (
	"cmp"
	"encoding/json"
	"slices"

	"scrape/cache"
	"scrape/runtime/fetch"
	"scrape/runtime/web/weburl"
)

// choiceNotes holds an inForce for each jar and domain.
const choiceNotes = "choices"

// inForce is what a run's choices have done to a domain's cookies, and to its session on the server.
type inForce struct {
	// Run is when the run began.
	Run int64     `json:"run"`
	ID  cache.Key `json:"id"`
	// Set names the cookies that they have set, with "*" where the server alone has noted one. Echoed are those
	// that hold a choice and nothing else.
	Set    []string `json:"set"`
	Echoed []string `json:"echoed"`
	// Subjects are those of the choices.
	Subjects []string `json:"subjects"`
	// IsOpen says that the run may have made a choice that it has not noted, as when it is killed.
	IsOpen bool `json:"open"`
	// Kept names the cookies of requests that are not to be repeated. They are never undone.
	Kept []string `json:"kept"`
	// Entrances are by the cookie's name, and outlast the choices.
	Entrances map[string]entrance `json:"entrances,omitempty"`
}

func union(names []string, more ...string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(names, more))))
}

func (e *engine) choiceKind() string { return choiceNotes + weburl.Escape(e.fetcher.JarName()) }

func (e *engine) runNumber() int64 { return e.run.Info().Started.UnixMicro() }

// read and save are called under the lock.
func (e *engine) read(d *domainState, domain string) error {
	if d.isRead {
		return nil
	}
	d.inForce = inForce{}
	err := readNote(e.Site, e.choiceKind(), domain, &d.inForce)
	d.isRead = err == nil
	return err
}

func (e *engine) save(d *domainState, domain string) error {
	d.Run = e.runNumber()
	return putNote(e.Site, e.choiceKind(), domain, d.inForce)
}

// record is called under the lock. The cookies of a request that is not to be repeated are left alone.
func (e *engine) record(d *domainState, domain string, id cache.Key, steps ...*step) error {
	d.ID = id
	for _, s := range steps {
		if !s.request.Repeats() {
			continue
		}
		d.Set, d.Echoed, d.Subjects = union(d.Set, s.cookies.Set...), union(d.Echoed, s.echoedNames()...), union(d.Subjects, s.subject())
		if len(s.cookies.Echoed) == 0 && s.cookies.WereSent {
			d.Set = union(d.Set, "*")
		}
	}
	return e.save(d, domain)
}

// keepCookies takes those that a request has set which is not to be repeated.
func (e *engine) keepCookies(domain string, names []string) error {
	d := e.domainState(domain)
	d.mu.Lock()
	defer d.mu.Unlock()
	if err := e.read(d, domain); err != nil || len(union(d.Kept, names...)) == len(d.Kept) {
		return err
	}
	d.Kept = union(d.Kept, names...)
	return e.save(d, domain)
}

// undo forgets the cookies through which the choices work.
func (f *inForce) undo(fetcher *fetch.Fetcher, domain string) error {
	names := f.Set
	*f = inForce{Run: f.Run, IsOpen: f.IsOpen, Kept: f.Kept, Entrances: f.Entrances}
	return fetcher.ForgetCookies(domain, names, f.Kept)
}

// changeAllInForce saves the records for which change returns true.
func (e *engine) changeAllInForce(change func(domain string, f *inForce) (bool, error)) error {
	all := map[string]*inForce{}
	err := e.Site.store.EachMeta(e.choiceKind(), func(domain string, record []byte) {
		if f := (&inForce{}); json.Unmarshal(record, f) == nil {
			all[domain] = f
		}
	})
	for domain, f := range all {
		isChanged, changeErr := change(domain, f)
		switch err = cmp.Or(err, changeErr); {
		case !isChanged || err != nil:
		case f.ID == (cache.Key{}) && f.Set == nil && f.Kept == nil && f.Entrances == nil:
			err = e.Site.store.PutMeta(e.choiceKind(), domain, nil)
		default:
			err = putNote(e.Site, e.choiceKind(), domain, f)
		}
	}
	return err
}

// undoOtherRunsChoices keeps a run that makes no choice from getting the pages of the last one's.
func (e *engine) undoOtherRunsChoices() error {
	if e.Offline || e.isWorker || e.isAccepting {
		return nil
	}
	return e.changeAllInForce(func(domain string, f *inForce) (bool, error) {
		if f.IsOpen && f.Run != e.runNumber() {
			f.Set, f.IsOpen = []string{"*"}, false
		}
		if f.Run == e.runNumber() || (f.Set == nil && f.ID == cache.Key{}) {
			return false, nil
		}
		return true, f.undo(e.fetcher, domain)
	})
}

// closeChoices is for a run that has got to its end, and so has noted all of them.
func (e *engine) closeChoices() error {
	return e.changeAllInForce(func(_ string, f *inForce) (bool, error) {
		wasOpen := f.IsOpen && f.Run == e.runNumber()
		f.IsOpen = false
		return wasOpen, nil
	})
}
