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
func parquetColumn(kinds valueKind) (parquet.Node, func(string) parquet.Value) {
	switch kinds {
	case hasInteger:
		return parquet.Int(64), func(value string) parquet.Value { return parquet.ValueOf(typedCell(value)) }
	case hasBoolean:
		return parquet.Leaf(parquet.BooleanType), func(value string) parquet.Value { return parquet.BooleanValue(value == "true") }
	case hasFraction, hasNumber:
		return parquet.Leaf(parquet.DoubleType), func(value string) parquet.Value {
			number, _ := strconv.ParseFloat(value, 64)
			return parquet.DoubleValue(number)
		}
	}
	return parquet.String(), func(value string) parquet.Value { return parquet.ByteArrayValue([]byte(CellText(value))) }
}

// rowGroupSize bounds the rows that the writer holds in memory.
const rowGroupSize = 50_000

func writeParquet(d *Destination, items Items) error {
	t, err := tabulate(items)
	if err != nil {
		return err
	}
	t.needOneColumn()
	group := orderedGroup{parquet.Group{}, t.index}
	converters := make([]func(string) parquet.Value, len(t.columns))
	for i, name := range t.columns {
		var node parquet.Node
		node, converters[i] = parquetColumn(t.kinds[i])
		group.Group[name] = parquet.Optional(node)
	}
	writer := parquet.NewWriter(d.out, parquet.NewSchema("item", group),
		parquet.Compression(&parquet.Snappy), parquet.MaxRowsPerRowGroup(rowGroupSize))
	values := make(parquet.Row, len(t.columns))
	err = t.eachRow(func(row []string) error {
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
