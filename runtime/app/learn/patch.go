package learn

import (
	"regexp"
	"slices"
	"strings"
)

// call finds a record's method with its selector written out: the receiver, and the selector's string. It is nil
// for a selector that is no UTF-8.
func (r Repair) call() *regexp.Regexp {
	selector := regexp.QuoteMeta(r.Selector)
	escaped := strings.NewReplacer(`\\`, `\\\\`, `"`, `\\?"`, `'`, `\\?'`).Replace(selector)
	literal := `("` + escaped + `"|'` + escaped + `'|\[\[` + selector + `\]\])`
	expression, _ := regexp.Compile(`(\w*):` + r.Method + `(\s*\(?\s*)` + literal + `(\s*\))?`)
	return expression
}

// line returns the line with the record's call that is nearest to where that was, or -1.
func (r Repair) line(lines []string) int {
	best, call := -1, r.call()
	for i, line := range lines {
		if distance := func(at int) int { return max(at+1-r.Line, r.Line-at-1) }; call != nil && call.MatchString(line) && (best < 0 || distance(i) < distance(best)) {
			best = i
		}
	}
	return best
}

// IsIn reports whether a source still has the selector that failed.
func (r Repair) IsIn(source string) bool { return r.line(slices.Collect(strings.Lines(source))) >= 0 }

// Apply returns a source with the repair made.
func (r Repair) Apply(source string) string {
	lines := slices.Collect(strings.Lines(source))
	at := r.line(lines)
	if at < 0 || r.Rule == nil {
		return source
	}
	old, call := ruleOf(r.SelectorRecord), r.call()
	lines[at] = call.ReplaceAllStringFunc(lines[at], func(text string) string {
		parts := call.FindStringSubmatch(text)
		if receiver := parts[1]; r.Rule.Method != old.Method || r.Rule.Pattern != "" || r.Rule.CSS == "" {
			if receiver == "" { // it is a longer expression, which only a method can follow
				plain := *r.Rule
				plain.Pattern = ""
				return plain.lua("")
			}
			return r.Rule.lua(receiver)
		}
		return parts[1] + ":" + r.Method + parts[2] + quote(r.Rule.CSS) + parts[4]
	})
	return strings.Join(lines, "")
}

// Describe returns the new call, for a report.
func (r Repair) Describe() string {
	if old := ruleOf(r.SelectorRecord); r.Rule.Method == old.Method && r.Rule.Pattern == "" {
		return quote(r.Rule.CSS)
	}
	return r.Rule.lua("")
}
