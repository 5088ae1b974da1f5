package luabind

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

// rule gives a cure where both patterns match: one the error's message, and one its line with the strings emptied.
type rule struct{ message, line, cure string }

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
	{`attempt to call .*table value`, `\bfor\b.*\bin\b`, "loop over a list with for _, x in ipairs(list) do"},
	{`attempt to call (method|field) '(url|status|body|bytes|depth|data|headers|tag|from_cache)' \(a (string|number|table|boolean)`, "",
		"it is a field: write page.$2, with no parentheses"},
	{`attempt to call (method|field) '(text|attr|link|find|html|texts|all)' \(a nil`, "",
		"a list has no methods: loop over it with ipairs, or use :find for the first match"},
	{`arithmetic on.* string value`, `""\s*\+|\+\s*""`, "strings are joined with .., not +"},
	{`arithmetic on.* string value`, "", `join strings with .., and take a number out of text with tonumber(s:match("[%d.]+"))`},
	{`attempt to compare (string with number|number with string)`, "", "text from a page is a string: convert it with tonumber"},
	{`concatenate.* table value`, "", `join a list with table.concat(list, ", ")`},
	{`concatenate.* userdata value`, "", "take a node's :text(), or a page's .url"},
	{`nil value|got nil`, `\[\s*0\s*\]`, "lists count from 1"},
	{`attempt to index global 'page' \(a nil`, "", "name it as the handler's parameter: function on.start(page)"},
}

// globalCures are for the names of other languages.
var globalCures = map[string]string{
	"http": `add local http = require("http")`, "len": "write #value", "str": "write tostring", "int": "write tonumber", "float": "write tonumber",
	"None": "write nil", "null": "write nil, or json.null", "undefined": "write nil", "True": "write true", "False": "write false",
	"range": "write for i = 1, n do", "console": "write log.info(...) or print(...)", "response": "a handler's parameter is its page",
	"follow": `it is a method: page:follow("a")`, "continue": "write goto, or an if around the rest of the loop",
}

// memberCures are for the members that other tools give a page or a node, and other languages a string or a list.
var memberCures = map[string]string{
	"css": "use :find, :all or :text", "select": "use :all", "querySelector": "use :find", "querySelectorAll": "use :all", "find_all": "use :all",
	"select_one": "use :find", "get": "use :text() or :attr(name)", "getall": "use :texts(css)", "get_text": "use :text()",
	"href": "use :link()", "src": "use :link()", "innerText": "use :text()", "textContent": "use :text()", "innerHTML": "use :html()",
	"title": `use :text("title")`, "status_code": "use .status", "meta": "use .data", "emit": "call emit { ... } by itself", "visit": "call visit(url) by itself",
	"trim": "write text.trim(s)", "strip": "write text.trim(s)", "split": "write text.split(s, separator)", "replace": "write s:gsub(pattern, replacement)",
	"append": "write table.insert(list, value)", "push": "write table.insert(list, value)", "join": "write table.concat(list, separator)",
	"contains": "write s:find(part, 1, true)", "startswith": "write s:sub(1, #prefix) == prefix",
}

var curePatterns memo.Cache[*regexp.Regexp]

func pattern(text string) *regexp.Regexp {
	compiled, _ := curePatterns.Get(text, func(text string) (*regexp.Regexp, error) { return regexp.MustCompile(text), nil })
	return compiled
}

// code returns a line without its comment, and with its strings emptied.
func (f *file) code(number int) string {
	line, _ := f.line(number)
	line, _, _ = strings.Cut(pattern(`"(\\.|[^"\\])*"|'(\\.|[^'\\])*'`).ReplaceAllString(line, `""`), "--")
	return strings.TrimRight(line, " \t")
}

func firstCure(rules []rule, message, code string) string {
	for _, r := range rules {
		if match := pattern(r.message).FindStringSubmatchIndex(message); match != nil && pattern(r.line).MatchString(code) {
			return "; " + string(pattern(r.message).ExpandString(nil, r.cure, message, match))
		}
	}
	return ""
}

// syntaxCure returns "; " and a cure, or "". The fault often lies on the line before the one that the parser names.
func (f *file) syntaxCure(fault *lua51.SyntaxError) string {
	before := fault.Line - 1
	for before > 0 && strings.TrimSpace(f.code(before)) == "" {
		before--
	}
	here, previous := f.code(fault.Line), f.code(before)
	if cure := firstCure(syntaxRules, fault.Message, here); cure != "" {
		return cure
	}
	lacks := func(code, opening, closing string) bool {
		return pattern(`^\s*(`+opening+`)\b`).MatchString(code) && !pattern(`\b`+closing+`\b`).MatchString(code)
	}
	field := pattern(`^\s*(\w+|\[.*\])\s*=[^=]`)
	switch {
	case lacks(previous, "if|elseif", "then"), lacks(here, "if|elseif", "then"):
		return "; then is missing after the condition"
	case lacks(previous, "for|while", "do"), lacks(here, "for|while", "do"):
		return "; do is missing after the loop's head"
	case fault.AtEnd && pattern(`\belse\s+if\b`).MatchString(f.text):
		return "; write elseif as one word, or give each else if its own end"
	case fault.AtEnd:
		return "; an end or a closing bracket is missing" + f.unclosedBlock()
	case field.MatchString(here) && !strings.HasSuffix(previous, ",") && !strings.HasSuffix(previous, "{") && field.MatchString(strings.TrimLeft(previous[strings.LastIndexAny(previous, "{")+1:], " ")):
		return fmt.Sprintf("; a comma is missing at the end of line %d", before)
	case pattern(`[\w")}]\s+\w+\s*=[^=]`).MatchString(here) && strings.Contains(here, "{"):
		return "; a comma is missing between two fields"
	case strings.HasSuffix(fault.Message, "near 'end'"):
		return "; a closing bracket is missing before this end, or it is one end too many"
	}
	return firstCure(syntaxRules, "", previous)
}

// unclosedBlock names the first block that, by the indentation, has no end.
func (f *file) unclosedBlock() string {
	indentOf := func(code string) int { return len(code) - len(strings.TrimLeft(code, " \t")) }
	last := strings.Count(lineEnds.Replace(f.text), "\n") + 1
	for opening := 1; opening <= last; opening++ {
		code := f.code(opening)
		if !pattern(`\b(then|do)$|\bfunction\b[^()]*\([^()]*\)$`).MatchString(code) {
			continue
		}
		next := opening + 1
		for next <= last && (strings.TrimSpace(f.code(next)) == "" || indentOf(f.code(next)) > indentOf(code)) {
			next++
		}
		if closing := f.code(next); indentOf(closing) != indentOf(code) || !pattern(`^\s*(end|else|elseif)\b`).MatchString(closing) {
			return fmt.Sprintf(", probably for line %d", opening)
		}
	}
	return ""
}

// cure returns "; " and what to do about an error that was raised at a position, or "".
func (in *instance) cure(message string, position lua51.Position) string {
	code := in.script.files.at(position).code(position.Line)
	if cure := firstCure(runtimeRules, message, code); cure != "" {
		return cure
	}
	if match := pattern(`attempt to \w+ (?:arithmetic on )?(global|field|method) '(\w+)' \(a nil value\)$`).FindStringSubmatch(message); match != nil {
		if cure := in.nameCure(match[1], match[2], code); cure != "" {
			return cure
		}
	}
	if !pattern(`nil value|got nil|nil with|with nil`).MatchString(message) {
		return ""
	}
	if cure := in.missCure(message, position); cure != "" {
		return cure
	}
	if pattern(`\bos\.getenv\b`).MatchString(code) {
		return "; is the variable set in the environment?"
	}
	if name := pattern(`\bargs\.(\w+)`).FindStringSubmatch(code); name != nil && in.script.Args[name[1]] == "" {
		return "; pass it with -a " + name[1] + "=VALUE"
	}
	return ""
}

func (in *instance) missCure(message string, position lua51.Position) string {
	if missed := in.missBehind(message, position); missed != nil {
		return fmt.Sprintf("; the selector %q on line %d matched nothing: correct it, or test for nil", missed.selector, missed.Line)
	}
	return ""
}

// missBehind returns the selector that found nothing on the error's line, or on the line that set its variable.
func (in *instance) missBehind(message string, position lua51.Position) *miss {
	variable := pattern(`'(\w+)' \(a nil value\)`).FindStringSubmatch(message)
	words := pattern(`\w+`).FindAllString(in.script.files.at(position).code(position.Line), -1)
	for i, missed := range slices.Backward(in.misses) {
		set := pattern(`(\w+)\s*=[^=]`).FindStringSubmatch(in.script.files.at(missed.Position).code(missed.Line))
		if missed.Position == position || (set != nil && (variable == nil || variable[1] == set[1]) && slices.Contains(words, set[1])) {
			return &in.misses[i]
		}
	}
	return nil
}

// nameCure suggests the name that was meant where one with no value was used in a line of code.
func (in *instance) nameCure(kind, name, code string) string {
	switch written := pattern(`(\w+)\.` + name + `\b`).FindStringSubmatch(code); {
	case kind == "global":
		return globalCure(name, keysOf(in.L.G.Global))
	case written != nil && in.Loaded().RawGetString(written[1]).Type() == lua.LTTable:
		return memberCure(name, keysOf(in.Loaded().RawGetString(written[1])))
	case kind == "method":
		return memberCure(name, keysOf(in.Loaded().RawGetString("string")))
	}
	return ""
}

func globalCure(name string, known []string) string {
	if cure := globalCures[name]; cure != "" {
		return "; " + cure
	}
	return suggest.Hint(name, known)
}

func memberCure(name string, known []string) string {
	if cure := memberCures[name]; cure != "" {
		return "; " + cure
	}
	return suggest.Hint(name, known)
}

func keysOf(value lua.LValue) (names []string) {
	if table, isTable := value.(*lua.LTable); isTable {
		table.ForEach(func(key, _ lua.LValue) { names = append(names, key.String()) })
	}
	slices.Sort(names)
	return names
}

// warnOfReturnedItem notices a handler that returns its item, as in other tools.
func (in *instance) warnOfReturnedItem(handler, result lua.LValue) {
	if function, isLua := handler.(*lua.LFunction); isLua && !function.IsG && result.Type() == lua.LTTable && !in.emitted {
		message := lua51.Position{Source: function.Proto.SourceName, Line: function.Proto.LineDefined}.Prefix() +
			"this handler returns a table, which is ignored; give an item with emit { ... }"
		in.script.warnOnce(message, message)
	}
}
