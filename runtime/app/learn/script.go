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
	var out luaText
	render := map[bool]string{true: ", render = true"}[s.Render]
	if len(s.URLs) == 1 {
		out.line(0, "site { start = args.url or %s%s }", quote(s.URLs[0]), render)
	} else {
		out.line(0, "site {\n  start = args.url or {")
		for _, url := range s.URLs {
			out.line(2, "%s,", quote(url))
		}
		out.line(0, "  }%s,\n}", render)
	}
	out.line(0, "\nfunction on.start(page)")
	if s.Records != "" {
		out.line(1, "for _, row in ipairs(page:all(%s)) do", quote(s.Records))
		s.writeItem(&out, 2)
		out.line(1, "end")
	} else {
		s.writeItem(&out, 1)
	}
	if s.Next != "" {
		out.line(1, "page:follow(%s)", quote(s.Next))
	} else if s.HasNext {
		out.line(1, "local more = page:next_page()\n  if more then visit(more) end")
	}
	out.line(0, "end")
	if s.HasDetails {
		out.line(0, "\nfunction on.detail(page)\n  emit {")
		for _, f := range s.Fields {
			if key := keyOf(f.Name); f.Rules != nil {
				out.line(2, "%s = page.data%s,", key, map[bool]string{true: "."}[key == f.Name]+key)
			}
		}
		out.fields(2, s.Details, "page")
		out.line(0, "  }\nend")
	}
	return out.String()
}

// writeItem writes what is done with a page or a record: its item is emitted, or goes on to its detail page.
func (s *Scraper) writeItem(out *luaText, indent int) {
	opening, closing := "emit {", "}"
	switch {
	case s.HasDetails && s.Link == "" && s.Records != "": // the record is the link
		opening, closing = `row:follow(":scope", "detail", { data = {`, "} })"
	case s.HasDetails:
		opening, closing = fmt.Sprintf(`%s:follow(%s, "detail"`, s.Receiver(), quote(s.Link)), "} })"
		if s.IsEmpty() {
			out.line(indent, "%s)", opening)
			return
		}
		opening += ", { data = {"
	case s.hasGaps:
		opening, closing = "local item = {", "}\n"+strings.Repeat("  ", indent)+"if next(item) then emit(item) end"
	}
	out.line(indent, "%s", opening)
	out.fields(indent+1, s.Fields, s.Receiver())
	out.line(indent, "%s", closing)
}

type luaText struct{ strings.Builder }

func (out *luaText) line(indent int, format string, args ...any) {
	fmt.Fprintf(out, strings.Repeat("  ", indent)+format+"\n", args...)
}

func (out *luaText) fields(indent int, fields []Field, receiver string) {
	for _, f := range fields {
		if f.Rules != nil {
			out.line(indent, "%s = %s,", keyOf(f.Name), f.Expression(map[bool]string{true: "page", false: receiver}[f.IsOfPage]))
		}
	}
}

// keyOf writes a field's name as in a table.
func keyOf(name string) string {
	if isLuaName(name) {
		return name
	}
	return strings.NewReplacer(`[ "`, `["`, `" ]`, `"]`).Replace("[ " + quote(name) + " ]")
}
