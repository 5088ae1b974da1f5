package jsliteral

import (
	"encoding/json"
	"slices"
	"testing"

	"scrape/runtime/extract/value"
	. "scrape/runtime/testenv"
)

func TestScore(t *testing.T) {
	tallies := map[bool]*Tally{false: {}, true: {}}
	for _, c := range Cases[struct {
		Mode, Input string
		Options     struct{ OmitEmpty bool }
		Expected    json.RawMessage
	}](t, "jsobject") {
		tally := tallies[c.Mode == "first" || c.Mode == "all"]
		got := value.JSON(Timed(tally, func() value.Value {
			switch c.Mode {
			case "first":
				v, _ := First(c.Input)
				return v
			case "js2xml-vars":
				var names map[string]json.RawMessage
				Must(t, json.Unmarshal(c.Expected, &names))
				variables := &value.Object{}
				for name := range names {
					v, _ := Variable(name, c.Input)
					variables.With(name, v)
				}
				return variables
			}
			return slices.DeleteFunc(slices.Collect(All(c.Input)), func(v value.Value) bool { return c.Options.OmitEmpty && isEmpty(v) })
		}))
		tally.Add(t, SameJSON(t, got, string(c.Expected)), c.Input, got, string(c.Expected))
	}
	tallies[true].Report(t, "js: literals", 0.99)
	tallies[false].Report(t, "js: whole programs", 0.83)
}

var firsts = map[string]string{
	`x = a[0]; s = "[1]"; (function () { go({ on: !0, off: !1, s: 'a' + "b", n: 2 * 3, f(x) { } }) })`: `{"on":true,"off":false,"s":"ab","n":"2 * 3","f":"(x) { }"}`,
	`state = JSON.parse('{"a":"\\u00e9\x21"}')`:                                                        `{"a":"é!"}`, `<p data-x='{"a":1}'>`: `{"a":1}`, `it's {id: 12345678901234567890}`: `{"id":12345678901234567890}`,
	`x={a:1,s,...r,c:[1,,2]}`: `{"a":1,"s":"s","...r":"...r","c":[1,null,2]}`,
	`{"a": {"b": 1}, "c":`:    "null", `{"a": 1 "b": {"c": 2}}`: "null", `{r: /[/,]}/g, d: new Date(1, 2), u: '\u{1F600}'}`: `{"r":"/[/,]}/g","d":"new Date(1, 2)","u":"😀"}`,
}

func TestFirst(t *testing.T) {
	for text, want := range firsts {
		got, _ := First(text)
		Equal(t, text, value.JSON(got), want)
	}
}

func TestVariable(t *testing.T) {
	const code = `// data = [0]
		var mydata = [1], data = data || {}; if (data == 2) { s = "data = 3" } data = []; app.data = { id: 4 }
		window["quoted"] = 'yes'; sum = 1 + x; init({ inner: [5] })`
	for name, want := range map[string]string{"data": `{"id":4}`, "app.data": `{"id":4}`, "quoted": `"yes"`, "inner": "[5]", "sum": "null", "": "null"} {
		got, _ := Variable(name, code)
		Equal(t, name, value.JSON(got), want)
	}
}

func TestMended(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1};`: `[{"a":1}]`, `<!-- {"a":1} -->`: `[{"a":1}]`, "//<![CDATA[\n{\"a\":1,}{\"b\":2}\n//]]>": `[{"a":1},{"b":2}]`,
		`{"a":"a 5" nail, "the best"", "b":1}`: `[{"a":"a 5\" nail, \"the best\"","b":1}]`, "{\"a\":\"x\"\n\"b\":[1,,2]}": `[{"a":"x","b":[1,2]}]`,
	} {
		Equal(t, text, value.JSON(Mended(text)), want)
	}
}

func FuzzFirst(f *testing.F) {
	for text := range firsts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, _ := First(text)
		variable, _ := Variable("x", text)
		Equal(t, "valid JSON", json.Valid([]byte(value.JSON(value.List{first, variable, Mended(text)}))), true)
		var decoded any
		if json.Unmarshal([]byte(text), &decoded) == nil && (text[0] == '{' || text[0] == '[') && len(text) < deepest && json.Valid([]byte(text)) {
			Equal(t, "JSON reads as JSON: "+value.JSON(first), SameJSON(t, value.JSON(first), text), true)
		}
	})
}
