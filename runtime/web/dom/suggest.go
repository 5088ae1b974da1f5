package dom

import (
	"cmp"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Brief shows a node on one line, by its start tag and the beginning of its text.
func (n Node) Brief() string {
	if n.node.Type != html.ElementNode {
		return "document"
	}
	const attributesShown, longestValue, longestText = 4, 50, 60
	brief := "<" + n.Tag()
	for i := range n.node.Attr[:min(len(n.node.Attr), attributesShown)] {
		brief += fmt.Sprintf(` %s="%s"`, qualifiedKey(&n.node.Attr[i]), shorten(n.node.Attr[i].Val, longestValue))
	}
	if len(n.node.Attr) > attributesShown {
		brief += " …"
	}
	return strings.TrimSpace(brief + "> " + shorten(n.Text(), longestText))
}

func shorten(text string, runes int) string {
	text = strings.Join(strings.Fields(text), " ")
	if short := fmt.Sprintf("%.*s", runes, text); short != text {
		return short + "…"
	}
	return text
}

// proposal is a selector with how likely it is to break; lower is better.
type proposal struct {
	css  string
	cost int
}

// The costs of a selector's parts.
const (
	costMarker   = 1 // an id, itemprop or test id
	costClass    = 2
	costLabel    = 3
	costTag      = 4
	costStep     = 1
	costNotFirst = 4 // it finds the element only as one of a list
	costPosition = 20
)

// Suggest returns selectors, from n, for the elements that show some text: the likeliest to survive a change of
// the site come first.
func (n Node) Suggest(text string) []string {
	const mostSuggested, mostTargets = 5, 3
	var proposals []proposal
	targets := n.showing(text)
	for rank, target := range targets[:min(len(targets), mostTargets)] {
		for _, p := range n.proposalsFor(target) {
			proposals = append(proposals, proposal{p.css, p.cost + rank})
		}
	}
	slices.SortStableFunc(proposals, func(a, b proposal) int { return cmp.Or(a.cost-b.cost, len(a.css)-len(b.css)) })
	var suggested []string
	for _, p := range proposals {
		// A longer way to say what a better one says is no help.
		if len(suggested) < mostSuggested && !slices.ContainsFunc(suggested, func(better string) bool {
			return better == p.css || (strings.HasSuffix(p.css, " "+better) && len(suggested) > 1)
		}) {
			suggested = append(suggested, p.css)
		}
	}
	return suggested
}

// showing returns the innermost visible elements that hold the text, those that hold least else first.
func (n Node) showing(text string) (found []*html.Node) {
	wanted := strings.ToLower(strings.Join(strings.Fields(text), " "))
	extra := map[*html.Node]int{}
	var search func(*html.Node) bool
	search = func(at *html.Node) bool {
		shown := strings.ToLower(Node{n.doc, at}.Text())
		if wanted == "" || !strings.Contains(shown, wanted) {
			return false
		}
		deeper := false
		for child := range at.ChildNodes() {
			if child.Type == html.ElementNode && (n.doc.isXML || !IsInvisible(child)) && search(child) {
				deeper = true
			}
		}
		if !deeper && at != n.node {
			found, extra[at] = append(found, at), len(shown)-len(wanted)
		}
		return true
	}
	search(n.node)
	slices.SortStableFunc(found, func(a, b *html.Node) int { return extra[a] - extra[b] })
	return found
}

// proposalsFor tries the target's own steps, alone and under each ancestor's, and its label.
func (n Node) proposalsFor(target *html.Node) (kept []proposal) {
	const ancestorsTried = 8
	own := stepsFor(target)
	tried := slices.Concat(own, n.labelled(target))
	for ancestor, depth := target.Parent, 0; ancestor != n.node && depth < ancestorsTried; ancestor, depth = ancestor.Parent, depth+1 {
		for _, outer := range stepsFor(ancestor) {
			for _, inner := range own {
				cost := costStep + depth/2 + (outer.cost+inner.cost+1)/2 + costStep
				tried = append(tried, proposal{outer.css + " " + inner.css, cost})
			}
		}
	}
	hasExact := false
	for _, p := range tried {
		if first, alike := n.finds(p.css, target); first {
			kept, hasExact = append(kept, p), true
		} else if alike {
			kept = append(kept, proposal{p.css, p.cost + costNotFirst})
		}
	}
	if !hasExact {
		kept = append(kept, proposal{n.pathTo(target), costPosition})
		slices.SortStableFunc(kept, func(a, b proposal) int { return a.cost - b.cost })
		const listsKept = 3
		kept = slices.Delete(kept, min(listsKept, len(kept)-1), len(kept)-1)
	}
	return kept
}

// finds reports whether the target is a selector's first match, or one of several that all lie in the same way.
func (n Node) finds(css string, target *html.Node) (first, alike bool) {
	selector, err := compileSelector(css)
	if err != nil {
		return false, false
	}
	found, count := false, 0
	alike = true
	for match := range n.Select(selector) {
		count++
		first, found = first || (count == 1 && match.node == target), found || match.node == target
		alike = alike && sameAncestry(match.node, target)
	}
	// A bare tag that is first by chance among unlike ones would not last.
	return first && (alike || strings.ContainsAny(css[strings.LastIndexByte(css, ' ')+1:], ".#[")), found && alike
}

func sameAncestry(a, b *html.Node) bool {
	for ; a != nil && b != nil && a != b; a, b = a.Parent, b.Parent {
		if a.Data != b.Data || firstClass(a.Parent) != firstClass(b.Parent) {
			return false
		}
	}
	return a == b
}

// firstClass returns the first class that says what an element is, or "".
func firstClass(element *html.Node) string {
	classes, _ := attribute(element, "class")
	for class := range strings.FieldsSeq(classes) {
		if isMeaningful(class) && !stylingClass().MatchString(class) {
			return class
		}
	}
	return ""
}

var markerAttributes = []string{"itemprop", "data-testid", "data-test", "data-qa", "data-cy", "property", "rel", "name"}

// stepsFor returns the compound selectors that describe an element without its place.
func stepsFor(element *html.Node) (steps []proposal) {
	tag := escapeName(element.Data)
	if id, _ := attribute(element, "id"); isMeaningful(id) && !strings.ContainsFunc(id, unicode.IsDigit) {
		steps = append(steps, proposal{"#" + escapeName(id), costMarker})
	}
	for _, name := range markerAttributes {
		if value, _ := attribute(element, name); isMeaningful(value) && !strings.HasPrefix(value, "no") {
			steps = append(steps, proposal{fmt.Sprintf("[%s='%s']", name, value), costMarker})
		}
	}
	classes, _ := attribute(element, "class")
	for class := range strings.FieldsSeq(classes) {
		if isMeaningful(class) && !stylingClass().MatchString(class) && len(steps) < 6 {
			steps = append(steps, proposal{"." + escapeName(class), costClass})
		}
	}
	switch element.DataAtom {
	case atom.Html, atom.Body:
	case atom.H1, atom.Main, atom.Article, atom.Time:
		steps = append(steps, proposal{tag, costClass})
	default:
		steps = append(steps, proposal{tag, costTag})
	}
	return steps
}

// stylingClass matches the classes that say how an element looks or what state it is in, not what it is.
var stylingClass = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(-?[mp][trblxyse]?-.*|(col|w|h|d|bg|font|gap|grid|flex|justify|items|align|border|rounded|shadow|pull|float|is|has)(-.*)?|` +
		`text-(xs|sm|md|base|lg|\d?xl|left|right|center|muted|white|black|[a-z]+-\d+)|row|container|clearfix|active|selected|first|last|odd|even|` +
		`block|inline|relative|absolute|hidden|bold|left|right|center|small|large)$`)
})

// generatedName matches what build tools make up, such as css-1x2y3z, sc-bdVaJa and title__3xK9a.
var generatedName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(css|sc|jsx|svelte|emotion|ember|ng|_)[-_\d]|\d{3}|\d[a-zA-Z]+\d|[a-zA-Z]\d+[a-zA-Z]|[_-]\d+[a-zA-Z]{2}|[a-z][A-Z]{2}[a-z]|^[a-z]{1,2}([A-Z][a-z]?){2}`)
})

func isMeaningful(name string) bool {
	const longest = 40
	return len(name) > 1 && len(name) <= longest && !generatedName().MatchString(name) &&
		!strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '-' && r != '_' })
}

func escapeName(name string) string { return strings.NewReplacer(":", `\:`, ".", `\.`).Replace(name) }

// labelled returns a selector by the short text before the target or its parent, as in a table of properties.
func (n Node) labelled(target *html.Node) []proposal {
	const longestLabel = 30
	path := escapeName(target.Data)
	for at, depth := target, 0; at.Parent != n.node && depth < 2; at, depth = at.Parent, depth+1 {
		if label := previousElement(at); label != nil {
			text := Node{n.doc, label}.Text()
			isLabel := label.DataAtom == atom.Th || label.DataAtom == atom.Dt || label.DataAtom == atom.Label || label.DataAtom == atom.Td ||
				strings.HasSuffix(text, ":")
			text = strings.TrimRight(text, ": ")
			if !isLabel || text == "" || len(text) > longestLabel || strings.ContainsAny(text, `'"\0123456789`) {
				return nil
			}
			return []proposal{{fmt.Sprintf("%s:contains('%s') + %s", escapeName(label.Data), text, path), costLabel}}
		}
		path = escapeName(at.Parent.Data) + " " + path
	}
	return nil
}

// pathTo returns the shortest path by position whose first match is the target.
func (n Node) pathTo(target *html.Node) (path string) {
	for at := target; at != n.node; at = at.Parent {
		step := escapeName(at.Data)
		if place := n.doc.place(at, false, true); place > 1 {
			step += fmt.Sprintf(":nth-of-type(%d)", place)
		}
		path = strings.TrimSuffix(step+" > "+path, " > ")
		if selector, err := compileSelector(path); err == nil {
			for match := range n.SelectFirst(selector) {
				if match.node == target {
					return path
				}
			}
		}
	}
	return "> " + path
}

// Steps yields the compound selectors that describe an element without its place, each with how likely it is to
// break: 1 for a marker such as an id, 2 for a class, 4 for a mere tag.
func Steps(element *html.Node) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		for _, step := range stepsFor(element) {
			if !yield(step.css, step.cost) {
				return
			}
		}
	}
}

// AreAlike reports whether two elements lie in the same way, as the members of a list do.
func AreAlike(a, b *html.Node) bool { return sameAncestry(a, b) }
