package entity

import (
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// This file has the features that look at the whole page: what a name is elsewhere on it, and what the lines of the same
// list are. A bare name in a list says little by itself.

// name is a run of capitalised words within a line.
type name struct {
	start, end int
	text       string
}

// placeOf tells whether a token is its first, its last, both or neither.
func (n name) placeOf(i int) feature { return feature(1 + oneIf(i == n.start) + 2*oneIf(i == n.end-1)) }

// overview is what the whole page says of each token.
type overview struct {
	*featurer
	// places has each token's kind in the list of places, and goesOn whether it is a later word of its entry.
	places []string
	goesOn []bool
	hints  [][]feature
}

func (f *featurer) wholePage(lines [][2]int) [][]feature {
	c := &overview{featurer: f, hints: make([][]feature, len(f.tokens))}
	c.places, c.goesOn = f.kindsIn(places(), f.lower)
	natures := make([]string, len(lines))
	for l, line := range lines {
		natures[l] = c.natureOf(line)
	}
	c.hintPlaces()
	c.hintNames(lines, natures)
	c.hintLines(lines, natures)
	c.hintOwner(lines)
	c.hintStretches(lines)
	return c.hints
}

func (c *overview) hint(i int, template, value feature) {
	c.hints[i] = append(c.hints[i], template.with(value))
}

func (c *overview) hasNote(i int, pattern string) bool {
	return slices.ContainsFunc(c.notes[i], func(note string) bool { return strings.HasPrefix(note, pattern+"-") })
}

// natureOf sums a line up in a word.
func (c *overview) natureOf(line [2]int) string {
	for _, pattern := range []string{"road", "town", "phone", "clock", "town,"} {
		for i := line[0]; i < line[1]; i++ {
			if c.hasNote(i, pattern) {
				return pattern
			}
		}
	}
	places, shapes := c.places[line[0]:line[1]], c.shapes[line[0]:line[1]]
	switch {
	case slices.Contains(shapes, "@mail"):
		return "mail"
	case places[0] != "" && !slices.ContainsFunc(places, func(place string) bool { return place != places[0] }):
		return "just " + places[0]
	case len(shapes) > mostNameTokens:
		return "prose"
	case slices.Contains(places, "trade"):
		return "trade"
	}
	return shapes[0][:1]
}

func (c *overview) placeAt(i int) feature {
	if i < 0 || i >= len(c.places) || c.places[i] == "" {
		return c.at(i).class
	}
	return hashOf(c.places[i])
}

func (c *overview) hintPlaces() {
	isLower := map[string]bool{}
	for i, word := range c.lower {
		isLower[word] = isLower[word] || c.shapes[i][0] == 'a'
	}
	for i, place := range c.places {
		own, before, after := c.placeAt(i).with(c.coarse(i)), c.placeAt(i-1).with(c.at(i).gap), c.placeAt(i+1).with(c.at(i+1).gap)
		c.hint(i, 70, own.with(before))
		c.hint(i, 71, own.with(after))
		c.hint(i, 72, own.with(c.at(i+1).shape).with(c.placeAt(i+2)))
		c.hint(i, 73, own.with(c.at(i-1).shape).with(c.placeAt(i-2)))
		if place != "" {
			c.hint(i, 74, own)
			c.hint(i, 75, own.with(c.at(i).gap).with(c.at(i+1).gap))
		}
		if c.isCapital(i) && isLower[c.lower[i]] {
			c.hint(i, 76, c.atoms[i].shape)
		}
	}
}

func (c *overview) namesIn(line [2]int) (names []name) {
	joins := func(i int) bool {
		return c.isCapital(i) || (i+1 < line[1] && c.isCapital(i+1) && slices.Contains([]string{"&", "of", "and", "for", "-", "'"}, c.lower[i]))
	}
	for start := line[0]; start < line[1]; start++ {
		if !c.isCapital(start) {
			continue
		}
		end := start + 1
		for end < line[1] && joins(end) {
			end++
		}
		names, start = append(names, name{start, end, strings.Join(c.lower[start:end], " ")}), end
	}
	return names
}

// hintNames tells each name's tokens its form, and the parts that it plays anywhere on the page.
func (c *overview) hintNames(lines [][2]int, natures []string) {
	var names []name
	parts, counts := map[string][]string{}, map[string]int{}
	for l, line := range lines {
		for _, n := range c.namesIn(line) {
			names = append(names, n)
			counts[n.text]++
			for part, isPlayed := range map[string]bool{
				"town":          c.hasNote(n.start, "town") || c.hasNote(n.start, "town,"),
				"above address": n.start == line[0] && natures[l] != "road" && l+1 < len(lines) && natures[l+1] == "road",
				"line":          n.start == line[0] && n.end == line[1],
				"after in":      n.start > 0 && c.lower[n.start-1] == "in",
				"after at":      n.start > 0 && slices.Contains([]string{"at", "contact", "about", "to"}, c.lower[n.start-1]),
				"subject":       n.end < line[1] && slices.Contains([]string{"is", "has", "offers", "provides", "was"}, c.lower[n.end]),
			} {
				if isPlayed && !slices.Contains(parts[n.text], part) {
					parts[n.text] = append(parts[n.text], part)
					slices.Sort(parts[n.text])
				}
			}
		}
	}
	for _, n := range names {
		for i := n.start; i < n.end; i++ {
			place := n.placeOf(i)
			c.hint(i, 80, place.with(c.placeAt(n.end-1)))
			c.hint(i, 81, place.with(c.placeAt(n.start)))
			c.hint(i, 82, c.atoms[n.end-1].word)
			c.hint(i, 83, place.with(feature(min(n.end-n.start, 6))).with(feature(bits.Len(uint(counts[n.text])))))
			c.hint(i, 84, place.with(c.at(n.start-1).word))
			c.hint(i, 85, place.with(c.at(n.end).word))
			for _, part := range parts[n.text] {
				c.hint(i, 86, hashOf(part).with(place))
			}
		}
	}
}

// pathOf is the same for the lines that stand in the same place of a list's entries.
func pathOf(element *html.Node) (path feature) {
	for n, depth := element, 0; n != nil && depth < 8; n, depth = n.Parent, depth+1 {
		path = path.with(hashOf(n.Data))
	}
	return path
}

// hintLines tells each line's tokens how far an address is, and what most lines in its place are and are followed by.
func (c *overview) hintLines(lines [][2]int, natures []string) {
	type tally struct {
		lines      int
		own, below map[string]int
	}
	tallies, ofLine := map[feature]*tally{}, make([]*tally, len(lines))
	natures = append(slices.Clip(natures), "")
	for l, line := range lines {
		path := pathOf(c.tokens[line[0]].element).with(c.at(line[0]).gap)
		if tallies[path] == nil {
			tallies[path] = &tally{own: map[string]int{}, below: map[string]int{}}
		}
		ofLine[l] = tallies[path]
		ofLine[l].lines++
		ofLine[l].own[natures[l]]++
		ofLine[l].below[natures[l+1]]++
	}
	for l, line := range lines {
		own := hashOf(natures[l])
		shared := []feature{own, own.with(hashOf(natures[l+1])), own.with(hashOf(natures[max(l-1, 0)])).with(1)}
		for _, nature := range []string{"road", "town", "phone"} {
			if below := slices.Index(natures[l+1:min(l+5, len(natures))], nature); below >= 0 {
				shared = append(shared, hashOf(nature).with(feature(2+below)).with(own))
			}
		}
		if t := ofLine[l]; t.lines >= 3 {
			for _, nature := range []string{"road", "town", "town,", "phone", "trade", "just city", "just country", "just state", "just section"} {
				for side, count := range [...]int{t.own[nature], t.below[nature]} {
					if 5*count >= t.lines {
						shared = append(shared, hashOf(nature).with(feature(10+side)).with(feature(1+oneIf(2*count > t.lines))))
					}
				}
			}
			shared = append(shared, own.with(feature(20+bits.Len(uint(t.lines))/2)))
		}
		for i := line[0]; i < line[1] && natures[l] != "prose"; i++ {
			for _, value := range shared {
				c.hint(i, 90, value.with(c.coarse(i)))
			}
		}
	}
}
