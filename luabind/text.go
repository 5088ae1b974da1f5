package luabind

import (
	"strings"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
	"golang.org/x/text/cases"
	"golang.org/x/text/language"
)

func textTrim(c *call) int { return c.give(lua.LString(strings.TrimSpace(c.text(1, "text")))) }

// textSplit splits at a literal separator, or without one at runs of white space.
func textSplit(c *call) int {
	text := c.text(1, "text")
	if c.arg(2) == lua.LNil {
		return c.give(c.in.textList(strings.Fields(text)))
	}
	return c.give(c.in.textList(strings.Split(text, c.text(2, "separator"))))
}

func textLower(c *call) int {
	return c.give(lua.LString(cases.Lower(language.Und).String(c.text(1, "text"))))
}

func textUpper(c *call) int {
	return c.give(lua.LString(cases.Upper(language.Und).String(c.text(1, "text"))))
}

func textLen(c *call) int { return c.give(lua.LNumber(utf8.RuneCountInString(c.text(1, "text")))) }
