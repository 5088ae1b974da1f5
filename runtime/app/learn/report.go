package learn

import (
	"cmp"
	"fmt"
)

// Report says in lines what has been learnt, and how well it fits the examples.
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
			lines = append(lines, fmt.Sprintf("%s: %d of %d right, by %s", f.Name, f.Right, f.Examples, f.Expression(s.Receiver())))
		}
		for _, note := range f.Notes {
			lines = append(lines, "  "+note)
		}
	}
	return lines
}
