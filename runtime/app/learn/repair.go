package learn

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"scrape/runtime/engine/health"
	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
)

// Repair is what has become of a selector that no longer finds what it did.
type Repair struct {
	*health.SelectorRecord
	// Rule is nil where its values are found nowhere; Nearest is then the text most like the first.
	Rule    *Rule
	Nearest string
	// Doubt, if set, is why Rule is nil although its values are there.
	Doubt string
}

// Repairs tries each record on its pages as they are now, and returns those that fail. Pages are by URL; records
// with none of theirs are passed over.
func Repairs(records []health.SelectorRecord, pages map[string]dom.Node) (repairs []Repair) {
	r := repairer{pages: pages}
	// A row's selectors can be judged only once the row is found.
	for _, isNested := range []bool{false, true} {
		for i := range records {
			if w := &records[i]; (w.Found[0].Within != "") == isNested {
				if repair, isNeeded := r.check(w); isNeeded {
					repairs = append(repairs, repair)
				}
			}
		}
	}
	return repairs
}

type repairer struct {
	pages map[string]dom.Node
	// finders are the working selectors by which the script gets nodes, in the order of their use.
	finders []string
}

func ruleOf(w *health.SelectorRecord) Rule {
	rule := Rule{CSS: w.Selector, Method: Method(strings.TrimSuffix(w.Method, "s")), Attribute: w.Attribute, IsPlural: strings.HasSuffix(w.Method, "s")}
	switch w.Method {
	case "follow":
		rule.Method, rule.IsPlural = Link, true
	case "all", "find", "html", "table", "form":
		rule.Method, rule.IsPlural = Text, w.Method == "all"
	}
	return rule
}

func givesNodes(w *health.SelectorRecord) bool {
	return slices.Contains([]string{"all", "find", "html", "table", "form"}, w.Method)
}

func (r *repairer) check(w *health.SelectorRecord) (repair Repair, isNeeded bool) {
	old, repair := ruleOf(w), Repair{SelectorRecord: w}
	var lessons []lesson
	matching, agreeing := 0, 0
	for _, found := range w.Found {
		scope, isThere := r.scopeOf(found)
		if !isThere {
			continue
		}
		values, _ := old.apply(scope)
		lessons, matching = append(lessons, newLesson(scope, found.Values)), matching+min(1, len(values))
		if slices.ContainsFunc(values, func(value string) bool { return slices.Contains(found.Values, value) }) {
			agreeing++
		}
	}
	// One that matches and gives other values is broken only if all the old ones are elsewhere; prices do change.
	isNeeded = len(lessons) > 0 && matching == 0
	if isNeeded || (len(lessons) > 1 && agreeing == 0 && !givesNodes(w) && !old.IsPlural) {
		takesFormer := namesFormer(w.Selector) || regexp.MustCompile(`\b(s|del)\b`).MatchString(w.Selector)
		switch rule, right := replacement(w, old, lessons, takesFormer); {
		case rule != nil && (right == len(lessons) || (isNeeded && 2*right > len(lessons))):
			repair.Rule, old, isNeeded = rule, *rule, true
		case rule != nil:
			repair.Doubt = fmt.Sprintf("%s gives the old value in only %d of %d places", rule.lua(""), right, len(lessons))
		case isNeeded:
			repair.Nearest, _ = nearest(lessons[0].values[0], lessons[0].scope)
			if former, _ := replacement(w, old, lessons, true); former != nil {
				repair.Doubt = "only " + former.lua("") + " gives the old value, where it is struck out or named as a former one, or a lower price is beside it"
			}
		}
	}
	if givesNodes(w) {
		r.finders = append(r.finders, old.CSS)
	}
	return repair, isNeeded
}

// scopeOf finds the page, or the node in it that is most like the one that the selector was used on.
func (r *repairer) scopeOf(found health.SelectorValue) (dom.Node, bool) {
	page, isFetched := r.pages[found.URL]
	if !isFetched || found.Within == "" {
		return page, isFetched
	}
	var nodes []dom.Node
	for _, css := range r.finders {
		nodes = append(nodes, Rule{CSS: css}.matches(page)...)
	}
	return mostAlike(found.Within, nodes)
}

// mostAlike goes by shared words, since a redesign adds and drops some; a lost word weighs four added ones. Of equals it takes the first.
func mostAlike(text string, nodes []dom.Node) (best dom.Node, found bool) {
	wanted, most := strings.Fields(text), 0.5
	set := markup.Set{}
	for _, word := range wanted {
		set[word] = true
	}
	for _, n := range nodes {
		words, shared := strings.Fields(health.Excerpt(n.Text())), 0
		for _, word := range words {
			if set[word] {
				shared++
			}
		}
		if likeness := 5 * float64(min(shared, len(wanted))) / float64(len(words)+4*len(wanted)); likeness > most {
			best, found, most = n, true, likeness
		}
	}
	return best, found
}

// replacement keeps to the script's method, but for a plain text, which may now need any. Without takesFormer,
// it passes over a rule that gives a struck or former value anywhere: that is where an old price goes when it changes.
func replacement(w *health.SelectorRecord, old Rule, lessons []lesson, takesFormer bool) (*Rule, int) {
	isCurrent := func(r Rule) bool {
		return takesFormer || givesNodes(w) || !slices.ContainsFunc(lessons, func(l lesson) bool { return l.givesFormer(r) || l.givesUndercut(r) })
	}
	if old.IsPlural || givesNodes(w) {
		return byElements(old, givesNodes(w), lessons, isCurrent), len(lessons)
	}
	var scopes []dom.Node
	for _, l := range lessons {
		scopes = append(scopes, l.scope)
	}
	verdicts := rank(lessons, false, func(r Rule) bool {
		return (w.Method == "text" || (r.Method == old.Method && r.Attribute == old.Attribute && r.Pattern == "")) && isCurrent(r)
	}, newEvidence(nil, scopes, nil))
	if len(verdicts) == 0 {
		return nil, 0
	}
	return &verdicts[0].Rule, verdicts[0].right
}

// byElements finds the elements again, and then the selector that has the most of them and the fewest unlike ones.
func byElements(old Rule, isLoose bool, lessons []lesson, accepts func(Rule) bool) (best *Rule) {
	targets := make([][]dom.Node, len(lessons))
	var proposals []proposal
	for i, l := range lessons {
		var elements []dom.Node
		for n := range dom.Elements(l.scope.Raw()) {
			if n != l.scope.Raw() && n.Data != "html" && n.Data != "body" {
				elements = append(elements, l.scope.Document().Wrap(n))
			}
		}
		for _, value := range l.values {
			same := slices.DeleteFunc(slices.Clone(elements), func(n dom.Node) bool { text, _ := old.read(n); return health.Excerpt(text) != value })
			if alike, found := mostAlike(value, elements); len(same) == 0 && isLoose && found {
				same = []dom.Node{alike}
			}
			for _, n := range same[:min(len(same), mostPlaces)] {
				targets[i], proposals = append(targets[i], n), append(proposals, selectorsFor(n.Raw(), l.scope)...)
			}
		}
	}
	slices.SortStableFunc(proposals, func(a, b proposal) int { return a.cost - b.cost })
	const mostTried = 600
	most, tried := 0, map[string]bool{}
	for _, p := range proposals {
		if tried[p.css] || len(tried) == mostTried {
			continue
		}
		rule, score := old, 0
		rule.CSS, tried[p.css] = p.css, true
		for i, l := range lessons {
			score += coverage(rule, l.scope, targets[i])
		}
		if score > most && accepts(rule) {
			best, most = &rule, score
		}
	}
	return best
}

// coverage counts the different values among the targets that a rule matches; it is 0 if the rule matches unlike elements too.
func coverage(rule Rule, scope dom.Node, targets []dom.Node) int {
	matches, values := rule.matches(scope), map[string]bool{}
	if !rule.IsPlural {
		matches = matches[:min(len(matches), 1)]
	}
	for _, match := range matches {
		if slices.Contains(targets, match) {
			text, _ := rule.read(match)
			values[text] = true
		} else if !slices.ContainsFunc(targets, func(target dom.Node) bool { return dom.AreAlike(match.Raw(), target.Raw()) }) {
			return 0
		}
	}
	return len(values)
}
