package microformats

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/value"
	"scrape/runtime/web/dom"
)

// sources name, for some elements, the attribute that holds their value.
type sources map[atom.Atom]string

var (
	textSources = sources{atom.Abbr: "title", atom.Link: "title", atom.Data: "value", atom.Input: "value", atom.Img: "alt", atom.Area: "alt"}
	linkSources = sources{
		atom.A: "href", atom.Area: "href", atom.Link: "href", atom.Img: "src", atom.Audio: "src", atom.Video: "src", atom.Source: "src",
		atom.Iframe: "src", atom.Object: "data",
	}
	plainSources = sources{atom.Abbr: "title", atom.Data: "value", atom.Input: "value"}
	timeSources  = sources{atom.Time: "datetime", atom.Ins: "datetime", atom.Del: "datetime"}
	partSources  = sources{atom.Img: "alt", atom.Area: "alt", atom.Data: "value", atom.Abbr: "title"}
)

func (s sources) of(n *html.Node) (string, bool) { return dom.LookUp(n, s[n.DataAtom]) }

const htmlSpace = " \t\r\n\f"

func trim(text string) string { return strings.Trim(text, htmlSpace) }

func (r reader) valueOf(n *html.Node, prefix string, it *item) value.Value {
	switch {
	case !r.Visit(n):
		return ""
	case prefix == "u":
		return r.link(n, it)
	case prefix == "dt":
		return r.dateTime(n, it)
	case prefix == "e":
		return value.Of("value", r.text(n, true)).With("html", trim(r.innerHTML(n)))
	case prefix == tagPrefix:
		path, _, _ := strings.Cut(dom.Attr(n, "href"), "?")
		path = strings.TrimRight(path, "/")
		return path[strings.LastIndexByte(path, '/')+1:]
	}
	if parts := r.parts(n, it, nil); parts != nil {
		return strings.Join(parts, "")
	}
	if given, found := textSources.of(n); found {
		return given
	}
	return r.text(n, true)
}

func (r reader) text(n *html.Node, withImages bool) string {
	return trim(r.Text(n, func(inner *html.Node) (string, bool) {
		if inner.DataAtom != atom.Img || !withImages {
			return "", inner.DataAtom == atom.Script || inner.DataAtom == atom.Style || inner.DataAtom == atom.Template
		}
		if alt, found := dom.LookUp(inner, "alt"); found || dom.Attr(inner, "src") == "" {
			return alt, true
		}
		return " " + r.Resolve(dom.Attr(inner, "src")) + " ", true
	}))
}

func (r reader) link(n *html.Node, it *item) value.Value {
	if ref, found := linkSources.of(n); found {
		if alt, hasAlt := dom.LookUp(n, "alt"); hasAlt && n.DataAtom == atom.Img && !it.isClassic {
			return value.Of("value", r.Resolve(ref)).With("alt", alt)
		}
		return r.Resolve(ref)
	}
	if poster, found := (sources{atom.Video: "poster"}).of(n); found {
		return r.Resolve(poster)
	}
	if parts := r.parts(n, it, nil); parts != nil {
		return r.Resolve(strings.Join(parts, ""))
	}
	if given, found := plainSources.of(n); found {
		return r.Resolve(given)
	}
	return r.Resolve(r.text(n, false))
}

// parts follows the value class pattern: elements of class "value" make up their property's value.
func (r reader) parts(n *html.Node, it *item, more sources) (parts []string) {
	for child := n.FirstChild; child != nil && r.Visit(child); child = child.NextSibling {
		switch classes := classesOf(child); {
		case child.DataAtom == atom.Template:
		case slices.Contains(classes, "value-title"):
			parts = append(parts, dom.Attr(child, "title"))
		case slices.Contains(classes, "value"):
			part, found := more.of(child)
			if !found {
				part, found = partSources.of(child)
			}
			if !found {
				part = r.text(child, false)
			}
			parts = append(parts, part)
		case len(it.propertiesOf(child)) == 0 && !isRoot(child):
			parts = append(parts, r.parts(child, it, more)...)
		}
	}
	return parts
}

// innerHTML serialises as a browser does, with links made absolute.
func (r reader) innerHTML(root *html.Node) string {
	var out strings.Builder
	inText, inAttribute := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;"), strings.NewReplacer("&", "&amp;", `"`, "&quot;")
	var write func(*html.Node)
	write = func(parent *html.Node) {
		for n := parent.FirstChild; n != nil && r.Visit(n); n = n.NextSibling {
			switch {
			case n.Type == html.CommentNode:
				out.WriteString("<!--" + n.Data + "-->")
			case n.Type == html.TextNode && (parent.DataAtom == atom.Script || parent.DataAtom == atom.Style):
				out.WriteString(n.Data)
			case n.Type == html.TextNode:
				out.WriteString(inText.Replace(n.Data))
			default:
				out.WriteString("<" + n.Data)
				for _, a := range n.Attr {
					if a.Key == linkSources[n.DataAtom] || a.Key == "poster" {
						a.Val = r.Resolve(a.Val)
					}
					out.WriteString(" " + a.Key + `="` + inAttribute.Replace(a.Val) + `"`)
				}
				out.WriteByte('>')
				write(n)
				if !slices.Contains(voidElements, n.DataAtom) {
					out.WriteString("</" + n.Data + ">")
				}
			}
		}
	}
	write(root)
	return out.String()
}

var voidElements = []atom.Atom{atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta, atom.Source, atom.Track, atom.Wbr}
