package entity

import (
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// hintOwner tells each name's words how much they have to do with the page's owner, whose name is seldom written the
// same way twice.
func (c *overview) hintOwner(lines [][2]int) {
	domains := c.domains()
	ties, bond := c.ties(domains), c.bonds()
	tieAt := func(i int) feature {
		if i < 0 {
			return 0
		}
		return feature(ties[c.lower[i]] + 1).with(c.coarse(i))
	}
	for _, line := range lines {
		for _, n := range c.namesIn(line) {
			var initials strings.Builder
			tied, all := 0, 0
			for i := n.start; i < n.end; i++ {
				tied, all = tied+oneIf(ties[c.lower[i]] != 0), all|ties[c.lower[i]]
				initials.WriteString(c.lower[i][:oneIf(c.isCapital(i))])
			}
			isAbbreviated := initials.Len() > 2 && (ties[initials.String()] != 0 ||
				slices.ContainsFunc(domains, func(domain string) bool { return strings.HasPrefix(domain, initials.String()) }))
			for i := n.start; i < n.end; i++ {
				place := n.placeOf(i)
				c.hint(i, 110, tieAt(i))
				c.hint(i, 111, tieAt(i).with(tieAt(i-1)).with(feature(oneIf(c.tokens[i].gap >= lineGap))))
				c.hint(i, 112, place.with(feature(1+all)).with(feature(3*tied/(n.end-n.start))))
				c.hint(i, 113, bond(i).with(feature(oneIf(all != 0))).with(place))
				c.hint(i, 114, bond(i+1).with(feature(oneIf(all != 0))).with(place))
				if isAbbreviated {
					c.hint(i, 115, place)
				}
			}
		}
	}
}

// ties gives each capitalised word a bit for each of these that it is in: a domain, the title, a copyright, a company's name.
func (c *overview) ties(domains []string) map[string]int {
	ties := map[string]int{}
	for i, word := range c.lower {
		if !c.isCapital(i) {
			continue
		}
		isInDomain := len(word) > 2 && slices.ContainsFunc(domains, func(domain string) bool { return strings.Contains(domain, word) })
		for bit, isTied := range [...]bool{isInDomain, c.tokens[i].element.DataAtom == atom.Title, c.hasNote(i, "copyright"), c.hasNote(i, "company")} {
			ties[word] |= oneIf(isTied) << bit
		}
	}
	return ties
}

// bonds returns a function that says how often a word follows the one before it, and whether each is mostly found so.
func (c *overview) bonds() func(i int) feature {
	follows := func(i int) bool { return i > 0 && i < len(c.tokens) && c.tokens[i].gap < lineGap }
	pairs := map[[2]string]int{}
	for i := range c.lower {
		if follows(i) {
			pairs[[2]string(c.lower[i-1:])]++
		}
	}
	return func(i int) feature {
		if !follows(i) {
			return 0
		}
		count := pairs[[2]string(c.lower[i-1:])]
		return feature(1 + min(bits.Len(uint(count)), 3) + 4*oneIf(2*count > c.capitals[c.lower[i-1]]) + 8*oneIf(2*count > c.capitals[c.lower[i]]))
	}
}
