package source

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/memo"
	"scrape/runtime/suggest"
)

// This file adds to Lua's own errors what a newcomer, often from Python or JavaScript, should do about them.

// rule gives a hint where both patterns match: one the error's message, and one its line with the strings emptied.
type rule struct{ message, line, hint string }

var syntaxRules = []rule{
	{"", `!=`, `"not equal" is written ~=`},
	{"", `&&|\|\|`, "write and, or"},
	{"", `!`, "write not in place of !"},
	{"", `^\s*(#|/[/*])|\s(#\s|//)`, "a comment begins with --"},
	{"", `(\+|-|\*|\.\.)=|\+\+`, "Lua has no += or ++; write n = n + 1"},
	{"", `[“”‘’]`, `use straight quotes, " or '`},
	{"", "`", `a string takes " or ', and is joined with ..`},
	{"", `^\s*(def|async)\s|=>`, "a function is written function name(page) ... end"},
	{"", `^\s*(var|let|const)\s`, "a variable is declared with local"},
	{"", `^\s*(import|from)\s`, `modules are globals, and your own files are loaded with require("name")`},
	{"", `^\s*yield\b`, "an item is given with emit { ... }, and a page is queued with visit(url)"},
	{"", `^\s*elif\b`, "write elseif"},
	{"", `^\s*(if|elseif|while)\b[^=~<>]*=[^=]`, "compare with ==, not ="},
	{"", `^\s*(if|elseif)\b.*[:{]\s*$`, "write if ... then ... end"},
	{"", `^\s*(for|while)\b.*[:{]\s*$`, "write for _, x in ipairs(list) do ... end"},
	{"", `(^|[{,])\s*(\w+|"")\s*:\s*([^\w\s]|\w+\s*[^\w\s("{]|\w+\s*$)|[{,]\s*\w+:\s`, "a table's field is written name = value"},
	{"", `(^|[{,])\s*""\s*=[^=]`, `a key in quotes needs brackets: ["name"] = value`},
	{"", `(^|[{,])\s*\w+(-\w+)+\s*=[^=]`, `a key with a hyphen needs brackets: ["User-Agent"] = value`},
	{"", `=\s*\[[^\[]`, "a list is written in braces: { a, b }"},
	{"unterminated string", "", "close the quote on this line"},
}

var runtimeRules = []rule{
	{`JSON null`, "", "JSON's null is not nil, and is true in a condition: test with value == json.null"},
	{`attempt to call .*table value`, `\bfor\b.*\bin\b`, "loop over a list with for _, x in ipairs(list) do"},
	{`attempt to call (method|field) '(url|status|body|bytes|depth|data|headers|tag|from_cache)' \(a (string|number|table|boolean)`, "",
		"it is a field: write page.$2, with no parentheses"},
	{`attempt to call (method|field) '(text|attr|link|find|html|texts|all)' \(a nil`, "",
		"a list has no methods: loop over it with ipairs, or use :find for the first match"},
	{`arithmetic on.* string value`, `""\s*\+|\+\s*""`, "strings are joined with .., not +"},
	{`arithmetic on.* string value`, "", `join strings with .., and take a number out of text with tonumber(s:match("[%d.]+"))`},
	{`attempt to compare (string with number|number with string)`, "", "text from a page is a string: convert it with tonumber"},
	{`concatenate.* table value`, "", `join a list with table.concat(list, ", ")`},
	{`concatenate.* (node|page) value`, "", "take a node's :text(), or a page's .url"},
	{`nil value|got nil`, `\[\s*0\s*\]`, "lists count from 1"},
	{`attempt to index global 'page' \(a nil`, "", "name it as the handler's parameter: function on.start(page)"},
}

// globalHints are for the names of other languages.
var globalHints = map[string]string{
	"http": `add local http = require("http")`, "len": "write #value", "str": "write tostring", "int": "write tonumber", "float": "write tonumber",
	"None": "write nil", "null": "write nil, or json.null", "undefined": "write nil", "True": "write true", "False": "write false",
	"range": "write for i = 1, n do", "console": "write log.info(...) or print(...)", "response": "a handler's parameter is its page",
	"follow": `it is a method: page:follow("a")`, "continue": "write goto, or an if around the rest of the loop",
}

// memberHints are for the members that other tools give a page or a node, and other languages a string or a list.
var memberHints = map[string]string{
	"css": "use :find, :all or :text", "select": "use :all", "querySelector": "use :find", "querySelectorAll": "use :all", "find_all": "use :all",
	"select_one": "use :find", "get": "use :text() or :attr(name)", "getall": "use :texts(css)", "get_text": "use :text()",
	"href": "use :link()", "src": "use :link()", "innerText": "use :text()", "textContent": "use :text()", "innerHTML": "use :html()",
	"title": `use :text("title")`, "status_code": "use .status", "meta": "use .data", "emit": "call emit { ... } by itself", "visit": "call visit(url) by itself",
	"trim": "write text.trim(s)", "strip": "write text.trim(s)", "split": "write text.split(s, separator)", "replace": "write s:gsub(pattern, replacement)",
	"append": "write table.insert(list, value)", "push": "write table.insert(list, value)", "join": "write table.concat(list, separator)",
	"contains": "write s:find(part, 1, true)", "startswith": "write s:sub(1, #prefix) == prefix",
}

var patterns memo.Cache[*regexp.Regexp]

// Pattern returns a regular expression of the program's own, which is compiled when it is first needed.
func Pattern(text string) *regexp.Regexp {
	compiled, _ := patterns.Get(text, func(text string) (*regexp.Regexp, error) { return regexp.MustCompile(text), nil })
	return compiled
}

// Code returns a line without its comment, and with its strings emptied.
func (f *File) Code(number int) string {
	line, _ := f.line(number)
	line, _, _ = strings.Cut(Pattern(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`).ReplaceAllString(line, `""`), "--")
	return strings.TrimRight(line, " \t")
}

func firstHint(rules []rule, message, code string) string {
	for _, r := range rules {
		if match := Pattern(r.message).FindStringSubmatchIndex(message); match != nil && Pattern(r.line).MatchString(code) {
			return "; " + string(Pattern(r.message).ExpandString(nil, r.hint, message, match))
		}
	}
	return ""
}

// SyntaxHint returns "; " and a hint, or "". The fault often lies on the line before the one that the parser names.
func (f *File) SyntaxHint(fault *lua51.SyntaxError) string {
	before := fault.Line - 1
	for before > 0 && strings.TrimSpace(f.Code(before)) == "" {
		before--
	}
	here, previous := f.Code(fault.Line), f.Code(before)
	if hint := firstHint(syntaxRules, fault.Message, here); hint != "" {
		return hint
	}
	lacks := func(code, opening, closing string) bool {
		return Pattern(`^\s*(`+opening+`)\b`).MatchString(code) && !Pattern(`\b`+closing+`\b`).MatchString(code)
	}
	field := Pattern(`^\s*(\w+|\[.*\])\s*=[^=]`)
	switch {
	case lacks(previous, "if|elseif", "then"), lacks(here, "if|elseif", "then"):
		return "; then is missing after the condition"
	case lacks(previous, "for|while", "do"), lacks(here, "for|while", "do"):
		return "; do is missing after the loop's head"
	case fault.AtEnd && Pattern(`\belse\s+if\b`).MatchString(f.Text):
		return "; write elseif as one word, or give each else if its own end"
	case fault.AtEnd:
		return "; an end or a closing bracket is missing" + f.unclosedBlock()
	case field.MatchString(here) && !strings.HasSuffix(previous, ",") && !strings.HasSuffix(previous, "{") && field.MatchString(strings.TrimLeft(previous[strings.LastIndexAny(previous, "{")+1:], " ")):
		return fmt.Sprintf("; a comma is missing at the end of line %d", before)
	case Pattern(`[\w")}]\s+\w+\s*=[^=]`).MatchString(here) && strings.Contains(here, "{"):
		return "; a comma is missing between two fields"
	case strings.HasSuffix(fault.Message, "near 'end'"):
		return "; a closing bracket is missing before this end, or it is one end too many"
	}
	return firstHint(syntaxRules, "", previous)
}

// unclosedBlock names the first block that, by the indentation, has no end.
func (f *File) unclosedBlock() string {
	indentOf := func(code string) int { return len(code) - len(strings.TrimLeft(code, " \t")) }
	last := strings.Count(lineEnds.Replace(f.Text), "\n") + 1
	for opening := 1; opening <= last; opening++ {
		code := f.Code(opening)
		if !Pattern(`\b(then|do)$|\bfunction\b[^()]*\([^()]*\)$`).MatchString(code) {
			continue
		}
		next := opening + 1
		for next <= last && (strings.TrimSpace(f.Code(next)) == "" || indentOf(f.Code(next)) > indentOf(code)) {
			next++
		}
		if closing := f.Code(next); indentOf(closing) != indentOf(code) || !Pattern(`^\s*(end|else|elseif)\b`).MatchString(closing) {
			return fmt.Sprintf(", probably for line %d", opening)
		}
	}
	return ""
}

// GlobalHint returns "; " and what was likely meant by an unknown global, or "".
func GlobalHint(name string, known []string) string {
	if hint := globalHints[name]; hint != "" {
		return "; " + hint
	}
	return suggest.Hint(name, known)
}

// MemberHint is GlobalHint for a field or a method.
func MemberHint(name string, known []string) string {
	if hint := memberHints[name]; hint != "" {
		return "; " + hint
	}
	return suggest.Hint(name, known)
}

// KeysOf returns a table's keys in order, and none for another value.
func KeysOf(value lua.LValue) (names []string) {
	if table, isTable := value.(*lua.LTable); isTable {
		table.ForEach(func(key, _ lua.LValue) { names = append(names, key.String()) })
	}
	slices.Sort(names)
	return names
}

// UnknownMember is the message for a name that a page or a node does not have.
func UnknownMember(kind, name string, fields, methods []string) string {
	if hint := memberHints[name]; hint != "" {
		return fmt.Sprintf("%s has no %s; %s", kind, name, hint)
	}
	if near := suggest.Nearest(name, fields); near != "" {
		return fmt.Sprintf("%s.%s is not a field; did you mean %s?", kind, name, near)
	}
	return fmt.Sprintf("%s:%s is not a method%s", kind, name, suggest.Choice(name, methods))
}

// RuntimeHint returns "; " and what to do about an error that was raised on a line of Code, or "".
func RuntimeHint(message, code string) string { return firstHint(runtimeRules, message, code) }
