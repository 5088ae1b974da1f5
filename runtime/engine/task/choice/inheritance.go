package choice

import (
	"maps"
	"slices"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/fetch"
	"scrape/runtime/store"
)

// Inheritance is the choices that a queued page has from the task that queued it. The zero value is none.
type Inheritance struct {
	id     cache.Key
	chains chains
}

// chains holds the chain of each fetch.CookieDomain.
type chains map[string]chain

func journalKey(id cache.Key) []byte { return append([]byte{store.ChoicesRecord}, id[:]...) }

// Inherited reads the choices with an id, which History.PassOn has put into the run's journal.
func (d *Domains) Inherited(records store.Records, id cache.Key) (Inheritance, error) {
	if id == (cache.Key{}) {
		return Inheritance{}, nil
	}
	if known, isKnown := d.inherited.Load(id); isKnown {
		return Inheritance{id, known.(chains)}, nil
	}
	record, err := records.Journal(journalKey(id))
	if err != nil {
		return Inheritance{}, err
	}
	all := decodeChains(record)
	d.inherited.Store(id, all)
	return Inheritance{id, all}, nil
}

// Prelude returns what must have happened before a queued page is fetched. A start page may itself be a choice.
func (i Inheritance) Prelude(request *fetch.Request, isStart bool) Prelude {
	domain := fetch.CookieDomain(request.URL.Host)
	return Prelude{domain: domain, choices: i.chains[domain], step: newStep(request), mayChoose: isStart}
}

// PassOn returns the task's present choices, for a visit to a host. If they are new, it adds their record to c.
func (h *History) PassOn(host string, c *store.Commit) frontier.Choices {
	if len(h.own)+len(h.inherited.chains) == 0 {
		return frontier.Choices{}
	}
	if h.passedOn == nil {
		all := chains{}
		maps.Copy(all, h.inherited.chains)
		for domain, d := range h.own {
			if d.choices.id() != (cache.Key{}) {
				all[domain] = d.choices
			}
		}
		h.passedOn = new(all.id())
		if *h.passedOn != h.inherited.id {
			c.Journal = append(c.Journal, store.Record{Key: journalKey(*h.passedOn), Value: all.encode()})
		}
	}
	if *h.passedOn == (cache.Key{}) {
		return frontier.Choices{}
	}
	onHost := h.on(fetch.CookieDomain(host)).choices
	return frontier.Choices{ID: *h.passedOn, After: onHost.id(), Latest: onHost.latest()}
}

// HasMoreToPassOn reports whether the task may have made a choice since PassOn was last called.
func (h *History) HasMoreToPassOn() bool { return h.passedOn == nil && len(h.own) > 0 }

// id is the same for choices with the same effect, whatever tokens their forms had.
func (all chains) id() (id cache.Key) {
	for _, domain := range slices.Sorted(maps.Keys(all)) {
		own := all[domain].id()
		id = fetch.Derive(id, domain+string(own[:]))
	}
	return id
}

func (all chains) encode() (out codec.Encoder) {
	for _, domain := range slices.Sorted(maps.Keys(all)) {
		c := all[domain]
		out.Text(domain)
		out.Bytes(c.sum[:])
		out.Bool(c.isCut)
		out.Int(int64(len(c.made)))
		for _, made := range c.made {
			out.Bytes(made.id[:])
			made.encode(&out)
		}
		out.Int(int64(len(c.echoes)))
		for _, echo := range c.echoes {
			echo.encode(&out)
		}
	}
	return out
}

func decodeChains(record []byte) chains {
	all := chains{}
	for in := codec.NewDecoder(record); in.More(); {
		domain, c := in.Text(), chain{sum: cache.DecodeKey(in), isCut: in.Bool()}
		for range in.Count() {
			c.made = append(c.made, choice{id: cache.DecodeKey(in), step: decodeStep(in)})
		}
		for range in.Count() {
			c.echoes = append(c.echoes, decodeStep(in))
		}
		c.made = slices.Clip(c.made)
		all[domain] = c
	}
	return all
}
