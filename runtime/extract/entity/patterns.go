package entity

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// reading is a page's tokens with what can be told of each without a model.
type reading struct {
	*page
	lower, shapes, kinds []string
	// notes name the patterns that each token is part of, with its place in them.
	notes [][]string
}

func (p *page) read() *reading {
	n := len(p.tokens)
	r := &reading{page: p, lower: make([]string, n), shapes: make([]string, n), notes: make([][]string, n)}
	for i := range n {
		r.lower[i], r.shapes[i] = strings.ToLower(p.word(i)), shapeOf(p.word(i))
	}
	r.kinds, _ = p.kindsIn(phrases(), r.lower)
	r.notePatterns()
	r.noteNames()
	return r
}

func shapeOf(word string) string {
	first, size := utf8.DecodeRuneInString(word)
	switch {
	case len(word) > size && strings.Contains(word, "@"):
		return "@mail"
	case unicode.IsDigit(first):
		return "000000"[:min(utf8.RuneCountInString(word), 6)]
	case !unicode.IsLetter(first):
		return word
	case !unicode.IsUpper(first):
		return "aa"[:min(len(word), 2)]
	case strings.ToUpper(word) == word:
		return "AAAA"[:min(len(word), 4)]
	case strings.IndexFunc(word[size:], unicode.IsUpper) >= 0:
		return "AaA"
	}
	return "Aa"
}

// note marks the tokens from start up to end.
func (r *reading) note(name string, start, end int) {
	for i := start; i < end; i++ {
		place := "-"
		if i == start {
			place += "first"
		}
		if i == end-1 {
			place += "last"
		}
		if !slices.Contains(r.notes[i], name+place) {
			r.notes[i] = append(r.notes[i], name+place)
		}
	}
}

// pattern is matched against the letterOf each token.
type pattern struct {
	name       string
	expression *regexp.Regexp
}

var tokenPatterns = sync.OnceValue(func() (compiled []pattern) {
	for _, p := range [][2]string{
		{"phone", `(?:\+?1[-.]?)?\(?3\)?[-./]?(?:3[-.]?4|3[-.]?[AK]|[AK][-.]?[AK4])|\+\(?[1-3]\)?(?:[-.()]*[1-6]){2,6}`},
		{"zip", `[SK][.,]?5(?:-4)?`},
		{"town", `[AUD]{1,3}\.?,?[SK][.,]?5`},
		{"town,", `[AUD]{1,3},[SK]`},
		{"road", `[1-5](?:D\.?)?[AUDSK12a.]{1,4}R\.?(?:D\.?)?(?:,?(?:N\.?#?|#)[1-5A]A?)?`},
		{"clock", `[12](?::2)?T*\.?[-a][12](?::2)?T+`},
	} {
		compiled = append(compiled, pattern{p[0], regexp.MustCompile(p[1])})
	}
	return compiled
})

var kindLetters = map[string]byte{"state": 'S', "code": 'K', "street": 'R', "unit": 'N', "compass": 'D', "time": 'T', "city": 'U'}

// letterOf sums a token up for the patterns: a digit for a number's length, a letter for its kind or case, or its sign.
func (r *reading) letterOf(i int) byte {
	switch shape := r.shapes[i]; {
	case shape[0] == '0':
		return '0' + byte(len(shape))
	case kindLetters[r.kinds[i]] != 0:
		return kindLetters[r.kinds[i]]
	case shape == "–" || shape == "—":
		return '-'
	case shape[0] >= utf8.RuneSelf:
		return '?'
	default:
		return shape[0]
	}
}

func (r *reading) notePatterns() {
	letters := make([]byte, len(r.tokens))
	for i := range letters {
		letters[i] = r.letterOf(i)
	}
	r.eachLine(blockGap, func(start, end int) {
		if !slices.ContainsFunc(letters[start:end], func(b byte) bool { return b == 'S' || b == 'K' || isDigits(b) }) {
			return
		}
		for _, p := range tokenPatterns() {
			for _, found := range p.expression.FindAllIndex(letters[start:end], -1) {
				r.note(p.name, start+found[0], start+found[1])
			}
		}
	})
}

// eachLine visits the stretches of tokens between gaps of at least some size.
func (r *reading) eachLine(least gap, visit func(start, end int)) {
	start := 0
	for i := 1; i <= len(r.tokens); i++ {
		if i == len(r.tokens) || r.tokens[i].gap >= least {
			visit(start, i)
			start = i
		}
	}
}

func (r *reading) isCapital(i int) bool { return r.shapes[i][0] == 'A' }

// mostNameTokens bounds the names that are looked for again.
const mostNameTokens = 8

// noteNames finds likely names of the page's owner, and marks them wherever they stand: the parts of its title, what
// follows a copyright sign or comes before "Inc", and words that spell its domain.
func (r *reading) noteNames() {
	names := map[string][]string{}
	add := func(source string, start, end int) {
		if name := strings.Join(r.lower[start:max(start, end)], ""); len(name) > 2 && end-start <= mostNameTokens && !slices.Contains(names[name], source) {
			names[name] = append(names[name], source)
		}
	}
	for _, domain := range r.domains() {
		names[domain] = []string{"domain"}
	}
	part := 0
	for i := 0; i <= len(r.tokens) && (i == 0 || r.tokens[i-1].element.DataAtom == atom.Title); i++ {
		if i == len(r.tokens) || r.tokens[i].element.DataAtom != atom.Title || (strings.ContainsAny(r.lower[i], "|:–—»>•,") || (r.lower[i] == "-" && r.tokens[i].gap > noGap)) {
			add("title", part, i)
			part = i + 1
		}
	}
	for i, kind := range r.kinds {
		var end int
		start := i
		switch kind {
		case "copyright":
			for start = i + 1; start < min(len(r.tokens), i+12) && (!r.isCapital(start) || r.kinds[start] == "copyright"); {
				start++
			}
			for end = start; end < min(len(r.tokens), start+mostNameTokens+1) && r.continuesName(end, end == start) && r.lower[end] != "all"; {
				end++
			}
			add("copyright", start, end)
		case "company":
			if i > 0 && r.lower[i-1] == "," {
				start--
			}
			for end = start; start > max(0, i-mostNameTokens) && r.tokens[start].gap < lineGap && r.continuesName(start-1, true) && r.kinds[start-1] != "copyright"; {
				start--
			}
			add("company", start, end)
		}
	}
	r.noteEverywhere(names)
}

func (r *reading) continuesName(i int, mayStartLine bool) bool {
	return (r.isCapital(i) || r.lower[i] == "&") && (mayStartLine || r.tokens[i].gap < lineGap)
}

// domains returns the main words of the hosts that the page has most to do with.
func (r *reading) domains() (domains []string) {
	counts := map[string]int{}
	count := func(host string, times int) {
		labels := strings.Split(strings.TrimPrefix(strings.ToLower(host), "www."), ".")
		name := strings.ReplaceAll(labels[max(0, len(labels)-2)], "-", "")
		if len(name) > 2 && !strings.Contains(" facebook twitter google youtube linkedin gmail yahoo aol hotmail instagram pinterest wordpress com ", " "+name+" ") {
			counts[name] += times
		}
	}
	for host, times := range r.hosts {
		count(host, times)
	}
	for i, shape := range r.shapes {
		if _, host, _ := strings.Cut(r.lower[i], "@"); shape == "@mail" {
			count(host, 2)
		}
	}
	for name := range counts {
		domains = append(domains, name)
	}
	slices.SortFunc(domains, func(a, b string) int { return (counts[b]-counts[a])*2 + strings.Compare(a, b) })
	return domains[:min(len(domains), 2)]
}

func (r *reading) noteEverywhere(names map[string][]string) {
	starts := map[string]bool{}
	for name := range names {
		for end := 1; end <= min(len(name), 60); end++ {
			starts[name[:end]] = true
		}
	}
	for start := range r.tokens {
		for end, name := start, r.lower[start]; starts[name] && end < start+mostNameTokens; name += r.lower[end] {
			for _, source := range names[name] {
				r.note(source, start, end+1)
			}
			end++
			if end == len(r.tokens) || r.tokens[end].gap == blockGap {
				break
			}
		}
	}
}
