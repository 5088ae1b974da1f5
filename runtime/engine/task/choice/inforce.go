package choice

import (
	"encoding/json"
	"slices"

	"scrape/cache"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
	"scrape/runtime/web/weburl"
)

// inForceMeta is the kind of SiteMeta, followed by a jar's name, that holds an inForce for each domain.
const inForceMeta = "choices"

// inForce is what a run's choices have done to a domain's cookies, and to its session on the server.
type inForce struct {
	// Run is the Domains.Run that saved this, and ID that of the chain in force.
	Run int64     `json:"run"`
	ID  cache.Key `json:"id"`
	// Set names the cookies that the choices have set, with "*" where the server alone has noted one. Echoed are those
	// that hold a choice and nothing else.
	Set    []string `json:"set"`
	Echoed []string `json:"echoed"`
	// Subjects holds each choice's step.subject.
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

func (d *Domains) metaKind() string { return inForceMeta + weburl.Escape(d.Fetcher.JarName()) }

// read, save and record are called under the state's lock.
func (d *Domains) read(state *domainState, domain string) error {
	if state.isRead {
		return nil
	}
	state.inForce = inForce{}
	err := store.ReadJSON(d.Meta, d.metaKind(), domain, &state.inForce)
	state.isRead = err == nil
	return err
}

func (d *Domains) save(state *domainState, domain string) error {
	state.Run = d.Run
	return store.PutJSON(d.Meta, d.metaKind(), domain, state.inForce)
}

// record saves that a chain is in force, and what its new steps have done. The cookies of a request that is not to be
// repeated are left alone.
func (d *Domains) record(state *domainState, domain string, id cache.Key, steps ...*step) error {
	state.ID = id
	for _, s := range steps {
		if !s.request.Repeats() {
			continue
		}
		state.Set = union(state.Set, s.cookies.Set...)
		state.Echoed, state.Subjects = union(state.Echoed, s.echoedNames()...), union(state.Subjects, s.subject())
		if len(s.cookies.Echoed) == 0 && s.cookies.WereSent {
			state.Set = union(state.Set, "*")
		}
	}
	return d.save(state, domain)
}

// keepCookies takes those that a request has set which is not to be repeated.
func (d *Domains) keepCookies(domain string, names []string) error {
	state := d.lock(domain)
	defer state.mu.Unlock()
	if err := d.read(state, domain); err != nil || len(union(state.Kept, names...)) == len(state.Kept) {
		return err
	}
	state.Kept = union(state.Kept, names...)
	return d.save(state, domain)
}

// undo forgets the cookies through which the choices work.
func (f *inForce) undo(fetcher *fetch.Fetcher, domain string) error {
	names := f.Set
	*f = inForce{Run: f.Run, IsOpen: f.IsOpen, Kept: f.Kept, Entrances: f.Entrances}
	return fetcher.ForgetCookies(domain, names, f.Kept)
}

// changeAll saves the stored records for which change returns true.
func (d *Domains) changeAll(change func(domain string, f *inForce) (bool, error)) error {
	all := map[string]*inForce{}
	err := d.Meta.EachMeta(d.metaKind(), func(domain string, record []byte) {
		if f := (&inForce{}); json.Unmarshal(record, f) == nil {
			all[domain] = f
		}
	})
	if err != nil {
		return err
	}
	for domain, f := range all {
		isChanged, err := change(domain, f)
		switch {
		case !isChanged || err != nil:
		case f.ID == (cache.Key{}) && f.Set == nil && f.Kept == nil && f.Entrances == nil:
			err = d.Meta.PutMeta(d.metaKind(), domain, nil)
		default:
			err = store.PutJSON(d.Meta, d.metaKind(), domain, f)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// UndoOtherRuns takes back the choices of earlier runs, so that one which makes none does not get their pages.
func (d *Domains) UndoOtherRuns() error {
	return d.changeAll(func(domain string, f *inForce) (bool, error) {
		if f.IsOpen && f.Run != d.Run {
			f.Set, f.IsOpen = []string{"*"}, false
		}
		if f.Run == d.Run || (f.Set == nil && f.ID == cache.Key{}) {
			return false, nil
		}
		return true, f.undo(d.Fetcher, domain)
	})
}

// Close is for a run that has got to its end, and so has noted all its choices.
func (d *Domains) Close() error {
	return d.changeAll(func(_ string, f *inForce) (bool, error) {
		wasOpen := f.IsOpen && f.Run == d.Run
		f.IsOpen = false
		return wasOpen, nil
	})
}
