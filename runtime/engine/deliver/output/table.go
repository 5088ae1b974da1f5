package output

import (
	"maps"
	"slices"
	"strings"
	"unicode/utf8"
)

// Column is a field, with the kinds of value that it has in any item.
type Column struct {
	Name  string
	Kinds Kind
}

// Table is a dataset's items as rows: one column for each field of any item, in order of first appearance.
type Table struct {
	Dataset string
	Columns []Column
	Rows    int64

	items       Items
	index       map[string]int
	hasNonASCII bool
}

// column returns the position of a field, which it adds if it is new. Most items have their fields in the same order,
// so the likely position saves a look-up.
func (t *Table) column(name string, likely int) int {
	if likely < len(t.Columns) && t.Columns[likely].Name == name {
		return likely
	}
	position, isKnown := t.index[name]
	if !isKnown {
		if t.index == nil {
			t.index = map[string]int{}
		}
		position, name = len(t.Columns), strings.Clone(name)
		t.index[name], t.Columns = position, append(t.Columns, Column{Name: name})
	}
	return position
}

func (t *Table) addColumns(columns ...Column) {
	for _, column := range columns {
		position := t.column(column.Name, 0)
		t.Columns[position].Kinds |= column.Kinds
	}
}

// EachRow visits each item's JSON values by column; a missing or null one is "". The row is reused.
func (t *Table) EachRow(visit func(row []string) error) error {
	row := make([]string, len(t.Columns))
	return t.items(func(item []byte) error {
		clear(row)
		position := -1
		EachField(ObjectOf(item), func(name, value string) {
			position = t.column(name, position+1)
			if value != "null" {
				row[position] = value
			}
		})
		return visit(row)
	})
}

// EmptyColumn stands in for a table's columns where it has none, in the formats that cannot do without.
const EmptyColumn = "_empty"

// Shapes learns the tables that a run's items make. The zero value has seen no item.
type Shapes struct{ tables map[string]*Table }

// Add takes an item's fields. Unless it isRow, the item itself is not delivered.
func (s *Shapes) Add(item []byte, isRow bool) {
	dataset := DatasetOf(item)
	t := s.tables[dataset]
	if t == nil {
		if s.tables == nil {
			s.tables = map[string]*Table{}
		}
		t = &Table{}
		s.tables[dataset] = t
	}
	if isRow {
		t.Rows++
	}
	t.hasNonASCII = t.hasNonASCII || slices.ContainsFunc(item, func(b byte) bool { return b >= utf8.RuneSelf })
	position := -1
	EachField(item, func(name, value string) {
		position = t.column(name, position+1)
		t.Columns[position].Kinds |= KindOf(value)
	})
}

// Batch is all that an output gets of a run, once the items have been seen.
type Batch struct {
	// Tables has one for each dataset.
	Tables []*Table

	datasets Datasets
	items    Items
}

// Batch returns that of a run whose items have all been added. items visits those that are rows.
func (s *Shapes) Batch(run Run, items Items) Batch {
	b := Batch{datasets: run.Datasets.With(slices.Collect(maps.Keys(s.tables))...), items: items}
	for _, dataset := range b.datasets.All() {
		t := &Table{Dataset: dataset, items: items}
		if seen := s.tables[dataset]; seen != nil {
			t.Rows, t.hasNonASCII = seen.Rows, seen.hasNonASCII
			t.addColumns(slices.DeleteFunc(slices.Clone(seen.Columns), func(c Column) bool { return run.OnlyChanges && isChangeMark(c) })...)
		}
		if run.OnlyChanges {
			t.addColumns(changeMarks...)
		}
		if t.Rows == 0 {
			t.items = func(func([]byte) error) error { return nil }
		} else if len(s.tables) > 1 {
			t.items = items.of(dataset)
		}
		b.Tables = append(b.Tables, t)
	}
	return b
}

// changeMarks end every table of --changed, whatever has changed.
var changeMarks = []Column{{ChangeField, Text}, {BeforeField, Nested}}

func isChangeMark(c Column) bool { return c.Name == ChangeField || c.Name == BeforeField }

func (items Items) of(dataset string) Items {
	return func(visit func([]byte) error) error {
		return items(func(item []byte) error {
			if DatasetOf(item) != dataset {
				return nil
			}
			return visit(item)
		})
	}
}

// Datasets lists those of the tables.
func (b Batch) Datasets() []string { return b.datasets.All() }

// Only returns the batch for a Part: all of it, or one table as if there were no other.
func (b Batch) Only(part Part) Batch {
	if !part.isAlone {
		return b
	}
	t := b.Tables[slices.Index(b.Datasets(), part.Datasets[0])]
	return Batch{Tables: []*Table{t}, datasets: Datasets{Names: part.Datasets}, items: t.items}
}

// stream visits the items of all datasets, as one stream has them.
func (b Batch) stream(visit func(item []byte) error) error {
	return b.items(func(item []byte) error { return visit(b.datasets.InStream(item)) })
}

// merged returns one table for all datasets.
func (b Batch) merged() *Table {
	if !b.datasets.AreSeveral() {
		return b.Tables[0]
	}
	all := &Table{items: b.stream}
	all.addColumns(Column{DatasetField, Text})
	for _, t := range b.Tables {
		all.Rows, all.hasNonASCII = all.Rows+t.Rows, all.hasNonASCII || t.hasNonASCII
		for _, column := range t.Columns {
			all.addColumns(Column{Aside(column.Name, DatasetField), column.Kinds})
		}
	}
	return all
}
