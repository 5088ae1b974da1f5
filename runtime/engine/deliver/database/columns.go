package database

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/web/jsontext"
)

// fit gives each of a dataset's fields a column, making the table and any new columns.
func (t *table) fit(items *output.Table) (*load, error) {
	rows := &load{table: t.name, items: items}
	present := len(t.columns)
	claimed := t.claimedColumns(items)
	for _, field := range items.Columns {
		c, err := t.columnFor(output.Aside(field.Name, output.RunAtField), field.Kinds, claimed)
		if err != nil {
			return nil, err
		}
		rows.columns = append(rows.columns, c)
	}
	if t.mode == output.Append {
		stamp := column{name: output.RunAtField, sqlType: t.tx.stampType(), takes: output.Text, form: asText}
		if !t.has(stamp.name) {
			t.columns = append(t.columns, stamp)
		}
		rows.columns, rows.constants = append(rows.columns, stamp), []string{string(jsontext.AppendString(nil, t.stamp))}
	}
	if len(rows.columns) == 0 {
		empty, err := t.columnFor(output.EmptyColumn, 0, claimed)
		if err != nil {
			return nil, err
		}
		rows.columns, rows.constants = []column{empty}, []string{""}
		if items.Rows == 0 && t.exists {
			t.columns = t.columns[:present]
			delete(t.record.Columns, output.EmptyColumn)
		}
	}
	return rows, t.create(t.columns[present:])
}

// claimedColumns returns the names of those that are some field's already.
func (t *table) claimedColumns(items *output.Table) map[string]bool {
	claimed, fields := map[string]bool{output.RunAtField: true}, map[string]bool{}
	for _, field := range items.Columns {
		fields[field.Name], claimed[field.Name] = true, t.has(field.Name)
	}
	for field, filled := range t.record.Columns {
		// A field that is gone needs its column only for the rows that stay.
		if fields[field] || t.mode != output.Replace {
			claimed[filled.Name] = true
		}
	}
	return claimed
}

// columnFor returns a field's column. A new one is added to the table's, but not yet made.
func (t *table) columnFor(field string, kinds output.Kind, claimed map[string]bool) (column, error) {
	filled, isKnown := t.record.Columns[field]
	if !isKnown {
		if err := t.tx.checkName(field); err != nil {
			return column{}, err
		}
		filled = t.chooseColumn(field, claimed)
		t.record.Columns[field], claimed[filled.Name] = filled, true
	}
	wanted, position := t.tx.newColumn(filled.Name, kinds), t.position(filled.Name)
	if position < 0 {
		t.columns = append(t.columns, wanted)
		return wanted, nil
	}
	if filled.IsOwn && kinds != 0 {
		if isChanged, err := t.adapt(t.columns[position], wanted, kinds); err != nil {
			return column{}, err
		} else if isChanged {
			t.columns[position] = wanted
		}
	}
	return t.columns[position], nil
}

// chooseColumn takes the column of a field's name if that is free. Otherwise, as for "Name" beside "name" in SQLite, it
// numbers the name.
func (t *table) chooseColumn(field string, claimed map[string]bool) filledColumn {
	for name, n := field, 2; ; name, n = field+"_"+strconv.Itoa(n), n+1 {
		position := slices.IndexFunc(t.columns, func(c column) bool { return t.tx.isSameName(c.name, name) })
		if t.tx.isReserved(name) {
			continue
		} else if position < 0 {
			return filledColumn{name, true}
		}
		found := filledColumn{Name: t.columns[position].name}
		former := t.fieldOf(found.Name)
		if name == field && (!claimed[found.Name] || (found.Name == field && former == nil)) {
			if former != nil {
				found = t.record.Columns[*former]
				delete(t.record.Columns, *former)
			}
			return found
		}
	}
}

// fieldOf returns the field that a column is recorded for, or nil.
func (t *table) fieldOf(name string) *string {
	for field, filled := range t.record.Columns {
		if filled.Name == name {
			return &field
		}
	}
	return nil
}

// adapt changes the type of one of scrape's own columns where no value is lost by that: whole numbers become fractions,
// and a column that holds nothing takes any type. A view or an index may prevent it, and the column then stays.
func (t *table) adapt(present, wanted column, kinds output.Kind) (isChanged bool, err error) {
	fits := kinds&^present.takes == 0
	if strings.EqualFold(present.sqlType, wanted.sqlType) || (fits && present.takes != output.AnyKind) {
		return false, nil
	}
	isWidened := present.takes == output.Integer && wanted.takes == output.Number
	if hasValues, err := t.hasRows(quoted(present.name) + " IS NOT NULL"); err != nil || (hasValues && !isWidened) {
		return false, err
	}
	return t.attempt(func() error { return t.tx.retype(t.name, wanted, isWidened) })
}

// attempt makes a change that the database may refuse.
func (t *table) attempt(change func() error) (isMade bool, err error) {
	if err := t.tx.exec("SAVEPOINT attempt"); err != nil {
		return false, err
	}
	refusal := change()
	if refusal != nil && t.tx.isPassing(refusal) {
		return false, refusal
	} else if refusal != nil {
		if err := t.tx.exec("ROLLBACK TO attempt"); err != nil {
			return false, err
		}
	}
	return refusal == nil, t.tx.exec("RELEASE attempt")
}

func (c column) definition() string { return strings.TrimSpace(quoted(c.name) + " " + c.sqlType) }

// create makes new columns, and the table if they are its first.
func (t *table) create(added []column) error {
	name := t.tx.qualified(t.name)
	if !t.exists {
		var definitions []string
		for _, c := range added {
			definitions = append(definitions, c.definition())
		}
		return t.tx.exec("CREATE TABLE " + name + " (" + strings.Join(definitions, ", ") + ")")
	}
	for _, c := range added {
		if err := t.tx.exec("ALTER TABLE " + name + " ADD COLUMN " + c.definition()); err != nil {
			return fmt.Errorf("adding the column %s to %s: %w", c.name, t.name, err)
		}
	}
	if empty := t.record.Columns[output.EmptyColumn]; !empty.IsOwn || len(added) == 0 || added[0].name == empty.Name {
		return nil
	}
	isDropped, err := t.attempt(func() error { return t.tx.exec("ALTER TABLE " + name + " DROP COLUMN " + quoted(output.EmptyColumn)) })
	if isDropped {
		delete(t.record.Columns, output.EmptyColumn)
	}
	return err
}
