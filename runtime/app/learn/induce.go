package learn

import (
	"cmp"
	"math"
	"slices"

	"scrape/runtime/web/dom"
)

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
		values, isByOrder := l.apply(rule)
		isRight := slices.Equal(values, l.values)
		v.isRight, v.gives = append(v.isRight, isRight), append(v.gives, len(values) > 0)
		if isRight && len(values) > 0 {
			v.right++
		} else if !isRight && len(values) > 0 {
			v.wrong++
		}
		if isRight && isByOrder {
			penalty = max(penalty, costByOrder)
			if all := l.read(rule); !dom.AreAlike(all[0].node.Raw(), all[1].node.Raw()) {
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

// propose returns the rules that may be right in one lesson.
func propose(l lesson, isPlural bool, known evidence) (rules []Rule) {
	const patternsKept = 12
	for _, p := range placesOf(l.values[0], l.scope) {
		p.IsPlural = isPlural
		patterns := []pattern{{}}
		if !isPlural {
			patterns = patternsFor(l.values[0], p.text, known.vocabulary)
		} else if p.text != l.values[0] || p.Method == OwnText || p.Method == TextAfter {
			continue
		}
		slices.SortStableFunc(patterns, func(a, b pattern) int { return a.cost - b.cost })
		selectors := selectorsFor(p.element, l.scope)
		if p.Method == TextAfter {
			selectors = labelSelectors(p.element, l.scope)
			p.cost += 2
		}
		for _, selector := range known.widen(selectors) {
			for _, pattern := range patterns[:min(len(patterns), patternsKept)] {
				rule := p.Rule
				rule.CSS, rule.Pattern, rule.cost = selector.css, pattern.source, p.cost+selector.cost+pattern.cost
				rules = append(rules, rule)
			}
		}
	}
	return rules
}

// rank returns the verdicts on the rules that the lessons suggest, the best first. They are judged from the cheapest on,
// until no other can win.
func rank(lessons []lesson, isPlural bool, accepts func(Rule) bool, known evidence) (verdicts []verdict) {
	const mostTeachers, mostJudged = 5, 1500
	type candidate struct {
		Rule
		teacher int
	}
	var candidates []candidate
	for i, teachers := 0, 0; i < len(lessons) && teachers < mostTeachers; i++ {
		if len(lessons[i].values) > 0 {
			proposed := propose(lessons[i], isPlural, known)
			teachers += min(1, len(proposed))
			for _, rule := range proposed {
				candidates = append(candidates, candidate{rule, i})
			}
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return a.cost - b.cost })
	judged, cheapest := map[Rule]bool{}, math.MaxInt
	for _, c := range candidates {
		key, teacher := c.Rule, lessons[c.teacher]
		key.cost = 0
		if len(judged) == mostJudged || c.cost > cheapest {
			break
		} else if judged[key] || !known.allows(c.CSS) || !accepts(c.Rule) {
			continue
		} else if values, _ := teacher.apply(c.Rule); !slices.Equal(values, teacher.values) {
			continue
		}
		judged[key] = true
		v := judge(c.Rule, lessons)
		v.cost += known.cost(c.Rule, lessons)
		verdicts = append(verdicts, v)
		if !slices.Contains(v.isRight, false) {
			cheapest = min(cheapest, v.cost)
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
