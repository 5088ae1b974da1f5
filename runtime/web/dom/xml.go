package dom

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"

	"scrape/runtime/web/charset"
	"scrape/runtime/web/weburl"
)

const maxXMLDepth = 2000

// ParseXML parses text, which is UTF-8 whatever it declares. It forgives what feeds get wrong (HTML's entities, a
// bare "&", control characters), but not tags that fail to match, which is how a cut document shows.
//
// An element's Data is its name with its prefix. A processing instruction is a RawNode.
func ParseXML(text string, url *weburl.URL) (*Document, error) {
	decoder := xml.NewDecoder(strings.NewReader(strings.Map(dropIllegal, text)))
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	root := &html.Node{Type: html.DocumentNode}
	open, depth, elements := root, 0, 0
	invalid := func(format string, args ...any) error {
		line, _ := decoder.InputPos()
		return fmt.Errorf("invalid XML at line %d: %s", line, fmt.Sprintf(format, args...))
	}
	for {
		token, err := decoder.RawToken()
		var syntax *xml.SyntaxError
		switch {
		case errors.Is(err, io.EOF) && open != root:
			return nil, invalid("<%s> is not closed", open.Data)
		case errors.Is(err, io.EOF) && elements == 0:
			return nil, invalid("there is no element")
		case errors.Is(err, io.EOF):
			return &Document{root: root, url: url, charset: charset.UTF8, isXML: true}, nil
		case errors.As(err, &syntax):
			return nil, invalid("%s", syntax.Msg)
		case err != nil:
			return nil, invalid("%v", err)
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth, elements = depth+1, elements+1
			if depth > maxXMLDepth {
				return nil, invalid("elements are nested more than %d deep", maxXMLDepth)
			}
			element := &html.Node{Type: html.ElementNode, Data: qualifiedName(token.Name)}
			for _, a := range token.Attr {
				element.Attr = append(element.Attr, html.Attribute{Namespace: a.Name.Space, Key: a.Name.Local, Val: a.Value})
			}
			open.AppendChild(element)
			open = element
		case xml.EndElement:
			if open == root || open.Data != qualifiedName(token.Name) {
				return nil, invalid("</%s> closes nothing that is open", qualifiedName(token.Name))
			}
			open, depth = open.Parent, depth-1
		case xml.CharData:
			if open != root && len(token) > 0 {
				appendText(open, string(token))
			}
		case xml.Directive:
			decoder.Entity = withDeclaredEntities(decoder.Entity, string(token), text)
		case xml.Comment:
			open.AppendChild(&html.Node{Type: html.CommentNode, Data: string(token)})
		case xml.ProcInst:
			if token.Target != "xml" {
				open.AppendChild(&html.Node{Type: html.RawNode, Data: token.Target + " " + string(token.Inst)})
			}
		}
	}
}

var entityDeclaration = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*)"|'([^']*)')`)
})

// withDeclaredEntities adds a doctype's entities that are plain text. None is expanded within another, and none is
// taken that could make the document more than a few times its size.
func withDeclaredEntities(known map[string]string, doctype, document string) map[string]string {
	const mostEntities = 256
	declarations := entityDeclaration().FindAllStringSubmatch(doctype, mostEntities)
	if len(declarations) == 0 || len(known) > len(xml.HTMLEntity) {
		return known
	}
	entities, budget := maps.Clone(known), 4*len(document)+1<<20
	for _, declaration := range declarations {
		name, value := declaration[1], html.UnescapeString(declaration[2]+declaration[3])
		budget -= strings.Count(document, "&"+name+";") * len(value)
		if budget >= 0 {
			entities[name] = value
		}
	}
	return entities
}

// longestMergedText keeps a run of many CDATA sections from taking quadratic time to join.
const longestMergedText = 1 << 16

func appendText(parent *html.Node, text string) {
	if last := parent.LastChild; last != nil && last.Type == html.TextNode && (len(last.Data) < longestMergedText || strings.TrimSpace(text) == "") {
		last.Data += text
	} else {
		parent.AppendChild(&html.Node{Type: html.TextNode, Data: text})
	}
}

func dropIllegal(r rune) rune {
	if (r < ' ' && r != '\t' && r != '\n' && r != '\r') || r == 0xfffe || r == 0xffff {
		return -1
	}
	return r
}

func qualifiedName(name xml.Name) string {
	if name.Space != "" {
		return name.Space + ":" + name.Local
	}
	return name.Local
}

var xmlEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")

func writeInnerXML(out *strings.Builder, n *html.Node) {
	for child := range n.ChildNodes() {
		switch child.Type {
		case html.TextNode:
			out.WriteString(xmlEscaper.Replace(child.Data))
		case html.CommentNode:
			out.WriteString("<!--" + child.Data + "-->")
		case html.RawNode:
			out.WriteString("<?" + child.Data + "?>")
		default:
			out.WriteString("<" + child.Data)
			for i := range child.Attr {
				out.WriteString(" " + qualifiedKey(&child.Attr[i]) + `="` + xmlEscaper.Replace(child.Attr[i].Val) + `"`)
			}
			if child.FirstChild == nil {
				out.WriteString("/>")
				continue
			}
			out.WriteByte('>')
			writeInnerXML(out, child)
			out.WriteString("</" + child.Data + ">")
		}
	}
}

// resolve makes a link of this node absolute. In XML, the xml:base of the node and its ancestors counts.
func (n Node) resolve(ref string) (*weburl.URL, error) {
	if !n.doc.isXML {
		return n.doc.Resolve(ref)
	}
	var bases []string
	for at := n.node; at != nil; at = at.Parent {
		if base, found := n.doc.attribute(at, "xml:base"); found {
			bases = append(bases, base)
		}
	}
	slices.Reverse(bases)
	return weburl.Resolve(weburl.Rebase(n.doc.url, bases), ref, nil)
}
