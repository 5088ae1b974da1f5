package luabind

import (
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
)

// hint returns "; " and what to do about an error that was raised at a position, or "".
func (in *instance) hint(message string, position lua51.Position) string {
	code := in.script.files.At(position).Code(position.Line)
	if hint := source.RuntimeHint(message, code); hint != "" {
		return hint
	}
	if match := source.Pattern(`attempt to \w+ (?:arithmetic on )?(global|field|method) '(\w+)' \(a nil value\)$`).FindStringSubmatch(message); match != nil {
		if hint := in.nameHint(match[1], match[2], code); hint != "" {
			return hint
		}
	}
	if !source.Pattern(`nil value|got nil|nil with|with nil`).MatchString(message) {
		return ""
	}
	if hint := in.missHint(message, position); hint != "" {
		return hint
	}
	if source.Pattern(`\bos\.getenv\b`).MatchString(code) {
		return "; is the variable set in the environment?"
	}
	if name := source.Pattern(`\bargs\.(\w+)`).FindStringSubmatch(code); name != nil && in.script.Args[name[1]] == "" {
		return "; pass it with -a " + name[1] + "=VALUE"
	}
	return ""
}

func (in *instance) missHint(message string, position lua51.Position) string {
	if missed := in.missBehind(message, position); missed != nil {
		return fmt.Sprintf("; the selector %q on line %d matched nothing: correct it, or test for nil", missed.selector, missed.Line)
	}
	return ""
}

// missBehind returns the selector that found nothing on the error's line, or on the line that set its variable.
func (in *instance) missBehind(message string, position lua51.Position) *miss {
	variable := source.Pattern(`'(\w+)' \(a nil value\)`).FindStringSubmatch(message)
	words := source.Pattern(`\w+`).FindAllString(in.script.files.At(position).Code(position.Line), -1)
	for i, missed := range slices.Backward(in.misses) {
		set := source.Pattern(`(\w+)\s*=[^=]`).FindStringSubmatch(in.script.files.At(missed.Position).Code(missed.Line))
		if missed.Position == position || (set != nil && (variable == nil || variable[1] == set[1]) && slices.Contains(words, set[1])) {
			return &in.misses[i]
		}
	}
	return nil
}

// nameHint suggests the name that was meant where one with no value was used in a line of code.
func (in *instance) nameHint(kind, name, code string) string {
	switch written := source.Pattern(`(\w+)\.` + name + `\b`).FindStringSubmatch(code); {
	case kind == "global":
		return source.GlobalHint(name, source.KeysOf(in.L.G.Global))
	case written != nil && in.Loaded().RawGetString(written[1]).Type() == lua.LTTable:
		return source.MemberHint(name, source.KeysOf(in.Loaded().RawGetString(written[1])))
	case kind == "method":
		return source.MemberHint(name, source.KeysOf(in.Loaded().RawGetString("string")))
	}
	return ""
}

// warnOfReturnedItem notices a handler that returns its item, as in other tools.
func (in *instance) warnOfReturnedItem(handler, result lua.LValue) {
	if function, isLua := handler.(*lua.LFunction); isLua && !function.IsG && result.Type() == lua.LTTable && !in.emitted {
		message := lua51.Position{Source: function.Proto.SourceName, Line: function.Proto.LineDefined}.Prefix() +
			"this handler returns a table, which is ignored; give an item with emit { ... }"
		in.script.warnOnce(message, message)
	}
}
