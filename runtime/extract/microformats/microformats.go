// Package microformats follows the microformats2 parsing specification, with the classic vocabularies.
package microformats

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/extract/value"
	"scrape/runtime/web/dom"
)

// property is a class such as p-name: the prefix says how its value is read.
type property struct{ prefix, name string }

// item is a microformat while it is read.
type item struct {
	types      []string
	isClassic  bool
	properties value.Object
	children   value.List
	// given holds the prefixes of its properties, and the properties themselves with their first values.
	given     map[property]value.Value
	hasNested bool
	// day is the latest date given, which a time with no date refers to.
	day string
}

type reader struct {
	*markup.Reader
	// included holds the elements that are being read by reference.
	included map[*html.Node]bool
}

// deepestInclude bounds chains of references.
const deepestInclude = 4

var className = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(h|p|u|dt|e)-((?:[a-z0-9]+-)?[a-z]+(?:-[a-z]+)*)$`) })

func classesOf(n *html.Node) []string {
	return strings.FieldsFunc(dom.Attr(n, "class"), func(r rune) bool { return strings.ContainsRune(htmlSpace, r) })
}

func prefixed(n *html.Node) (found []property) {
	for _, class := range classesOf(n) {
		if dash := strings.IndexByte(class, '-'); dash == 1 || dash == 2 {
			if parts := className().FindStringSubmatch(class); parts != nil {
				found = append(found, property{parts[1], parts[2]})
			}
		}
	}
	return found
}

// typesOf returns the types of a microformat's root, sorted, or nothing for another element.
func typesOf(n *html.Node) (types []string, isClassic bool) {
	for _, class := range prefixed(n) {
		if class.prefix == "h" {
			types = append(types, "h-"+class.name)
		}
	}
	isClassic = len(types) == 0
	if isClassic {
		types = classicTypes(n)
	}
	slices.Sort(types)
	return slices.Compact(types), isClassic
}

func isRoot(n *html.Node) bool {
	types, _ := typesOf(n)
	return len(types) > 0
}

// Items returns the outermost microformats.
func Items(r *markup.Reader) value.List {
	page := &item{}
	reader{r, map[*html.Node]bool{}}.read(r.Root, page)
	return page.children
}

// read adds what an element and those under it give to the enclosing microformat.
func (r reader) read(n *html.Node, into *item) {
	if n.Type == html.TextNode || n.DataAtom == atom.Template || !r.Visit(n) {
		return
	}
	properties := into.propertiesOf(n)
	types, isClassic := typesOf(n)
	if len(types) == 0 && into.isClassic && slices.Contains(properties, property{"p", "item"}) {
		types = []string{"h-item"}
	}
	if len(types) == 0 {
		for _, p := range properties {
			into.add(p, r.valueOf(n, p.prefix, into))
		}
		r.readContents(n, into)
		return
	}
	nested := r.item(n, types, isClassic)
	into.hasNested = true
	if len(properties) == 0 {
		into.children = append(into.children, nested.object(n))
	}
	for i, p := range properties {
		if i > 0 { // read anew, so that the budget pays for each copy
			nested = r.item(n, types, isClassic)
		}
		into.add(p, r.nestedValue(n, nested, p.prefix, into))
	}
}

func (r reader) readContents(n *html.Node, into *item) {
	for child := n.FirstChild; child != nil && !r.Exhausted(); child = child.NextSibling {
		r.read(child, into)
	}
	if !into.isClassic || len(r.included) >= deepestInclude {
		return
	}
	for _, id := range references(n) {
		if target := r.ByID(id); target != nil && !r.included[target] && !r.encloses(target, n) {
			r.included[target] = true
			r.read(target, into)
			delete(r.included, target)
		}
	}
}

func (r reader) encloses(outer, n *html.Node) bool {
	for n != nil && n != outer && r.Spend(0) {
		n = n.Parent
	}
	return n != nil
}

func (r reader) item(n *html.Node, types []string, isClassic bool) *item {
	it := &item{types: types, isClassic: isClassic, given: map[property]value.Value{}}
	if r.Visit(n) {
		r.readContents(n, it)
		r.imply(n, it)
	}
	return it
}

func (it *item) propertiesOf(n *html.Node) []property {
	switch {
	case it.types == nil:
		return nil
	case it.isClassic:
		return classicProperties(n, it.types)
	}
	return slices.DeleteFunc(prefixed(n), func(p property) bool { return p.prefix == "h" })
}

func (it *item) add(p property, v value.Value) {
	it.properties.Append(p.name, v)
	if it.given[p] == nil {
		it.given[p], it.given[property{prefix: p.prefix}] = v, true
	}
}

func (it *item) object(n *html.Node) *value.Object {
	object := value.Of("type", value.Texts(it.types)).With("properties", &it.properties)
	if id := dom.Attr(n, "id"); id != "" && !it.isClassic {
		object.With("id", id)
	}
	if len(it.children) > 0 {
		object.With("children", it.children)
	}
	return object
}

// nestedValue is a microformat that is also a property: it has a plain value for readers that want one.
func (r reader) nestedValue(n *html.Node, nested *item, prefix string, outer *item) value.Value {
	plain := nested.given[property{prefix, map[string]string{"p": "name", "u": "url"}[prefix]}]
	if plain == nil || plain == true {
		plain = r.valueOf(n, prefix, outer)
	}
	object := nested.object(n)
	if parts, hasParts := plain.(*value.Object); hasParts && prefix == "e" {
		return object.With("value", parts.Get("value")).With("html", parts.Get("html"))
	} else if hasParts && parts.Get("type") != nil {
		plain = parts.Get("value")
	}
	return object.With("value", plain)
}
