// Package webstruct reads the corpus that the built-in model is trained on: pages that Scrapinghub annotated for WebStruct.
package webstruct

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/entity"
	"scrape/runtime/web/dom"
)

var types = []string{"ORG", "STREET", "CITY", "STATE", "ZIPCODE", "COUNTRY", "TEL", "FAX", "EMAIL", "HOURS"}

// Case is one page.
type Case struct {
	File, Corpus, Group string
	Expected            []struct {
		Type       string
		Start, End int
	}
}

// IsContactPage tells the pages that the model is for from the other pages of businesses.
func (c *Case) IsContactPage() bool { return c.Corpus == "us_contact_pages" }

// Cases lists the pages.
func Cases(folder string) (cases []Case, err error) {
	content, err := os.ReadFile(filepath.Join(folder, "cases.jsonl"))
	for decoder := json.NewDecoder(bytes.NewReader(content)); err == nil && decoder.More(); {
		cases = append(cases, Case{})
		err = decoder.Decode(&cases[len(cases)-1])
	}
	return cases, err
}

// Training is how the built-in model is made. Contact pages count thrice, and only they are scored.
func Training(folder string) (entity.Training, error) {
	training := entity.Training{MinSites: 3, Folds: 5, Progress: func(float64) {}}
	cases, err := Cases(folder)
	if err != nil {
		return training, err
	}
	for _, c := range cases {
		root, err := c.Marked(folder)
		if err != nil {
			return training, err
		}
		sample := entity.NewSample(root, c.Group)
		sample.IsScored = c.IsContactPage()
		if sample.IsScored {
			sample.Repeats = 3
		}
		training.Samples = append(training.Samples, sample)
	}
	return training, nil
}

// Signs from a plane for private use carry the marks through the parser: one for each type, and one that ends a mark.
const firstSign, endSign = 0x10FF00, 0x10FFF0

var email = regexp.MustCompile(`[\w.+'-]{1,64}@[\w-]+(?:\.[\w-]+)+`)

// Marked returns the page with WebAnnotator's spans. The business pages seldom mark addresses of e-mail, so there a
// pattern does.
func (c *Case) Marked(folder string) (dom.Node, error) {
	packed, err := os.ReadFile(filepath.Join(folder, c.File))
	if err != nil {
		return dom.Node{}, err
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return dom.Node{}, err
	}
	source, err := io.ReadAll(unpacker)
	if err != nil {
		return dom.Node{}, err
	}
	var signed strings.Builder
	written := 0
	for _, e := range c.Expected {
		if kind := slices.Index(types, e.Type); kind >= 0 && e.Start >= written {
			signed.WriteString(string(source[written:e.Start]) + string(rune(firstSign+kind)) + string(source[e.Start:e.End]) + string(rune(endSign)))
			written = e.End
		}
	}
	document, err := dom.ParseHTML(signed.String()+string(source[written:]), nil, "utf-8")
	if err != nil {
		return dom.Node{}, err
	}
	m := marker{marksEmail: !c.IsContactPage()}
	for _, n := range slices.Collect(document.Root().Raw().Descendants()) {
		if n.Type == html.TextNode {
			m.replace(n)
		}
	}
	return document.Root(), nil
}

// marker turns signs into spans. kind is that of the open mark, and count numbers the marks.
type marker struct {
	kind       string
	count      int
	marksEmail bool
}

func (m *marker) replace(n *html.Node) {
	text := n.Data
	if m.marksEmail && m.kind == "" && !strings.ContainsFunc(text, isSign) {
		text = email.ReplaceAllString(text, string(rune(firstSign+slices.Index(types, "EMAIL")))+"$0"+string(rune(endSign)))
	}
	insert := func(part string) {
		node := &html.Node{Type: html.TextNode, Data: part}
		if m.kind != "" {
			span := &html.Node{Type: html.ElementNode, DataAtom: atom.Span, Data: "span", Attr: []html.Attribute{{Key: "wa-type", Val: m.kind}, {Key: "wa-id", Val: strconv.Itoa(m.count)}}}
			span.AppendChild(node)
			node = span
		}
		n.Parent.InsertBefore(node, n)
	}
	start := 0
	for at, r := range text {
		if !isSign(r) {
			continue
		}
		insert(text[start:at])
		start, m.kind = at+len(string(r)), ""
		if r != endSign {
			m.kind, m.count = types[r-firstSign], m.count+1
		}
	}
	insert(text[start:])
	n.Parent.RemoveChild(n)
}

func isSign(r rune) bool { return r == endSign || (r >= firstSign && int(r) < firstSign+len(types)) }
