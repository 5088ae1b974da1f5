package output

import (
	"slices"
	"strconv"

	"github.com/parquet-go/parquet-go"
)

// orderedGroup keeps columns in the items' order; parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	index map[string]int
}

func (g orderedGroup) Fields() []parquet.Field {
	fields := g.Group.Fields()
	slices.SortFunc(fields, func(a, b parquet.Field) int { return g.index[a.Name()] - g.index[b.Name()] })
	return fields
}

// parquetColumn returns the type for a column's kinds, and how a JSON value is stored in it.
func parquetColumn(kinds Kind) (parquet.Node, func(string) parquet.Value) {
	switch kinds {
	case Integer:
		return parquet.Int(64), func(value string) parquet.Value { return parquet.ValueOf(TypedCell(value)) }
	case Boolean:
		return parquet.Leaf(parquet.BooleanType), func(value string) parquet.Value { return parquet.BooleanValue(value == "true") }
	case Fraction, Number:
		return parquet.Leaf(parquet.DoubleType), func(value string) parquet.Value {
			number, _ := strconv.ParseFloat(value, 64)
			return parquet.DoubleValue(number)
		}
	}
	return parquet.String(), func(value string) parquet.Value { return parquet.ByteArrayValue([]byte(CellText(value))) }
}

// rowGroupSize bounds the rows that the writer holds in memory.
const rowGroupSize = 50_000

func writeParquet(d *File, batch Batch) error {
	t := batch.merged()
	if len(t.Columns) == 0 {
		t = &Table{items: t.items}
		t.addColumns(Column{Name: EmptyColumn})
	}
	group := orderedGroup{parquet.Group{}, t.index}
	converters := make([]func(string) parquet.Value, len(t.Columns))
	for i, column := range t.Columns {
		var node parquet.Node
		node, converters[i] = parquetColumn(column.Kinds)
		group.Group[column.Name] = parquet.Optional(node)
	}
	writer := parquet.NewWriter(d.out, parquet.NewSchema("item", group),
		parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(rowGroupSize))
	values := make(parquet.Row, len(t.Columns))
	err := t.EachRow(func(row []string) error {
		for i, value := range row {
			values[i] = parquet.NullValue().Level(0, 0, i)
			if value != "" {
				values[i] = converters[i](value).Level(0, 1, i)
			}
		}
		_, err := writer.WriteRows([]parquet.Row{values})
		return err
	})
	if err != nil {
		return err
	}
	return writer.Close()
}
