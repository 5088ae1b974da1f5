package settings

import "scrape/runtime/engine/settings/option"

// Expectation is the least that a run is to give.
type Expectation struct {
	// Items is nil where it is not given.
	Items *int
	// Fields holds the least share of the items in which each has a value.
	Fields map[string]float64
}

func (x *Expectation) fields() option.Fields {
	return option.Fields{
		"items": option.To(&x.Items, option.Optional(option.AtLeast(0))),
		"fields": func(v option.Value) error {
			table, isTable := option.AsTable(v)
			if !isTable {
				return option.Mismatch(v, "a table such as { price = 0.95 }")
			}
			for _, field := range table {
				share, err := option.Number(field.Value)
				if err != nil || share < 0 || share > 1 {
					return option.Within(field.Name, option.Mismatch(field.Value, "a share from 0 to 1, such as 0.95"))
				}
				if x.Fields == nil {
					x.Fields = map[string]float64{}
				}
				x.Fields[field.Name] = share
			}
			return nil
		},
	}
}
