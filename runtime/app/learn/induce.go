package learn

import (
	"cmp"
	"slices"

	"scrape/runtime/web/dom"
)

// lesson is what a rule is to give within one page or record. With no values, it is to give nothing.
type lesson struct {
	scope  dom.Node
	values []string
}

// verdict is how a rule does on the lessons.
type verdict struct {
	Rule
	// isRight and gives are by lesson.
	isRight, gives []bool
	right, wrong   int
}

func judge(rule Rule, lessons []lesson) verdict {
	v := verdict{Rule: rule}
	penalty := 0
	for _, l := range lessons {
		values, isByOrder := rule.apply(l.scope)
		isRight := slices.Equal(values, l.values)
		v.isRight, v.gives = append(v.isRight, isRight), append(v.gives, len(values) > 0)
		if isRight && len(values) > 0 {
			v.right++
		} else if !isRight && len(values) > 0 {
			v.wrong++
		}
		if isRight && isByOrder {
			penalty = max(penalty, costByOrder)
			if all := rule.matches(l.scope); !dom.AreAlike(all[0].Raw(), all[1].Raw()) {
				penalty = costByChance
			}
		}
	}
	v.cost += penalty
	return v
}

func better(a, b verdict) int {
	return cmp.Or(b.right-a.right, a.wrong-b.wrong, a.cost-b.cost, len(a.CSS)+len(a.Pattern)-len(b.CSS)-len(b.Pattern))
}

// propose returns the rules that are right in one lesson.
func propose(l lesson, isPlural bool, accepts func(Rule) bool) (rules []Rule) {
	const patternsKept = 12
	for _, p := range placesOf(l.values[0], l.scope) {
		p.IsPlural = isPlural
		patterns := patternsFor(l.values[0], p.text)
		slices.SortStableFunc(patterns, func(a, b pattern) int { return a.cost - b.cost })
		if len(patterns) == 0 || (isPlural && (p.text != l.values[0] || p.Method == OwnText || p.Method == TextAfter)) {
			continue
		}
		selectors := selectorsFor(p.element, l.scope)
		if p.Method == TextAfter {
			selectors = labelSelectors(p.element, l.scope)
			p.cost += 2
		}
		for _, selector := range selectors {
			rule := p.Rule
			rule.CSS, rule.Pattern = selector.css, patterns[0].source
			if !accepts(rule) {
				continue
			} else if values, _ := rule.apply(l.scope); !slices.Equal(values, l.values) {
				continue
			}
			for _, pattern := range patterns[:min(len(patterns), patternsKept)] {
				rule.Pattern, rule.cost = pattern.source, p.cost+selector.cost+pattern.cost
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// rank returns the verdicts on the rules that the lessons suggest, the best first.
func rank(lessons []lesson, isPlural bool, accepts func(Rule) bool) (verdicts []verdict) {
	const mostTeachers, mostJudged = 5, 1500
	var rules []Rule
	teachers := 0
	for _, l := range lessons {
		if len(l.values) > 0 && teachers < mostTeachers {
			proposed := propose(l, isPlural, accepts)
			rules, teachers = append(rules, proposed...), teachers+min(1, len(proposed))
		}
	}
	slices.SortStableFunc(rules, func(a, b Rule) int { return a.cost - b.cost })
	judged, perfect, cheapest := map[Rule]bool{}, 0, 0
	for _, rule := range rules {
		key := rule
		key.cost = 0
		if judged[key] {
			continue
		} else if len(judged) == mostJudged || (perfect > 0 && rule.cost > cheapest+costByChance) {
			break
		}
		judged[key] = true
		v := judge(rule, lessons)
		verdicts = append(verdicts, v)
		if !slices.Contains(v.isRight, false) {
			perfect++
			if perfect == 1 {
				cheapest = v.cost
			}
		}
	}
	slices.SortStableFunc(verdicts, better)
	return verdicts
}

// induce returns rules to try in turn, and in how many lessons they give the right value. One rule is enough unless the
// pages are built in different ways.
func induce(verdicts []verdict, lessons []lesson) (rules []Rule, right int) {
	const mostAlternatives = 3
	if len(verdicts) == 0 {
		return nil, 0
	}
	chosen := verdicts[:1:1]
	for right = rightInTurn(chosen); right < len(lessons) && len(chosen) < mostAlternatives && !chosen[0].IsPlural; {
		best, most := chosen, right
		for _, v := range verdicts {
			for _, tried := range [][]verdict{append(slices.Clone(chosen), v), append([]verdict{v}, chosen...)} {
				if count := rightInTurn(tried); count > most {
					best, most = tried, count
				}
			}
		}
		if most == right {
			break
		}
		chosen, right = best, most
	}
	for _, v := range chosen {
		rules = append(rules, v.Rule)
	}
	return rules, right
}

func rightInTurn(verdicts []verdict) (right int) {
	for i := range verdicts[0].isRight {
		first := max(0, slices.IndexFunc(verdicts, func(v verdict) bool { return v.gives[i] }))
		if verdicts[first].isRight[i] {
			right++
		}
	}
	return right
}

func anyRule(Rule) bool { return true }
