package teach

import (
	"fmt"
	"slices"
	"strings"

	"scrape/runtime/app/learn"
	"scrape/runtime/web/dom"
)

// scraperState is what the page shows of a scraper.
type scraperState struct {
	steps
	File    string      `json:"file"`
	Script  string      `json:"script"`
	Marks   []shownMark `json:"marks"`
	Columns []string    `json:"columns"`
	Items   []shownItem `json:"items"`
}

type shownMark struct {
	Role     role   `json:"role"`
	Name     string `json:"name"`
	IsDetail bool   `json:"detail"`
	IsMany   bool   `json:"many"`
	// Trust says how it does on other pages or rows, and IsWeak that this is not well.
	Trust  string `json:"trust"`
	IsWeak bool   `json:"weak"`
	// Lit and Rejected are elements of the page that is shown.
	Lit      []int `json:"lit"`
	Rejected []int `json:"rejected"`
}

// shownItem is a row of the table, with the page that it is from.
type shownItem struct {
	Page  int      `json:"page"`
	Cells []string `json:"cells"`
}

func (l *scraperLesson) state(shown *page) any {
	s := l.scraper()
	state := scraperState{steps: l.marks.steps(), File: l.server.Script, Script: s.Script(), Marks: []shownMark{}, Columns: []string{}, Items: l.items()}
	fields := slices.Concat(s.Fields, s.Details)
	for _, f := range fields {
		state.Columns = append(state.Columns, f.Name)
	}
	for _, m := range l.marks.now {
		entry := shownMark{Role: m.role, Name: m.Name, IsDetail: m.isDetail, IsMany: m.IsMany, Rejected: shown.numbersOf(m.Rejects)}
		find, rows := s.Links, s.Rows(shown.root)
		if m.role == asNext || shown.isDetail {
			find, rows = s.NextLinks, []dom.Node{shown.root}
		}
		if i := slices.IndexFunc(fields, func(f learn.Field) bool { return f.Name == m.Name }); m.role == asField {
			f := &fields[i]
			find, entry.Trust, entry.IsWeak = f.Values, f.Trust(s.Records != "" && !m.isDetail && !f.IsOfPage), f.Alike < f.Tried || f.Right < f.Examples
			if f.IsOfPage && s.Records != "" {
				entry.Trust = "the same in every row; " + entry.Trust
			}
			if f.Rules == nil {
				entry.Trust, entry.IsWeak = "no rule gives just these", true
			}
		} else if m.role == asLink && !s.HasDetails {
			entry.Trust, entry.IsWeak = "no selector gives just these", true
		}
		var lit []dom.Node
		for i := 0; i < len(rows) && m.isDetail == shown.isDetail; i++ {
			for _, found := range find(rows[i]) {
				lit = append(lit, found.Node)
			}
		}
		entry.Lit = shown.numbersOf(lit)
		state.Marks = append(state.Marks, entry)
	}
	return state
}

// numbersOf leaves out the elements of other pages.
func (p *page) numbersOf(nodes []dom.Node) []int {
	numbers := []int{}
	for _, node := range nodes {
		if number, isHere := p.numbers[node.Raw()]; isHere {
			numbers = append(numbers, number)
		}
	}
	return slices.Compact(numbers)
}

// items returns those that the script would give on the pages at hand.
func (l *scraperLesson) items() []shownItem {
	const mostOfAPage = 50
	s, pages, items := l.scraper(), &l.server.pages, []shownItem{}
	isSeen := map[string]bool{}
	for _, p := range pages.all {
		if p.isDetail || !p.isReady() || (p.id >= len(l.server.URLs) && !s.HasNext) || isSeen[p.root.Document().URL().String()] {
			continue
		}
		isSeen[p.root.Document().URL().String()] = true
		rows := s.Rows(p.root)
		for _, row := range rows[:min(len(rows), mostOfAPage)] {
			if s.Emits(row) {
				items = append(items, shownItem{p.id, cellsOf(s.Fields, row)})
			}
			for _, link := range s.Links(row) {
				detail := pages.find(link.Value, true)
				if detail != nil && detail.isReady() && !slices.ContainsFunc(items, func(item shownItem) bool { return item.Page == detail.id }) {
					items = append(items, shownItem{detail.id, append(cellsOf(s.Fields, row), cellsOf(s.Details, detail.root)...)})
				}
			}
		}
	}
	return items
}

func cellsOf(fields []learn.Field, scope dom.Node) []string {
	cells := make([]string, len(fields))
	for i := range fields {
		var values []string
		for _, found := range fields[i].Values(scope) {
			values = append(values, found.Value)
		}
		cells[i] = fmt.Sprintf("%.300s", strings.Join(values, " · "))
	}
	return cells
}
