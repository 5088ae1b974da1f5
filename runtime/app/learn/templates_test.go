package learn

import (
	"fmt"
	"html"
	"math/rand/v2"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

func pick(r *rand.Rand, choices string) string {
	all := strings.Split(choices, "¦")
	return all[r.IntN(len(all))]
}

// words returns from least to most made-up ones.
func words(r *rand.Rand, least, most int) string {
	var all []string
	for range least + r.IntN(most-least+1) {
		all = append(all, pick(r, "Bar¦Cal¦Dor¦El¦Fen¦Gar¦Hol¦Ir¦Kel¦Lun¦Mor¦Nor¦Os¦Pel¦Quin¦Ros")+pick(r, "ton¦ia¦wick¦ley¦more¦den¦by¦gate¦stone"))
	}
	return strings.Join(all, " ")
}

// A template is a site's markup, in which {name} is a field and «…» a block that only some pages have.
func newTemplate(r *rand.Rand) string {
	row := pick(r, `<tr><th>%s</th><td>%s</td></tr>¦<li><b>%s:</b> %s</li>¦<p>%s: %s</p>¦<dt>%s</dt><dd>%s</dd>¦<div><span class="k">%s</span><span class="v">%s</span></div>`)
	outer := map[string]string{"<t": "table", "<l": "ul"}[row[:2]]
	if outer == "" {
		outer = "div"
	}
	rows := []string{
		"«" + fmt.Sprintf(row, "Series", "{other}") + "»", "«" + fmt.Sprintf(row, "Translator", "{other}") + "»",
		fmt.Sprintf(row, "Publisher", pick(r, "{publisher} {date}¦{publisher} ({date})¦{publisher}, {date}¦{publisher}; {date}¦{date} by {publisher}¦{publisher} / {date}")),
		fmt.Sprintf(row, "Format", pick(r, "{binding}, {pages} pages¦{pages} pages | {binding}¦{binding} ({pages} pp.)¦{binding} {pages} pages")),
		fmt.Sprintf(row, "ISBN", pick(r, "{isbn}¦{isbn}« (also as an e-book)»")),
	}
	r.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	return "<title>" + pick(r, "{title} - The Shop¦The Shop: {title} by {author}¦The Shop¦{title} | {other} | The Shop") + "</title>" +
		`<div id="top"><a href="/">Home</a> <a href="/help">Help</a></div>«<div><b>Sale!</b> Save $5.00 until May 1, 2030</div>»<div id="main">` +
		pick(r, `«<a href="/s">See all in this series</a>» <b>{title}</b>¦<h1>{title}</h1>¦«<h2>Staff pick</h2>»<h2 class="t">{title}</h2>¦<h1>{title}« <small>({other})</small>»</h1>¦<div>«<span>New</span>»<font size="5">{title}</font></div>`) +
		pick(r, `<p>by {author}</p>¦<p>By <a href="/a?id={isbn}">{author}</a>« and others»</p>¦<p class="by">{author}« · {other} Prize»</p>¦<p><i>{author}</i> (Author)</p>`) +
		pick(r, `<p>«<s>{was}</s> »<b>{price}</b></p>¦«<p>List price: <span class="amt">{was}</span></p>»<p>Our price: <span class="amt">{price}</span></p>¦<p class="cost">{price}« (you save {was})»</p>¦<p class="cost">«Was {was}, now »{price}</p>`) +
		"<" + outer + ">" + strings.Join(rows, "") + "</" + outer + `></div>«<div><h2>Readers also bought</h2><a href="/b"><b>{other}</b></a> <span class="amt">{was}</span></div>»`
}

// fillTemplate returns a page. The first three of a site may be as alike as neighbours in a list are.
func fillTemplate(t *testing.T, r *rand.Rand, template string, isLikeNeighbours bool) labelledPage {
	month, ending, binding := pick(r, "January¦March¦May¦June¦September¦December"), pick(r, " Press¦ Books¦ & Sons¦¦, Inc.¦ 21"), pick(r, "Paperback¦Hardcover¦Audio CD¦Board book")
	if isLikeNeighbours {
		month, ending, binding = "June", " Press", "Paperback"
	}
	values := map[string]string{
		"title": words(r, 1, 4) + pick(r, "¦¦¦: A Novel¦ 2"), "author": words(r, 2, 3), "publisher": words(r, 1, 2) + ending, "binding": binding,
		"date": fmt.Sprintf("%s %d, %d", month, 1+r.IntN(28), 1990+r.IntN(30)), "pages": fmt.Sprint(20 + r.IntN(1200)),
		"price": fmt.Sprintf("$%d.%02d", 1+r.IntN(120), r.IntN(100)), "isbn": fmt.Sprint(9780000000000 + r.Int64N(1e9)),
	}
	var markup strings.Builder
	for i, part := range strings.Split(strings.ReplaceAll(template, "»", "«"), "«") {
		if i%2 == 0 || r.IntN(2) == 0 {
			markup.WriteString(strings.NewReplacer("{other}", words(r, 1, 2), "{was}", fmt.Sprintf("$%d.50", 130+r.IntN(50))).Replace(part))
		}
	}
	page, text := labelledPage{Expected: map[string][]string{}}, markup.String()
	for name, value := range values {
		page.Expected[name], text = []string{value}, strings.ReplaceAll(text, "{"+name+"}", html.EscapeString(value))
	}
	page.root = parse(t, text)
	return page
}

func parse(t *testing.T, text string) dom.Node {
	document, err := dom.ParseHTML(text, weburl.FromSerialized("http://a.test/"), charset.UTF8)
	Must(t, err)
	return document.Root()
}

// TestScoreOnTemplates learns from three pages of each seeded site, with five more as siblings, and tries twenty others.
func TestScoreOnTemplates(t *testing.T) {
	var tally, alone Tally
	for seed := range uint64(Sizes(10, 40, 300)) {
		r := rand.New(rand.NewPCG(seed, 1))
		template := newTemplate(r)
		var pages []labelledPage
		for i := range 28 {
			pages = append(pages, fillTemplate(t, r, template, i < 3 && seed%2 == 0))
		}
		score(t, &tally, fmt.Sprint("seed ", seed), pages[:3], pages[3:8], pages[8:])
		score(t, &alone, "", pages[:3], nil, pages[8:])
	}
	tally.Report(t, "learn, seeded templates", 0.95)
	alone.Report(t, "the same with no sibling", 0.9)
}
