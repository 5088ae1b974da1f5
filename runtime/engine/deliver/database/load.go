package database

import (
	"fmt"
	"slices"
	"strings"

	"scrape/runtime/engine/deliver/output"
)

// load is a dataset's rows on their way into a table.
type load struct {
	table string
	items *output.Table
	// columns has one for each of the items', and then one for each of the constants, which are JSON or "".
	columns   []column
	constants []string
	// key holds the positions of an upsert's key.
	key []int
	// row counts those that have been read.
	row int64
}

// each visits the rows' JSON values by column, where "" is null. It refuses a value that its column would not keep.
func (l *load) each(visit func(row []string) error) error {
	var doubtful []int
	for i, field := range l.items.Columns {
		if field.Kinds&^l.columns[i].takes != 0 || l.columns[i].wouldAlter != nil {
			doubtful = append(doubtful, i)
		}
	}
	whole := append(make([]string, len(l.items.Columns)), l.constants...)
	return l.items.EachRow(func(row []string) error {
		l.row++
		for _, i := range doubtful {
			c, kind := l.columns[i], output.KindOf(row[i])
			if kind&^c.takes != 0 || (kind == output.Text && c.wouldAlter != nil && c.wouldAlter(output.CellText(row[i]))) {
				return l.misfit(i, row[i])
			}
		}
		for _, i := range l.key {
			if row[i] == "" {
				return fmt.Errorf("item %d of %s has no %s, which is the key", l.row, l.items.Dataset, l.items.Columns[i].Name)
			}
		}
		copy(whole, row)
		return visit(whole)
	})
}

// misfit is the error for a value of the present row.
func (l *load) misfit(position int, value string) error {
	c := l.columns[position]
	return fmt.Errorf("%.80s, in item %d, does not fit the column %s of the table %s, which is %s; mend the script or the column (the items are kept)",
		value, l.row, c.name, l.table, strings.ToLower(c.sqlType))
}

// names returns the columns' for a statement, each after a prefix.
func (l *load) names(prefix string) string {
	return l.joined(nil, ", ", func(name string) string { return prefix + name })
}

// joined writes a part of a statement for the columns at some positions, or with nil for all, from each one's quoted name.
func (l *load) joined(positions []int, separator string, write func(name string) string) string {
	var parts []string
	for i, c := range l.columns {
		if positions == nil || slices.Contains(positions, i) {
			parts = append(parts, write(quoted(c.name)))
		}
	}
	return strings.Join(parts, separator)
}
