package database

import (
	"errors"
	"fmt"
	"maps"
	"scrape/runtime/engine/deliver/output"
	"slices"
)

// upsert also empties the columns that only earlier runs have filled, since an item replaces its row.
func (t *table) upsert(rows *load, fields []string) error {
	for _, field := range fields {
		position := slices.IndexFunc(rows.items.Columns, func(c output.Column) bool { return c.Name == field })
		if position < 0 {
			return fmt.Errorf("no item has the field %s, which is the key", field)
		}
		rows.key = append(rows.key, position)
	}
	if len(rows.key) == 0 {
		return errors.New("--upsert needs a key for the dataset " + rows.items.Dataset)
	}
	for _, field := range slices.Sorted(maps.Keys(t.record.Columns)) {
		name := t.record.Columns[field].Name
		if !slices.ContainsFunc(rows.columns, func(c column) bool { return c.name == name }) {
			rows.columns, rows.constants = append(rows.columns, t.columns[t.position(name)]), append(rows.constants, "")
		}
	}
	if hasRows, err := t.hasRows("true"); err != nil {
		return err
	} else if !hasRows {
		return t.tx.insert(t.tx.qualified(t.name), rows)
	}
	return t.merge(rows)
}

// merge updates and inserts by a join, which needs no unique index and so suits any table. A row keeps the columns that
// are not scrape's, and is not written again if it is as it was.
func (t *table) merge(rows *load) error {
	table, staged := t.tx.qualified(t.name), t.tx.stagedTable()
	if err := t.tx.exec("CREATE TABLE " + staged + " AS SELECT " + rows.names("") + " FROM " + table + " LIMIT 0"); err != nil {
		return err
	}
	if err := t.tx.insert(staged, rows); err != nil {
		return err
	}
	if err := t.tx.prepareMerge(rows); err != nil {
		return err
	}
	sameKey := rows.joined(rows.key, " AND ", func(name string) string { return "kept." + name + " = given." + name })
	assignments := rows.joined(nil, ", ", func(name string) string { return name + " = given." + name })
	return t.tx.exec(fmt.Sprintf(`
		UPDATE %[1]s AS kept SET %[3]s FROM %[2]s AS given WHERE %[4]s AND %[5]s;
		INSERT INTO %[1]s (%[6]s) SELECT * FROM %[2]s AS given WHERE NOT EXISTS (SELECT 1 FROM %[1]s AS kept WHERE %[4]s);
		DROP TABLE %[2]s`, table, staged, assignments, sameKey, t.tx.differs(rows.names("kept."), rows.names("given.")), rows.names("")))
}
