package learn

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var luaKeywords = strings.Fields("and break do else elseif end false for function goto if in local nil not or repeat return then true until while")

func isLuaName(name string) bool {
	return regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(name) && !slices.Contains(luaKeywords, name)
}

// Expression returns the Lua that gives a field, from a node of that name.
func (f *Field) Expression(receiver string) string {
	var alternatives []string
	for _, rule := range f.Rules {
		alternatives = append(alternatives, rule.lua(receiver))
	}
	switch text := strings.Join(alternatives, " or "); {
	case f.IsNumber && !f.isUnlikeAnAmount:
		return "(parse.price(" + text + ") or {}).amount"
	case f.IsNumber:
		return "tonumber(" + text + ` or "")`
	default:
		return text
	}
}

// Receiver is the name of the node that fields are read from.
func (s *Scraper) Receiver() string {
	if s.Records != "" {
		return "row"
	}
	return "page"
}

// Script returns the scraper in Lua.
func (s *Scraper) Script() string {
	var out strings.Builder
	line := func(indent int, format string, args ...any) {
		fmt.Fprintf(&out, strings.Repeat("  ", indent)+format+"\n", args...)
	}
	if len(s.URLs) == 1 {
		line(0, "site { start = args.url or %s }", quote(s.URLs[0]))
	} else {
		line(0, "site {\n  start = args.url or {")
		for _, url := range s.URLs {
			line(2, "%s,", quote(url))
		}
		line(0, "  },\n}")
	}
	line(0, "\nfunction on.start(page)")
	indent, opening := 1, "emit {"
	if s.Records != "" {
		line(1, "for _, row in ipairs(page:all(%s)) do", quote(s.Records))
		indent = 2
		if s.hasGaps {
			opening = "local item = {"
		}
	}
	line(indent, opening)
	for _, f := range s.Fields {
		if key := f.Name; f.Rules != nil {
			if !isLuaName(key) {
				key = "[ " + quote(key) + " ]"
			}
			line(indent+1, "%s = %s,", strings.NewReplacer(`[ "`, `["`, `" ]`, `"]`).Replace(key), f.Expression(s.Receiver()))
		}
	}
	line(indent, "}")
	if s.hasGaps {
		line(indent, "if next(item) then emit(item) end")
	}
	if s.Records != "" {
		line(1, "end")
	}
	if s.Next != "" {
		line(1, "page:follow(%s)", quote(s.Next))
	} else if s.HasNext {
		line(1, "local more = page:next_page()\n  if more then visit(more) end")
	}
	line(0, "end")
	return out.String()
}
