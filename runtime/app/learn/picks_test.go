package learn

import (
	"fmt"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

func pointAt(page dom.Node, css string) Pointed {
	n := Rule{CSS: css}.matches(page)[0]
	return Pointed{Name: css, Picks: []Pick{{n, n.Text()}}}
}

func repeated(format string, count int) (markup string) {
	for _, i := range "abcdefghijkl"[:count] {
		markup += strings.ReplaceAll(format, "@", string(i))
	}
	return markup
}

func rowsOf(s *Scraper, page dom.Node) string {
	var rows []string
	for _, row := range s.Rows(page) {
		var cells []string
		for _, link := range s.Links(row) {
			cells = append(cells, strings.TrimPrefix(link.Value, "http://a.test"))
		}
		for _, f := range s.Fields {
			for _, value := range f.Values(row) {
				cells = append(cells, value.Value)
			}
		}
		rows = append(rows, strings.Join(cells, " "))
	}
	return strings.Join(rows, ", ")
}

func TestPicksGiveEveryRowOnce(t *testing.T) {
	const card = `<div class=card><h3>N@</h3><p>V@</p></div>`
	for name, c := range map[string]struct{ markup, first, second string }{
		"a plain table":       {`<table><tr><th>Name<th>Value` + repeated(`<tr><td>N@<td>V@`, 7), "td", "td + td"},
		"a table for layout":  {`<table><tr>` + strings.Replace(repeated(`<td><img><h3>N@</h3><p>V@</p><hr>`, 7), `<td><img><h3>Ne`, `<tr><td><img><h3>Ne`, 1), "h3", "p"},
		"the last of a grid":  {`<div class=row>` + strings.NewReplacer(`<div class=card><h3>Nd`, `</div><div class=row><div class=card><h3>Nd`, `<div class=card><h3>Ng`, `</div><div class=row><div class=card><h3>Ng`).Replace(repeated(card, 7)), "h3:text('Ng')", "p"},
		"two rows to an item": {`<table>` + repeated(`<tr class=thing><td><a>N@</a><tr><td><span>V@</span>`, 7), "a", "span"},
		"terms":               {`<dl>` + repeated(`<dt>N@<dd>V@`, 7), "dt", "dd"},
		"a class of most":     {strings.Replace(repeated(card, 7), "class=card", "class='stocked card'", 6), "h3", "p"},
	} {
		page := parse(t, c.markup)
		first := pointAt(page, c.first)
		first.IsMany, first.MayMakeRows = true, true
		s := FromPicks(Taught{Lists: []dom.Node{page}, ListFields: []Pointed{first, pointAt(page, c.second)}})
		Equal(t, name, rowsOf(s, page)+", ", repeated("N@ V@, ", 7))
	}
}

func TestALinkKeepsToItsColumn(t *testing.T) {
	page := parse(t, `<table>`+repeated(`<tr><td><a href=/item/@>N@</a><td><a href=/shop/@>S@</a><td>V@`, 3))
	s := FromPicks(Taught{Lists: []dom.Node{page}, Link: pointAt(page, "a"), ListFields: []Pointed{pointAt(page, "td:last-child")}})
	Equal(t, "the rows", rowsOf(s, page)+", ", repeated("/item/@ V@, ", 3))
}

func TestAnOptionalFieldTakesNoOtherLabelsValue(t *testing.T) {
	var pages []dom.Node
	for i := range 6 {
		pages = append(pages, parse(t, fmt.Sprint(`<table><tr><th>Code<td>K`, i, map[int]string{0: `<tr><th>Colour<td>red`}[i%3], `<tr><th>Wood<td>oak`)))
	}
	f := pointAt(pages[0], "tr + tr td").learn(pages, false, nil)
	Equal(t, "where it is missing", len(f.Values(pages[1])), 0)
	Equal(t, "where it is not", f.Values(pages[3])[0].Value, "red")
}

func TestExamplesFromAPlainTable(t *testing.T) {
	e := Example{URL: weburl.FromSerialized("http://a.test/"), Page: parse(t, `<table><tr><th>Name<th>City<tr><td>Red Kettle<td>Paris<tr><td>Blue Mug<td>New York<tr><td>Plate<td>Oslo`)}
	e.add("name", "Red Kettle")
	e.add("city", "Paris")
	Equal(t, "the rows", rowsOf(Learn([]Example{e}, nil), e.Page), "Red Kettle Paris, Blue Mug New York, Plate Oslo")
}

func TestAValueIsNoLabel(t *testing.T) {
	e := Example{URL: weburl.FromSerialized("http://a.test/"), Page: parse(t, `<em>New</em><b>Sale</b><p><span>3 left</span> <b>Red Kettle:</b> <em>boils</em>`)}
	e.add("title", "Red Kettle")
	e.add("use", "boils")
	if script := Learn([]Example{e}, nil).Script(); strings.Contains(script, "Kettle") || strings.Contains(script, "3 left") {
		t.Error(script)
	}
}

func TestAListOfCutValuesHasNoRule(t *testing.T) {
	page := parse(t, repeated(`<p>Only £@.50 today`, 3))
	cut := pointAt(page, "p")
	Equal(t, "the rules of whole values", len(cut.learn([]dom.Node{page}, true, nil).Rules), 1)
	cut.Picks[0].Value = strings.Fields(cut.Picks[0].Value)[1]
	Equal(t, "the rules of cut ones", len(cut.learn([]dom.Node{page}, true, nil).Rules), 0)
}

func TestAFieldNamedBeforeTheLinkIsAListOnlyIfARowHasSeveral(t *testing.T) {
	page := parse(t, repeated(`<article><a href=/item/@>More</a><h2>N@</h2><i class=tag>a@</i><i class=tag>b@</i></article>`, 3))
	for css, want := range map[string]string{"h2": `row:text("h2")`, ".tag": `row:texts(".tag")`} {
		field := pointAt(page, css)
		field.IsMany, field.MayMakeRows = true, true
		Holds(t, FromPicks(Taught{URLs: []string{"http://a.test/"}, Lists: []dom.Node{page}, Link: pointAt(page, "a"), ListFields: []Pointed{field}}).Script(), want)
	}
}
