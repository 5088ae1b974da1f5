package deliver

import (
	"fmt"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

func TestDifferences(t *testing.T) {
	for _, c := range []struct{ was, now, want string }{
		{`{"a":1,"b":2}`, `{"b":2,"a":1}`, `[]`},
		{`{"a":null}` + "\n\"b\"", `{}`, `[]`},
		{`{"a":{"x":1,"y":[2]}}`, `{"a":{"y":[2],"x":1}}`, `[]`},
		{`{"a":[1,2]}`, `{"a":[2,1]}`, `[{a [1,2] [2,1]}]`},
		{`{"a":1,"seen":1,"b":""}`, `{"a":"1","seen":2,"c":0}`, `[{a 1 "1"} {c  0} {b "" }]`},
	} {
		Equal(t, c.was, fmt.Sprint(differences([]byte(c.was), []byte(c.now), []string{"seen"})), c.want)
	}
}

func TestADigestIsBoundedAndShowsWhereTextsDiffer(t *testing.T) {
	var changes Changes
	start := strings.Repeat("é", 5000)
	for i := range 1000 {
		item := fmt.Appendf(nil, `{"id":%d,"text":"%snew"}`, i, start)
		changes.add(Changed, item, []string{"id"}, []difference{{"text", `"` + start + `old"`, `"` + start + `new"`}})
	}
	Equal(t, "counted and listed", fmt.Sprint(changes.Changed, len(changes.Items)), "1000 50")
	last, lead := changes.Items[49], "…"+strings.Repeat("é", 30)
	Equal(t, "the last", fmt.Sprintf("%s %s %s", last.Key, last.Before, last.After), `{"id":49} {"text":"`+lead+`old"} {"text":"`+lead+`new"}`)
}
