package learn

import (
	"slices"
	"strings"
	"unicode"

	"scrape/runtime/web/dom"
)

// evidence is what is known of a site besides one field's lessons. The zero value is nothing.
type evidence struct {
	vocabulary
	// siblings are other pages, or other records of the list, whose values nobody has given.
	siblings []lesson
	// exclusion is a :not() that keeps a selector from what has been rejected, or "".
	exclusion string
}

// widen adds to selectors their forms with the exclusion.
func (e evidence) widen(selectors []proposal) []proposal {
	for _, p := range selectors {
		if e.exclusion != "" && p.css != "" {
			selectors = append(selectors, proposal{p.css + e.exclusion, p.cost + costStep})
		}
	}
	return selectors
}

// vocabulary tells the words of a site's template from those of one item, which no rule may rely on.
type vocabulary struct {
	// values are those of all the examples' fields, and texts the whole text of each page or record.
	values, texts []string
}

func newEvidence(examples []Example, scopes, siblings []dom.Node) evidence {
	var e evidence
	for _, example := range examples {
		for _, v := range example.Values {
			e.values = append(e.values, v.Texts...)
		}
	}
	for _, sibling := range siblings {
		e.siblings = append(e.siblings, newLesson(sibling, nil))
	}
	for _, scope := range slices.Concat(scopes, siblings) {
		e.texts = append(e.texts, scope.Text())
	}
	return e
}

// isTemplates takes a word or a phrase. A label must hold none of the values. Any other must be no part of a name among
// them either, and a name or a number must be on more pages than one.
func (v vocabulary) isTemplates(text string, isLabel bool) bool {
	if strings.ContainsFunc(text, unicode.IsUpper) && slices.ContainsFunc(v.values, func(value string) bool {
		return (!isLabel && indexOfWhole(value, text) >= 0) || (len(value) > len("word") && indexOfWhole(text, value) >= 0)
	}) {
		return false
	} else if isLabel {
		return true
	}
	pages := 0
	for i := 0; i < len(v.texts) && pages < 2; i++ {
		if strings.Contains(v.texts[i], text) {
			pages++
		}
	}
	return pages == 2 || (!strings.ContainsFunc(text, unicode.IsDigit) && (len(v.texts) < 2 || !strings.ContainsFunc(text, unicode.IsUpper)))
}

// allows reports whether the text that a selector goes by, if any, is the template's.
func (v vocabulary) allows(css string) bool {
	_, rest, hasText := strings.Cut(css, "('")
	text, _, _ := strings.Cut(rest, "')")
	return !hasText || v.isTemplates(text, strings.HasSuffix(text, ":"))
}

// likeness is what the values of a field's lessons have in common.
type likeness struct {
	// kind is "" unless they are all of one.
	kind string
	// label is the start of the one before them all, or "".
	label                            string
	longest                          int
	areNumeric, areFormer, allDiffer bool
}

func likenessOf(rule Rule, lessons []lesson) likeness {
	var values []string
	like := likeness{areNumeric: true}
	for _, l := range lessons {
		if len(l.values) == 0 {
			continue
		}
		value := l.values[0]
		if len(values) == 0 {
			like.kind, like.label = kindOf(value), l.labelOf(rule)
		}
		if kindOf(value) != like.kind {
			like.kind = ""
		}
		if l.labelOf(rule) != like.label {
			like.label = ""
		}
		values, like.longest, like.areNumeric = append(values, value), max(like.longest, len(value)), like.areNumeric && shapeOf(value) != ""
		like.areFormer = like.areFormer || (like.kind == priceKind && l.givesFormer(rule))
	}
	like.allDiffer = len(values) > 1 && len(slices.Compact(slices.Sorted(slices.Values(values)))) == len(values)
	return like
}

func (like likeness) fits(value string) bool {
	return (like.kind == "" || kindOf(value) == like.kind) && (!like.areNumeric || shapeOf(value) != "") && len(value) <= 5*like.longest+40
}

// try counts the siblings in which rules, tried in turn, give a value like the lessons', and those in which they give another.
func (e evidence) try(rules []Rule, lessons []lesson) (alike, unlike int) {
	like, seen := likenessOf(rules[0], lessons), map[string]bool{}
	for _, sibling := range e.siblings {
		for _, rule := range rules {
			values, _ := sibling.apply(rule)
			if len(values) == 0 || values[0] == "" {
				continue
			}
			// A text that comes again where the examples all differ is likelier the template's than a value.
			isRepeat := like.allDiffer && like.kind == "" && !rule.IsPlural && seen[values[0]]
			isOthers := like.label != "" && !slices.Contains([]string{"", like.label}, sibling.labelOf(rule))
			if !like.fits(values[0]) || isRepeat || isOthers || (like.kind == priceKind && !like.areFormer && sibling.givesFormer(rule)) {
				unlike++
			} else {
				alike++
			}
			seen[values[0]] = true
			break
		}
	}
	return alike, unlike
}

// cost is what a rule's misses among the siblings add to its own. A wrong value is worse than none.
func (e evidence) cost(rule Rule, lessons []lesson) int {
	if len(e.siblings) == 0 {
		return 0
	}
	alike, unlike := e.try([]Rule{rule}, lessons)
	return (costNoValue*(len(e.siblings)-alike-unlike) + costOddValue*unlike) / len(e.siblings)
}
