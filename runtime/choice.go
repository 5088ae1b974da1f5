package runtime

import (
	"maps"
	"slices"
	"strings"

	"scrape/cache"
	"scrape/cache/codec"
	"scrape/runtime/fetch"
)

// choice is a request that was made for its effect, such as /set/USD, and that later ones on its domain depend on.
type choice struct {
	*step
	// id is the chain's once this choice had joined it.
	id cache.Key
}

// chain is the choices made on one domain. It is a value: a change leaves copies as they were.
type chain struct {
	// sum stands for all that made has held, of which it keeps those that may have to be sent again.
	sum  cache.Key
	made []choice
	// isCut says that made has lost some that still count.
	isCut bool
	// echoes are pages that set a cookie to a word of their own request. Only the latest for a cookie counts.
	echoes []*step
}

// mostResent bounds the choices that a run has sent and would send again, as it must after a login.
const mostResent = 8

// id is the zero key for no choice.
func (c chain) id() cache.Key {
	id := c.sum
	for _, echo := range c.echoes {
		id = fetch.Derive(id, strings.Join(echo.cookies.Echoed, ";"))
	}
	return id
}

// latest identifies the last choice made and the echoes, whatever came before.
func (c chain) latest() string {
	if c.sum = (cache.Key{}); len(c.made) > 0 {
		c.sum = c.made[len(c.made)-1].mark
	}
	id := c.id()
	return string(id[:])
}

func (c chain) withoutEchoesOf(s *step) []*step {
	return slices.DeleteFunc(slices.Clone(c.echoes), func(echo *step) bool {
		return slices.ContainsFunc(echo.echoedNames(), func(name string) bool { return slices.Contains(s.cookies.Set, name) })
	})
}

func (c chain) with(s *step) chain {
	c.sum, c.echoes = fetch.Derive(c.sum, string(s.mark[:])), c.withoutEchoesOf(s)
	if s.source != fromCache { // then all before it have been sent too
		c.isCut = c.isCut || len(c.made) >= mostResent
		c.made = slices.DeleteFunc(slices.Clone(c.made[max(0, len(c.made)+1-mostResent):]), func(earlier choice) bool {
			return !s.isGet() && earlier.endpoint() == s.endpoint()
		})
	}
	c.made = append(c.made, choice{s, c.id()})
	return c
}

func (c chain) withEcho(s *step) chain {
	if !slices.ContainsFunc(c.echoes, func(echo *step) bool { return slices.Equal(echo.cookies.Echoed, s.cookies.Echoed) }) {
		c.echoes = append(c.withoutEchoesOf(s), s)
	}
	return c
}

// since returns what is left to send where the chain of an id is in force, and whether this one continues that.
func (c chain) since(id cache.Key) (steps []*step, continues bool) {
	last := slices.IndexFunc(c.made, func(made choice) bool { return made.id == id })
	for _, made := range c.made[last+1:] {
		steps = append(steps, made.step)
	}
	return append(steps, c.echoes...), last >= 0
}

// choices holds the chain of each fetch.CookieDomain. Visits inherit those of the task that queued them.
type choices map[string]chain

func (all choices) encode() (out codec.Encoder) {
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

func decodeKey(in *codec.Decoder) (key cache.Key) {
	copy(key[:], in.Borrow())
	return key
}

func decodeChoices(record []byte) choices {
	all := choices{}
	for in := codec.NewDecoder(record); in.More(); {
		domain, c := in.Text(), chain{sum: decodeKey(in), isCut: in.Bool()}
		for range in.Count() {
			c.made = append(c.made, choice{id: decodeKey(in), step: decodeStep(in)})
		}
		for range in.Count() {
			c.echoes = append(c.echoes, decodeStep(in))
		}
		c.made = slices.Clip(c.made)
		all[domain] = c
	}
	return all
}

// id is the same for choices with the same effect, whatever tokens their forms had.
func (all choices) id() (id cache.Key) {
	for _, domain := range slices.Sorted(maps.Keys(all)) {
		own := all[domain].id()
		id = fetch.Derive(id, domain+string(own[:]))
	}
	return id
}

func choicesKey(id cache.Key) []byte { return append([]byte{choicesRecord}, id[:]...) }

// choicesOf returns what a job has inherited. The caller must not change it.
func (e *engine) choicesOf(j *job) (choices, error) {
	if j == nil || j.choices == (cache.Key{}) {
		return nil, nil
	}
	if known, isKnown := e.inherited.Load(j.choices); isKnown {
		return known.(choices), nil
	}
	record, err := e.run.Journal(choicesKey(j.choices))
	if err != nil {
		return nil, err
	}
	all := decodeChoices(record)
	e.inherited.Store(j.choices, all)
	return all, nil
}
