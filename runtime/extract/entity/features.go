package entity

import (
	"math/bits"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
)

// feature is a hash of something that holds at a token. What goes into one is part of the format of models.
type feature uint64

func hashOf(text string) feature {
	const offset, prime = 14695981039346656037, 1099511628211 // FNV-1a
	hash := feature(offset)
	for i := range len(text) {
		hash = (hash ^ feature(text[i])) * prime
	}
	return hash
}

func (f feature) with(other feature) feature {
	return feature(bits.RotateLeft64(uint64(f*0x9e3779b97f4a7c15), 29)) ^ other*0xc2b2ae3d27d4eb4f
}

// key is all of a feature that a model keeps.
func (f feature) key() uint32 { return uint32(f>>32) ^ uint32(f) }

// atoms are a token's own properties. A number or an address of e-mail is only ever its shape.
type atoms struct{ word, shape, class, gap feature }

// featurer gives tokens their features.
type featurer struct {
	*reading
	atoms    []atoms
	settings map[*html.Node][]feature
	capitals map[string]int
}

// features visits the keys of each token in turn. They are valid only during the call.
func (p *page) features(visit func(keys []uint32)) {
	f := &featurer{reading: p.read(), settings: map[*html.Node][]feature{}, capitals: map[string]int{}}
	for i, t := range p.tokens {
		a := atoms{word: hashOf(f.lower[i]), shape: hashOf(f.shapes[i]), gap: feature(t.gap + 1)}
		if first := f.shapes[i][0]; first == '0' || first == '@' {
			a.word = a.shape
		}
		a.class = a.shape
		if f.kinds[i] != "" {
			a.class = hashOf(f.kinds[i])
		}
		f.atoms = append(f.atoms, a)
		if f.isCapital(i) {
			f.capitals[f.lower[i]]++
		}
	}
	var lines [][2]int
	var summaries [][]feature
	f.eachLine(lineGap, func(start, end int) {
		lines, summaries = append(lines, [2]int{start, end}), append(summaries, f.summarise(start, end))
	})
	var keys []uint32
	hints := f.wholePage(lines)
	for l, line := range lines {
		around := f.aroundLine(lines, summaries, l)
		for i := line[0]; i < line[1]; i++ {
			keys = keys[:0]
			add := func(template, value feature) { keys = append(keys, template.with(value).key()) }
			f.ofToken(i, line, add)
			for _, shared := range around {
				add(0, shared.with(f.coarse(i)))
			}
			for _, hint := range hints[i] {
				keys = append(keys, hint.key())
			}
			visit(keys)
		}
	}
}

// coarse tells a capitalised word, another word, a number and a sign apart.
func (f *featurer) coarse(i int) feature {
	return feature(strings.IndexByte("Aa0", f.shapes[i][0]) + 2)
}

func (f *featurer) at(i int) atoms {
	if i < 0 || i >= len(f.atoms) {
		return atoms{gap: feature(blockGap + 1)}
	}
	return f.atoms[i]
}

func (f *featurer) ofToken(i int, line [2]int, add func(template, value feature)) {
	own, before, after := f.at(i), f.at(i-1), f.at(i+1)
	for template, value := range [...]feature{
		0, own.word, own.shape, own.class, own.gap.with(own.class), after.gap.with(own.class), own.gap.with(after.gap).with(own.shape),
		before.word, after.word, f.at(i - 2).word, f.at(i + 2).word,
		before.class.with(own.gap).with(own.class), own.class.with(after.gap).with(after.class), before.class.with(own.class).with(after.class),
		f.at(i - 2).class.with(before.class).with(own.shape), f.at(i + 2).class.with(after.class).with(own.shape),
		f.at(i + 3).class.with(f.at(i + 2).class).with(f.coarse(i)), before.word.with(own.word), own.word.with(after.word),
		before.word.with(own.shape), after.word.with(own.shape), own.word.with(own.gap), own.word.with(after.gap),
		feature(bits.Len(uint(f.capitals[f.lower[i]]))).with(own.shape), feature(min(i-line[0], 4)).with(feature(min(line[1]-i, 5))).with(f.coarse(i)),
		feature(10 * i / len(f.atoms)).with(f.coarse(i)),
	} {
		add(feature(1+template), value)
	}
	if word := f.lower[i]; own.word != own.shape && len(word) > 4 {
		add(40, hashOf(word[:3]))
		add(41, hashOf(word[len(word)-3:]))
	}
	cue := f.nearestCue(i, -1)
	add(42, cue.with(f.coarse(i)))
	add(43, f.nearestCue(i, 1).with(f.coarse(i)))
	var all feature
	for _, note := range f.notes[i] {
		hash := hashOf(note)
		name, _, _ := strings.Cut(note, "-")
		add(44, hash)
		add(45, hashOf(name).with(cue))
		add(46, hashOf(name).with(f.setting(f.tokens[i].element)[0]))
		add(47, hashOf(name).with(feature(bits.Len(uint(line[1]-line[0])))))
		add(48, hash.with(own.class))
		all += hash
	}
	add(49, all)
	for side, neighbour := range [...]int{i - 1, i + 1} {
		if neighbour >= 0 && neighbour < len(f.notes) {
			for _, note := range f.notes[neighbour] {
				add(feature(50+side), hashOf(note).with(own.class))
			}
		}
	}
	for _, value := range f.setting(f.tokens[i].element) {
		add(52, value.with(f.coarse(i)))
	}
}

// nearestCue is the kind of the nearest word on one side that announces something, such as "fax".
func (f *featurer) nearestCue(i, step int) feature {
	const reach = 12
	for distance, j := 1, i+step; distance <= reach && j >= 0 && j < len(f.kinds); distance, j = distance+1, j+step {
		if step > 0 && f.tokens[j].gap >= lineGap {
			break
		}
		switch f.kinds[j] {
		case "phone", "fax", "hours", "copyright", "vendor", "day", "company":
			return f.atoms[j].class.with(f.at(j+1).gap / feature(lineGap+1))
		}
		if f.lower[j] == "f" || f.lower[j] == "p" || f.lower[j] == "t" {
			return f.atoms[j].word
		}
	}
	return 0
}

// setting describes the markup around a token, by its element's name first.
func (f *featurer) setting(element *html.Node) []feature {
	const ancestors, mostWords = 6, 8
	if known, isKnown := f.settings[element]; isKnown {
		return known
	}
	setting := []feature{hashOf(element.Data)}
	add := func(text string) {
		if hash := hashOf(text); !slices.Contains(setting, hash) {
			setting = append(setting, hash)
		}
	}
	for n, depth := element, 0; n != nil && n.DataAtom != atom.Body && depth < ancestors; n, depth = n.Parent, depth+1 {
		if depth > 0 && n.DataAtom != atom.Div && n.DataAtom != atom.Tbody && n.DataAtom != atom.Tr {
			add("in " + n.Data)
		}
		if scheme, _, hasScheme := strings.Cut(dom.Attr(n, "href"), ":"); hasScheme {
			add("link " + scheme)
		}
		for word := range markup.Words(markup.Attrs(n, "class", "id", "itemprop")) {
			if depth < 2 && len(setting) < mostWords {
				add("named " + word)
			} else if markup.ContainsAny(word, "foot|copy|contact|addr|nav|menu|logo") {
				add("within " + word[:min(len(word), 4)])
			}
		}
	}
	f.settings[element] = setting
	return setting
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// summarise returns the kinds and patterns that a line holds, after its length.
func (f *featurer) summarise(start, end int) []feature {
	const most = 6
	summary := []feature{feature(bits.Len(uint(end - start)))}
	add := func(name string) {
		if hash := hashOf(name); name != "" && len(summary) < most && !slices.Contains(summary, hash) {
			summary = append(summary, hash)
		}
	}
	for i := start; i < end; i++ {
		for _, note := range f.notes[i] {
			name, _, _ := strings.Cut(note, "-")
			add(name)
		}
		if kind := f.kinds[i]; kind == "day" || kind == "time" || kind == "copyright" || kind == "company" || kind == "unit" || kind == "vendor" {
			add("has " + kind)
		}
	}
	return summary
}

// aroundLine returns what a line and its neighbours hold.
func (f *featurer) aroundLine(lines [][2]int, summaries [][]feature, l int) (around []feature) {
	for offset := -1; offset <= 2; offset++ {
		if l+offset < 0 || l+offset >= len(lines) {
			continue
		}
		for _, value := range summaries[l+offset][oneIf(offset != 0):] {
			around = append(around, feature(60+offset).with(value))
		}
	}
	return append(around, feature(63).with(f.atoms[lines[l][0]].word))
}
