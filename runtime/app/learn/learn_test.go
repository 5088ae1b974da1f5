package learn

import (
	"fmt"
	"strings"
	"testing"

	"scrape/runtime/engine/health"
	. "scrape/runtime/testenv"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

func TestRulesHoldNoWordOfAnExample(t *testing.T) {
	page := func(series, title, published string) dom.Node {
		return parse(t, `<div id=m>`+series+` <b>`+title+`</b><p class=pub>`+published+`</p></div>`)
	}
	const series = `<a href=/s>Also in this series</a>`
	var examples []Example
	for i, publisher := range []string{"Acme Press", "Birch Press", "Cove Press"} {
		e := Example{URL: weburl.FromSerialized("http://a.test/"), Page: page(series, fmt.Sprint("Volume ", i), fmt.Sprint(publisher, " June ", i+1, ", 2009"))}
		e.add("title", fmt.Sprint("Volume ", i))
		e.add("publisher", publisher)
		examples = append(examples, e)
	}
	siblings := []dom.Node{page("", "Alone", "Dale March 12, 2011"), page("", "Apart", "Elm & Sons May 1, 1999"), page("", "Bare", "unknown")}
	scraper, unseen := Learn(examples, siblings), page("", "Far", "May Day Books October 30, 2020")
	Equal(t, "the publisher", scraper.field("publisher").apply(unseen), "May Day Books")
	Equal(t, "the title", scraper.field("title").apply(unseen), "Far")
	Holds(t, strings.Join(scraper.Report(), "\n"), "title: a like value on 3 of 3 other pages", "publisher: a like value on 2 of 3 other pages")
}

func TestRepairTakesNoFormerValue(t *testing.T) {
	repair := func(selector, method string, pages ...string) string {
		record, roots := health.SelectorRecord{Method: method, Selector: selector}, map[string]dom.Node{}
		for i, page := range pages {
			url := fmt.Sprint(i)
			record.Found, roots[url] = append(record.Found, health.SelectorValue{URL: url, Values: []string{"$9.50"}}), parse(t, page)
		}
		repairs := Repairs([]health.SelectorRecord{record}, roots)
		if len(repairs) == 0 {
			return "sound"
		} else if repairs[0].Rule == nil {
			return repairs[0].Doubt
		}
		return repairs[0].Describe()
	}
	for _, former := range []string{`<s>$9.50</s>`, `<del><b class=sum>$9.50</b></del>`, `<b class=oldPrice>$9.50</b>`, `<b style="text-decoration: line-through">$9.50</b>`, `Was: <b>$9.50</b>`, `<b>RRP $9.50</b>`,
		`<u>Price:</u> <s>$9.50</s>`, `<u class=old-price><u><u><b class=sum>$9.50</b></u></u></u>`, `<b class=x>$9.50</b>`} {
		Holds(t, repair(".price", "text", `<p>`+former+` <i class=cost>$7.00</i>`), "struck out or named as a former one")
		Equal(t, former+", beside a new price", repair(".price", "text", `<p>`+former+` <i class=price>$7.00</i>`, `<p>`+former+` <i class=price>$6.00</i>`), "sound")
	}
	for _, other := range []string{`<s>$12.00</s>`, `You save $2.50`, `Shipping $3.00`} {
		Equal(t, "beside "+other, repair(".price", "text", `<p><i class=cost>$9.50</i> `+other), `".cost"`)
	}
	Holds(t, repair(".price", "texts", `<s>$9.50</s>`), "struck out")
	Equal(t, "a former price that was meant", repair(".was", "text", `<s class=before>$9.50</s>`), `".before"`)
	const same, changed = `<i class=cost>$9.50</i>`, `<i class=cost>$7.00</i>`
	Equal(t, "most agree", repair(".price", "text", same, same, `<s>$9.50</s>`+changed), `".cost"`)
	Holds(t, repair(".price", "text", same, changed, changed), "only 1 of 3")
}

func TestSiblingsAreLinksOfTheSameShape(t *testing.T) {
	e := Example{URL: weburl.FromSerialized("http://a.test/books/17/a-b.html")}
	e.Page = parse(t, Links("/", "/books/", "/books/18/c.html", "/books/17/a-b.html#top", "/books/19/delete.html", "/films/3/c.html", "http://b.test/books/1/c.html", "/books/2/d.pdf"))
	Equal(t, "the siblings", fmt.Sprint(SiblingURLs([]Example{e}, []dom.Node{e.Page}, 5)), "[http://a.test/books/18/c.html]")
	Equal(t, "the list", ListURL(e).String(), "http://a.test/books/")
}
