package learn

import (
	"cmp"
	"fmt"
)

// Report says in lines what has been learnt, and how it does on what it was not taught.
func (s *Scraper) Report() (lines []string) {
	if s.Records != "" {
		lines = append(lines, fmt.Sprintf("a list: %q, with %d on the first page", s.Records, s.RecordCount))
	}
	if s.HasNext {
		lines = append(lines, "its next link: "+cmp.Or(s.Next, "by page:next_page()"))
	}
	for _, f := range s.Fields {
		if f.Rules == nil {
			lines = append(lines, f.Name+": not learnt")
		} else {
			lines = append(lines, fmt.Sprintf("%s: %s, by %s", f.Name, f.Trust(s.Records != ""), f.Expression(s.Receiver())))
		}
		for _, note := range f.Notes {
			lines = append(lines, "  "+note)
		}
	}
	return lines
}

// Trust says how far a field's rules have been seen to hold.
func (f *Field) Trust(isOfList bool) string {
	text := "tried on no other page"
	if f.Tried > 0 {
		text = fmt.Sprintf("a like value %s %d of %d other %s", map[bool]string{true: "in", false: "on"}[isOfList], f.Alike, f.Tried, map[bool]string{true: "rows", false: "pages"}[isOfList])
	}
	if f.Right < f.Examples {
		text += fmt.Sprintf(", and right in only %d of %d examples", f.Right, f.Examples)
	}
	return text
}
