package choice

import (
	"slices"
	"strings"

	"scrape/cache"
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
	// sum is a hash of all the choices so far. made lists only those that may have to be sent again.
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
	c.sum = cache.Key{}
	if len(c.made) > 0 {
		c.sum = c.made[len(c.made)-1].mark
	}
	id := c.id()
	return string(id[:])
}

// cookies names those through which the choices work, apart from logins.
func (c chain) cookies() (names []string) {
	steps, _ := c.since(unknownChoices)
	for _, s := range steps {
		if !s.logsIn() {
			names = append(names, s.cookies.Set...)
		}
	}
	return names
}

func (c chain) withoutEchoesOf(s *step) []*step {
	return slices.DeleteFunc(slices.Clone(c.echoes), func(echo *step) bool {
		return slices.ContainsFunc(echo.echoedNames(), func(name string) bool { return slices.Contains(s.cookies.Set, name) })
	})
}

func (c chain) with(s *step) chain {
	c.sum, c.echoes = fetch.Derive(c.sum, string(s.mark[:])), c.withoutEchoesOf(s)
	if s.origin != fromCache { // then all before it have been sent too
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
