package structured

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/extract/value"
	"scrape/runtime/web/dom"
)

// rdfaReader follows the sequence of RDFa Core 1.1, section 7.5, with HTML's additions. It reads a list (inlist) as
// plain values, and XML literals as text.
type rdfaReader struct {
	*markup.Reader
	page     string
	subjects value.Object
	stated   map[statement]bool
	prefixes map[string]string
	blanks   int
}

// statement has an IRI for its object, or else a literal.
type statement struct{ subject, predicate, object, literal, datatype, language string }

// rdfaContext is what an element hands to its children.
type rdfaContext struct {
	subject, object, vocabulary, language string
	// forward and backward are the predicates that wait for a child to name a resource.
	forward, backward []string
}

// rdfa returns expanded JSON-LD: an object for each subject.
func rdfa(r *markup.Reader) (subjects value.List) {
	page, _, _ := strings.Cut(r.Resolve(""), "#")
	reader := rdfaReader{Reader: r, page: cmp.Or(page, "_:page"), stated: map[statement]bool{}, prefixes: map[string]string{}}
	reader.read(r.Root, rdfaContext{subject: reader.page, object: reader.page})
	for _, subject := range reader.subjects.All() {
		subjects = append(subjects, subject)
	}
	return subjects
}

func (r *rdfaReader) state(s statement) {
	if !r.Spend(len(s.subject)+len(s.predicate)+len(s.object)+len(s.literal)+len(s.datatype)+len(s.language)) || r.stated[s] {
		return
	}
	r.stated[s] = true
	subject := r.subjects.Child(s.subject)
	if subject == nil {
		subject = value.Of("@id", s.subject)
		r.subjects.With(s.subject, subject)
	}
	switch {
	case s.predicate == "@type":
		subject.Append("@type", s.object)
	case s.object != "":
		subject.Append(s.predicate, value.Of("@id", s.object))
	case s.datatype != "":
		subject.Append(s.predicate, value.Of("@value", s.literal).With("@type", s.datatype))
	case s.language != "":
		subject.Append(s.predicate, value.Of("@value", s.literal).With("@language", s.language))
	default:
		subject.Append(s.predicate, value.Of("@value", s.literal))
	}
}

func (r *rdfaReader) link(subject string, predicates []string, object string) {
	for i := 0; i < len(predicates) && !r.Exhausted(); i++ {
		r.state(statement{subject: subject, predicate: predicates[i], object: object})
	}
}

func (r *rdfaReader) blank() string {
	r.blanks++
	return "_:b" + strconv.Itoa(r.blanks)
}

func (r *rdfaReader) read(n *html.Node, context rdfaContext) {
	if !r.Visit(n) || n.DataAtom == atom.Template {
		return
	}
	if len(n.Attr) > 0 {
		defer r.declarePrefixes(n)()
		context = r.element(n, context)
	}
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode {
			r.read(child, context)
		}
	}
}

func (r *rdfaReader) element(n *html.Node, outer rdfaContext) rdfaContext {
	if vocabulary, isGiven := dom.LookUp(n, "vocab"); isGiven {
		outer.vocabulary = strings.TrimSpace(vocabulary)
		if outer.vocabulary != "" {
			r.link(r.page, []string{"http://www.w3.org/ns/rdfa#usesVocabulary"}, outer.vocabulary)
		}
	}
	for _, attribute := range []string{"lang", "xml:lang"} {
		if language, isGiven := dom.LookUp(n, attribute); isGiven {
			outer.language = language
		}
	}
	for _, role := range r.terms(dom.Attr(n, "role"), xhtmlVocabulary) {
		r.link(cmp.Or(r.fragment(n), r.blank()), []string{xhtmlVocabulary + "role"}, role)
	}
	forward, hasForward := r.relations(n, "rel", outer.vocabulary)
	backward, hasBackward := r.relations(n, "rev", outer.vocabulary)
	roles := r.resources(n, outer, hasForward || hasBackward)
	if roles.subject == "" {
		return outer
	}
	for _, kind := range r.terms(dom.Attr(n, "typeof"), outer.vocabulary) {
		r.link(roles.typed, []string{"@type"}, kind)
	}
	inner := rdfaContext{subject: roles.subject, object: cmp.Or(roles.object, roles.subject), vocabulary: outer.vocabulary, language: outer.language}
	if roles.object != "" {
		r.link(roles.subject, forward, roles.object)
		r.link(roles.object, backward, roles.subject)
	} else if len(forward)+len(backward) > 0 {
		inner.forward, inner.backward, inner.object = forward, backward, r.blank()
	}
	if properties := r.terms(dom.Attr(n, "property"), outer.vocabulary); len(properties) > 0 {
		s := r.propertyValue(n, outer, roles, hasForward || hasBackward)
		for _, s.predicate = range properties {
			r.state(s)
		}
	}
	r.link(outer.subject, outer.forward, roles.subject)
	r.link(roles.subject, outer.backward, outer.subject)
	return inner
}

// rdfaRoles are the resources that an element speaks of. With no subject, it is passed over.
type rdfaRoles struct{ subject, object, typed, target string }

func (r *rdfaReader) resources(n *html.Node, outer rdfaContext, relates bool) (roles rdfaRoles) {
	about, isTyped := r.resource(n, "about"), has(n, "typeof")
	roles.target = cmp.Or(r.resource(n, "resource"), r.resource(n, "href"), r.resource(n, "src"))
	if about == "" && (n.DataAtom == atom.Html || (roles.target == "" && (n.DataAtom == atom.Head || n.DataAtom == atom.Body))) {
		about = outer.object
	}
	switch {
	case relates, has(n, "property") && !has(n, "content") && !has(n, "datatype"):
		roles.subject = cmp.Or(about, outer.object)
		if relates {
			roles.object = roles.target
		}
		roles.typed = about
		if isTyped && about == "" {
			roles.typed = cmp.Or(roles.target, r.blank())
			roles.object = roles.typed
		}
	case isTyped:
		roles.subject = cmp.Or(about, roles.target, r.blank())
		roles.typed = roles.subject
	case has(n, "property"):
		roles.subject = cmp.Or(about, roles.target, outer.object)
	default:
		roles.subject = cmp.Or(about, roles.target)
	}
	return roles
}

func (r *rdfaReader) propertyValue(n *html.Node, outer rdfaContext, roles rdfaRoles, relates bool) statement {
	s := statement{subject: roles.subject, language: outer.language}
	if types := r.terms(dom.Attr(n, "datatype"), outer.vocabulary); len(types) > 0 {
		s.datatype, s.language = types[0], ""
	}
	switch {
	case has(n, "content"):
		s.literal = dom.Attr(n, "content")
	case has(n, "datetime"):
		s.literal = dom.Attr(n, "datetime")
	case !has(n, "datatype") && !relates && roles.target != "":
		s.object = roles.target
	case !has(n, "datatype") && has(n, "typeof") && !has(n, "about"):
		s.object = roles.typed
	default:
		s.literal = r.Text(n, markup.Verbatim)
	}
	return s
}
