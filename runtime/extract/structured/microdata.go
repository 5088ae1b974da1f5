package structured

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/extract/value"
	"scrape/runtime/web/dom"
)

// deepest bounds chains of references, which the nesting of elements does not.
const deepest = 200

type microdataReader struct {
	*markup.Reader
	open, seen map[*html.Node]bool
}

func has(n *html.Node, attribute string) bool {
	_, found := dom.LookUp(n, attribute)
	return found
}

// microdata returns the items that are no other's property.
func microdata(r *markup.Reader) (items value.List) {
	m := microdataReader{r, map[*html.Node]bool{}, map[*html.Node]bool{}}
	var roots []*html.Node
	made := map[*html.Node]*value.Object{}
	for n := range dom.Elements(r.Root) {
		if has(n, "itemscope") && !m.seen[n] && !r.Exhausted() {
			roots, made[n] = append(roots, n), m.item(n)
			m.seen[n] = false
		}
	}
	for _, n := range roots {
		if !m.seen[n] { // a later item may have claimed it by reference
			items = append(items, made[n])
		}
	}
	return items
}

func (m microdataReader) item(n *html.Node) *value.Object {
	m.open[n], m.seen[n] = true, true
	defer delete(m.open, n)
	item, lists := &value.Object{}, &value.Object{}
	if types := strings.Fields(dom.Attr(n, "itemtype")); len(types) > 0 {
		item.With("type", value.Unwrap(value.Texts(types)))
	}
	if id := strings.TrimSpace(dom.Attr(n, "itemid")); id != "" {
		item.With("id", id)
	}
	m.gatherUnder(n, lists)
	for id := range strings.FieldsSeq(dom.Attr(n, "itemref")) {
		switch target := m.ByID(id); {
		case target == nil || m.open[target] || !m.Spend(len(id)):
		case has(target, "itemscope") && !has(target, "itemprop"):
			m.gatherUnder(target, lists)
		default:
			m.gather(target, lists)
		}
	}
	if lists.Len() == 0 {
		return item.With("value", m.plainValue(n))
	}
	properties := &value.Object{}
	for name, list := range lists.All() {
		properties.With(name, value.Unwrap(value.Several(list)))
	}
	return item.With("properties", properties)
}

func (m microdataReader) gatherUnder(n *html.Node, lists *value.Object) {
	for child := n.FirstChild; child != nil && !m.Exhausted(); child = child.NextSibling {
		m.gather(child, lists)
	}
}

func (m microdataReader) gather(n *html.Node, lists *value.Object) {
	if !m.Visit(n) || n.Type != html.ElementNode || n.DataAtom == atom.Template || m.open[n] {
		return
	}
	isItem := has(n, "itemscope")
	for name := range strings.FieldsSeq(dom.Attr(n, "itemprop")) {
		switch {
		case len(m.open) > deepest || !m.Visit(n):
		case isItem:
			lists.Append(name, m.item(n))
		case strings.HasSuffix(name, "-input") || strings.HasSuffix(name, "-output"):
			lists.Append(name, m.actionValue(n))
		default:
			lists.Append(name, m.plainValue(n))
		}
	}
	if !isItem {
		m.gatherUnder(n, lists)
	}
}

// actionValue reads a form's control as schema.org's PropertyValueSpecification.
func (m microdataReader) actionValue(n *html.Node) value.Value {
	if !has(n, "name") {
		return m.plainValue(n)
	}
	specification := &value.Object{}
	if has(n, "required") {
		specification.With("valueRequired", true)
	}
	return specification.With("valueName", dom.Attr(n, "name"))
}

func (m microdataReader) plainValue(n *html.Node) string {
	switch n.DataAtom {
	case atom.Meta:
		return dom.Attr(n, "content")
	case atom.Audio, atom.Embed, atom.Iframe, atom.Img, atom.Source, atom.Track, atom.Video:
		return m.link(n, "src")
	case atom.A, atom.Area, atom.Link:
		return m.link(n, "href")
	case atom.Object:
		return m.link(n, "data")
	case atom.Data, atom.Meter:
		return dom.Attr(n, "value")
	}
	for _, attribute := range []string{"content", "datetime"} {
		if given := dom.Attr(n, attribute); given != "" {
			return given
		}
	}
	return paragraphs(m.Reader, n)
}

func (m microdataReader) link(n *html.Node, attribute string) string {
	if ref, found := dom.LookUp(n, attribute); found {
		return m.Resolve(ref)
	}
	return dom.Attr(n, "content")
}
