package article

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/date"
	"scrape/runtime/extract/markup"
	"scrape/runtime/extract/structured"
	"scrape/runtime/extract/value"
	"scrape/runtime/web/dom"
)

// facts are what a page says about itself.
type facts struct {
	// stated holds the first value of each meta tag, by its lower-case name, and these: "<title>", "<time>" and
	// "<byline>" for the first such elements.
	stated map[string]string
	schema *value.Object
	lang   string
	path   string
}

// longestFact bounds a title, a name or a date.
const longestFact = 400

func gatherFacts(doc *dom.Document) facts {
	f := facts{stated: map[string]string{}}
	state := func(name, text string) {
		if f.stated[name] == "" && len(text) <= longestFact {
			f.stated[name] = dom.Fold(text)
		}
	}
	for n := range dom.Elements(doc.Root().Raw()) {
		switch {
		case n.DataAtom == atom.Html:
			state("<html>", cmp.Or(dom.Attr(n, "lang"), dom.Attr(n, "xml:lang")))
		case n.DataAtom == atom.Title && n.Namespace == "":
			state("<title>", dom.RawText(n))
		case n.DataAtom == atom.Meta:
			for name := range strings.FieldsSeq(strings.ToLower(markup.Attrs(n, "property", "name", "itemprop", "http-equiv"))) {
				state(name, dom.Attr(n, "content"))
			}
		case strings.Contains(dom.Attr(n, "itemprop"), "datePublished"):
			text, _ := markup.Glimpse(n, 8)
			state("datepublished", cmp.Or(dom.Attr(n, "datetime"), dom.Attr(n, "content"), text))
		}
	}
	f.schema, _ = value.First(structured.JSONLD(doc.Root(), "Article")).(*value.Object)
	f.lang = strings.ReplaceAll(cmp.Or(f.first("<html>", "content-language", "og:locale"), f.schema.Text("inLanguage")), "_", "-")
	if doc.URL() != nil {
		f.path = doc.URL().Path
	}
	return f
}

func (f facts) first(names ...string) string {
	for _, name := range names {
		if f.stated[name] != "" {
			return f.stated[name]
		}
	}
	return ""
}

// title prefers the heading that repeats most of a stated title, since that leaves out the site's name. It also
// returns the heading's block, or -1.
func (f facts) title(o *outline) (title string, at int) {
	stated := []string{dom.Fold(f.schema.Text("headline")), f.first("og:title", "twitter:title"), f.stated["<title>"]}
	stated = slices.DeleteFunc(stated, func(text string) bool { return text == "" || len(text) > longestFact })
	var words []markup.Set
	for _, text := range stated {
		words = append(words, markup.NewSet(strings.Join(slices.Collect(markup.Words(text)), " ")))
	}
	at = -1
	most, firstH1 := 0.45, -1
	for i := range o.blocks {
		b := &o.blocks[i]
		if b.length > longestFact || (!b.isHeading() && (b.length < 15 || b.isLink())) {
			continue
		}
		text := b.text()
		if text == f.stated["og:site_name"] {
			continue
		}
		likeness := likeness(text, words)
		if b.owner.DataAtom == atom.H1 {
			likeness *= 1.3
			if firstH1 < 0 && !b.isLink() {
				firstH1 = i
			}
		} else if !b.isHeading() {
			likeness *= 0.6
		}
		if likeness > most {
			title, at, most = text, i, likeness
		}
	}
	switch {
	case at >= 0:
		return title, at
	case len(stated) > 0:
		return withoutSiteName(stated[0]), firstH1
	case firstH1 >= 0:
		return o.blocks[firstH1].text(), firstH1
	}
	return "", -1
}

// likeness is the best share of words that a text has in common with one of the sets.
func likeness(text string, sets []markup.Set) (best float64) {
	own := slices.Compact(slices.Sorted(markup.Words(text)))
	for _, set := range sets {
		shared := 0
		for _, word := range own {
			if set[word] {
				shared++
			}
		}
		best = max(best, 2*float64(shared)/float64(len(own)+len(set)+1))
	}
	return best
}

func withoutSiteName(title string) string {
	for _, separator := range []string{" | ", " — ", " – ", " :: ", " - "} {
		if at := strings.LastIndex(title, separator); at > len(title)/2 {
			return title[:at]
		}
	}
	return title
}

var byPrefix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^(?:(?:written|posted|story|publicado|écrit) )?(?:by|von|par|por|di|door|av|author|autor|auteur|автор):? +`)
})

func (f facts) author(o *outline, container *region, title int) string {
	var names []string
	for _, author := range value.Several(f.schema.Get("author")) {
		name, _ := author.(string)
		if person, isDescribed := author.(*value.Object); isDescribed {
			name = person.Text("name")
		}
		name = personName(name)
		if name != "" && len(names) < 50 && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if len(names) > 0 {
		return strings.Join(names, ", ")
	}
	for _, tag := range []string{"author", "article:author", "parsely-author", "sailthru.author", "dc.creator", "dcterms.creator", "byl", "citation_author"} {
		if name := personName(f.stated[tag]); name != "" {
			return name
		}
	}
	for _, r := range o.near(container) {
		if r.mark == furniture && r.length <= 80 && markup.ContainsAny(strings.ToLower(markup.Attrs(r.Node, "class", "itemprop")), "author|byline") {
			if name := personName(o.blocks[r.from].text()); name != "" {
				return name
			}
		}
	}
	for i := title + 1; title >= 0 && i < min(title+4, len(o.blocks)); i++ {
		if b := &o.blocks[i]; b.length <= 80 && !b.isProse() && strings.HasPrefix(b.text(), "By ") {
			return personName(b.text())
		}
	}
	return ""
}

func personName(text string) string {
	if len(text) > longestFact || strings.Contains(text, "://") || strings.HasPrefix(text, "@") {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimSpace(byPrefix().ReplaceAllString(dom.Fold(text)+" ", "")), " | ")
	name, _, _ = strings.Cut(name, " · ")
	return name
}

// near returns the regions with text that stand in a container or shortly before it, apart from comments and teasers.
func (o *outline) near(container *region) (found []*region) {
	const before = 25
	inRival := map[*region]bool{}
	for _, r := range slices.Backward(o.regions) {
		inRival[r] = (inRival[r.parent] || r.mark == rival) && (r.from > container.from || r.to < container.to)
	}
	for _, r := range o.regions {
		if r.from < r.to && r.from >= container.from-before && r.to <= container.to && !inRival[r] {
			found = append(found, r)
		}
	}
	return found
}

var dayInPath = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`/((?:19|20)\d\d[/-]\d\d?[/-]\d\d?)[/-]`) })

// date is when the article was published, in ISO 8601. Relative dates are passed over: a page may be an old copy.
func (f facts) date(o *outline, container *region, title int) string {
	texts := []string{f.schema.Text("datePublished")}
	for _, tag := range []string{"article:published_time", "datepublished", "og:published_time", "pubdate", "publishdate", "publish-date", "parsely-pub-date",
		"sailthru.date", "dc.date.issued", "dcterms.issued", "dcterms.created", "dc.date", "date", "citation_publication_date"} {
		texts = append(texts, f.stated[tag])
	}
	var updates []string
	note := func(text, label string) {
		label = strings.ToLower(label)
		if markup.ContainsAny(label, "updated|modified") && !strings.Contains(label, "published") {
			updates = append(updates, text)
		} else {
			texts = append(texts, text)
		}
	}
	for i := max(title, container.from-10, 0); i < min(container.from+5, container.to); i++ {
		b := &o.blocks[i]
		for _, n := range b.texts {
			note(markup.Attrs(n.Parent, "datetime"), markup.Attrs(n.Parent, "class", "itemprop"))
		}
		if b.length <= 80 && i != title {
			note(b.text(), b.text())
		}
	}
	if found := dayInPath().FindStringSubmatch(f.path); found != nil {
		texts = append(texts, found[1])
	}
	for _, text := range append(texts, updates...) {
		if markup.ContainsAny(text, "19|20") {
			if when := date.Parse(text, date.Options{Lang: f.lang}); len(when) >= len(time.DateOnly) && strings.Contains(text, when[:4]) {
				return when
			}
		}
	}
	return ""
}
