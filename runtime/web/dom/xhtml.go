package dom

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// HTMLOf rewrites XHTML as the HTML that means the same. There, <script/> would swallow the rest of the page, and a CDATA
// section would be a comment. Unlike a browser's XML parser, it takes a page that is not well-formed.
func HTMLOf(xhtml string) string {
	var out strings.Builder
	tokens := html.NewTokenizer(strings.NewReader(xhtml))
	tokens.AllowCDATA(true)
	inCode := false
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		raw := tokens.Raw()
		if kind == html.TextToken && !inCode && bytes.HasPrefix(raw, []byte("<![CDATA[")) {
			out.WriteString(html.EscapeString(strings.TrimSuffix(string(raw[len("<![CDATA["):]), "]]>")))
			continue
		}
		written := string(raw) // TagName changes it
		name, _ := tokens.TagName()
		element := atom.Lookup(name)
		inCode = kind == html.StartTagToken && (element == atom.Script || element == atom.Style)
		if !inCode {
			tokens.NextIsNotRawText()
		}
		if kind == html.SelfClosingTagToken && !isVoid(element) {
			written = strings.TrimSuffix(written, "/>") + "></" + string(name) + ">"
		}
		out.WriteString(written)
	}
	return out.String()
}
