package output

import (
	"bytes"
	"slices"
	"strings"

	"scrape/runtime/web/jsontext"
)

// The marks: fields that an output adds to the script's.
const (
	DatasetField = "_dataset"
	ChangeField  = "_change"
	BeforeField  = "_before"
	RunAtField   = "_run_at"
)

// Aside returns the name that a script's field has beside a mark. The mark's own name gets another underscore in front,
// and so does each name that could result from that, so that no two fields meet.
func Aside(field, mark string) string {
	if strings.HasSuffix(field, mark) && strings.Trim(field[:len(field)-len(mark)], "_") == "" {
		return "_" + field
	}
	return field
}

// Marked returns a stored item with a mark as its last field. With no value, the mark's name is only kept free.
func Marked(item []byte, mark, value string) []byte {
	if bytes.Contains(item, []byte(mark+`"`)) {
		item = withFieldsAside(item, mark)
	}
	if value == "" {
		return item
	}
	end, field := len(ObjectOf(item))-1, `,"`+mark+`":`+value
	if end == 1 {
		field = field[1:]
	}
	return slices.Concat(item[:end], []byte(field), item[end:])
}

func withFieldsAside(item []byte, mark string) []byte {
	object := []byte{'{'}
	var columns []string
	EachField(item, func(name, value string) {
		if value == "" {
			columns = append(columns, Aside(name, mark))
			return
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(append(jsontext.AppendString(object, Aside(name, mark)), ':'), value...)
	})
	return InDataset(Item(append(object, '}'), columns), DatasetOf(item))
}
