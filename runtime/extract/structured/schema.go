package structured

import (
	"encoding/json"
	"html"
	"slices"
	"strings"

	"scrape/runtime/extract/markup"
	"scrape/runtime/extract/value"
	"scrape/runtime/web/dom"
)

// Schema returns the things of a schema.org type or its subtypes, nested ones too, in the shape of compact JSON-LD:
// short names, numbers as text, a list only for several values, and references replaced by what they refer to.
// Microformats and OpenGraph are asked only where the page has no such thing in schema.org's own terms.
func Schema(root dom.Node, kind string) (found value.List, isWhole bool) {
	r := markup.NewReader(root)
	g := graph{Reader: r, byID: map[string]*value.Object{}, open: map[*value.Object]bool{}}
	g.compact(jsonLD(r))
	g.compact(fromMicrodata(microdata(r)))
	g.compact(rdfa(r))
	found = g.all(shortName(kind))
	if len(found) == 0 {
		g.things = nil
		g.compact(fromMicroformats(r))
		g.compact(fromOpenGraph(r))
		found = g.all(shortName(kind))
	}
	return found, !r.Exhausted()
}

// JSONLD is Schema for JSON-LD alone, which is quick.
func JSONLD(root dom.Node, kind string) value.List {
	g := graph{Reader: markup.NewReader(root), byID: map[string]*value.Object{}, open: map[*value.Object]bool{}}
	g.compact(jsonLD(g.Reader))
	return g.all(kind)
}

// graph holds things whose every member is a list of texts, booleans, references and other things.
type graph struct {
	*markup.Reader
	things []*value.Object
	byID   map[string]*value.Object
	open   map[*value.Object]bool
}

// reference is the @id of a thing that may be described elsewhere.
type reference string

func shortName(name string) string {
	for _, prefix := range []string{"https://schema.org/", "http://schema.org/", "https://www.schema.org/", "http://www.schema.org/", "schema:"} {
		if short, isCut := strings.CutPrefix(name, prefix); isCut {
			return strings.TrimSuffix(short, "/")
		}
	}
	return name
}

// compact takes in any JSON-LD value, and returns the members that stand for it.
func (g *graph) compact(v value.Value) (members value.List) {
	switch v := v.(type) {
	case value.List:
		for _, member := range v {
			members = append(members, g.compact(member)...)
		}
	case *value.Object:
		return g.compactObject(v)
	case string:
		v = strings.TrimSpace(v)
		if !strings.Contains(v, "://") { // sites escape JSON-LD's text as if it were HTML
			v = html.UnescapeString(v)
		}
		if v != "" {
			members = value.List{shortName(v)}
		}
	case json.Number:
		members = value.List{string(v)}
	case bool:
		members = value.List{v}
	}
	return members
}

func (g *graph) compactObject(source *value.Object) value.List {
	for _, wrapper := range []string{"@value", "@list", "@set"} {
		if inner := source.Get(wrapper); inner != nil {
			return g.compact(inner)
		}
	}
	id := source.Text("@id")
	if id != "" && source.Len() == 1 {
		return value.List{reference(id)}
	}
	thing := g.byID[id]
	if thing == nil || !agree(thing, source) {
		thing = &value.Object{}
		g.things = append(g.things, thing)
		if id != "" && g.byID[id] == nil {
			g.byID[id] = thing
		}
	}
	for key, member := range source.All() {
		if key == "@context" || (key == "@id" && strings.HasPrefix(id, "_:")) {
			continue
		}
		if members := g.compact(member); len(members) > 0 && key != "@graph" && thing.Get(shortName(key)) == nil {
			thing.With(shortName(key), members)
		}
	}
	return value.List{thing}
}

// agree reports whether two descriptions with one @id are of one thing: sites give a page and its article the same.
func agree(thing, source *value.Object) bool {
	known, given := thing.Text("@type"), shortName(source.Text("@type"))
	return known == "" || given == "" || known == given
}

func (g *graph) all(kind string) (found value.List) {
	seen := map[string]bool{}
	for _, thing := range g.things {
		isWanted := slices.ContainsFunc(value.Several(thing.Get("@type")), func(own value.Value) bool {
			name, _ := own.(string)
			return isKindOf(name, kind)
		})
		if !isWanted || g.Exhausted() {
			continue
		}
		whole := g.expand(thing)
		if text := value.JSON(whole); !seen[text] {
			found, seen[text] = append(found, whole), true
		}
	}
	return found
}

// expand writes a member out. A thing within itself, or past the budget, is only its @id.
func (g *graph) expand(member value.Value) value.Value {
	switch member := member.(type) {
	case reference:
		if thing := g.byID[string(member)]; thing != nil {
			return g.expand(thing)
		}
		g.Spend(len(member))
		return shortName(string(member))
	case *value.Object:
		if g.open[member] || len(g.open) > deepest || !g.Spend(0) {
			g.Spend(len(member.Text("@id")))
			return member.Text("@id")
		}
		g.open[member] = true
		defer delete(g.open, member)
		whole := &value.Object{}
		for key, members := range member.All() {
			var list value.List
			for i, inner := 0, value.Several(members); i < len(inner) && g.Spend(len(key)); i++ {
				list = append(list, g.expand(inner[i]))
			}
			whole.With(key, value.Unwrap(list))
		}
		return whole
	case string:
		g.Spend(len(member))
	}
	return member
}
