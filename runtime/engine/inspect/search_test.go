package inspect

import (
	"testing"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/testenv"
)

func TestSearchLooksAtValuesAlone(t *testing.T) {
	item := output.Item([]byte(`{"title":"Ærø \"Lamp\"\n","price":4.99,"sold":true,"note":null,"sizes":[{"width":"XL"},[7]]}`), []string{"colour"})
	for text, want := range map[string]bool{
		"": true, "ærØ": true, `"lamp"`: true, "4.9": true, "true": true, "xl": true, "7": true,
		"title": false, "width": false, "colour": false, "null": false, ":": false, `\`: false,
	} {
		testenv.Equal(t, text, searchFor(text)(item), want)
	}
}
