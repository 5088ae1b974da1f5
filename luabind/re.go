package luabind

import (
	"regexp"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/memo"
)

var regexps memo.Cache[*regexp.Regexp]

// textAndPattern reads the first two arguments of every function of re.
func (c *call) textAndPattern() (string, *regexp.Regexp) {
	text := c.text(1, "text")
	pattern, err := regexps.Get(c.text(2, "pattern"), regexp.Compile)
	if err != nil {
		c.mistake("%s: %v", c.name, err)
	}
	return text, pattern
}

// groups returns a match's groups, or the whole match if it has none. A group that took no part is absent.
func groups(text string, bounds []int, absent lua.LValue) (values []lua.LValue) {
	if len(bounds) > 2 {
		bounds = bounds[2:]
	}
	for ; len(bounds) > 0; bounds = bounds[2:] {
		if bounds[0] < 0 {
			values = append(values, absent)
		} else {
			values = append(values, lua51.Part(text, bounds[0], bounds[1]))
		}
	}
	return values
}

func reMatch(c *call) int {
	text, pattern := c.textAndPattern()
	if bounds := pattern.FindStringSubmatchIndex(text); bounds != nil {
		return c.give(groups(text, bounds, lua.LNil)...)
	}
	return c.give(lua.LNil)
}

func reFindAll(c *call) int {
	text, pattern := c.textAndPattern()
	matches := c.in.newList(4)
	for i, bounds := range pattern.FindAllStringSubmatchIndex(text, -1) {
		values := groups(text, bounds, lua.LString(""))
		match := values[0]
		if len(values) > 1 {
			list := c.in.newList(len(values))
			for _, value := range values {
				list.Append(value)
			}
			match = list
		}
		matches.RawSetInt(i+1, match)
	}
	return c.give(matches)
}

// numberedGroup finds "$1", which Go would read together with any letters after it as a name.
var numberedGroup = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(\$|\d+)`) })

func reReplace(c *call) int {
	text, pattern := c.textAndPattern()
	function, isFunction := c.arg(3).(*lua.LFunction)
	template := ""
	if !isFunction {
		template = numberedGroup().ReplaceAllStringFunc(c.text(3, "replacement"), func(reference string) string {
			if reference == "$$" {
				return reference
			}
			return "${" + reference[1:] + "}"
		})
	}
	var out strings.Builder
	copied := 0
	for _, bounds := range pattern.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(text[copied:bounds[0]])
		copied = bounds[1]
		if isFunction {
			c.L.Push(function)
			c.L.Call(c.give(groups(text, bounds, lua.LNil)...), 1)
			replacement, isText := lua51.ToText(c.L.Get(-1))
			c.L.Pop(1)
			if !isText {
				replacement = text[bounds[0]:bounds[1]]
			}
			out.WriteString(replacement)
		} else {
			out.Write(pattern.ExpandString(nil, template, text, bounds))
		}
		lua51.CheckLength(c.L, float64(out.Len()))
	}
	return c.give(lua.LString(out.String() + text[copied:]))
}

func reSplit(c *call) int {
	text, pattern := c.textAndPattern()
	return c.give(c.in.textList(pattern.Split(text, -1)))
}
