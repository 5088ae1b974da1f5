package luabind

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/web/weburl"
)

// scriptKind is the kind that the failed hook sees where a handler raised something other than a failed fetch.
const scriptKind = "script"

func (in *instance) openErrors() {
	in.metatables.failure = in.newRecord(
		"__tostring", lua51.Function(func(L *lua.LState) int { return lua51.Return(L, L.CheckTable(1).RawGetString("message")) }),
		"__concat", lua51.Function(func(L *lua.LState) int {
			return lua51.Return(L, lua.LString(lua51.ToString(L, L.Get(1))+lua51.ToString(L, L.Get(2))))
		}),
	)
}

// errorTable returns a failure as scripts see it.
func (in *instance) errorTable(err error) *lua.LTable {
	failed := &fetch.Error{Kind: scriptKind}
	errors.As(err, &failed)
	table := in.newRecord("kind", lua.LString(failed.Kind), "message", lua.LString(err.Error()), "retryable", lua.LBool(failed.Retryable))
	if failed.Status != 0 {
		table.RawSetString("status", lua.LNumber(failed.Status))
	}
	if failed.URL != "" {
		table.RawSetString("url", lua.LString(failed.URL))
	}
	table.Metatable = in.metatables.failure
	if failed.Response != nil {
		table.Metatable = in.withPage(failed.Response)
	}
	return table
}

// withPage returns the metatable of an error that has a page. That is no field of its own, so that the error can
// still be emitted or stored, and the script is not taken to have read it until it asks.
func (in *instance) withPage(response *fetch.Response) *lua.LTable {
	shared, page := in.metatables.failure, lua.LValue(nil)
	index := lua51.Function(func(L *lua.LState) int {
		if L.Get(2) != lua.LString("page") || in.task == nil {
			return 0
		} else if page == nil {
			page = in.newPage(in.task.Refused(response))
		}
		return lua51.Return(L, page)
	})
	return in.newRecord("__tostring", shared.RawGetString("__tostring"), "__concat", shared.RawGetString("__concat"), "__index", index,
		"response", &lua.LUserData{Value: response, Metatable: lua.LNil})
}

// responseOf is the reverse of withPage, and returns nil for any other metatable.
func responseOf(metatable lua.LValue) (response *fetch.Response) {
	if table, isTable := metatable.(*lua.LTable); isTable {
		if holder, isData := table.RawGetString("response").(*lua.LUserData); isData {
			response, _ = holder.Value.(*fetch.Response)
		}
	}
	return response
}

// fetchError is the reverse of errorTable. It returns nil for any other value.
func (in *instance) fetchError(value lua.LValue) *fetch.Error {
	table, isTable := value.(*lua.LTable)
	if !isTable || (table.Metatable != in.metatables.failure && responseOf(table.Metatable) == nil) {
		return nil
	}
	text := func(name string) string { return lua.LVAsString(table.RawGetString(name)) }
	return &fetch.Error{
		Kind: fetch.Kind(text("kind")), URL: text("url"), Status: int(lua.LVAsNumber(table.RawGetString("status"))),
		Retryable: lua.LVAsBool(table.RawGetString("retryable")), Response: responseOf(table.Metatable),
		Cause: strings.TrimSuffix(text("message"), " for "+weburl.Redact(text("url"))),
	}
}

// errorText returns a raised value as text.
func (in *instance) errorText(value lua.LValue) string {
	if text, isText := lua51.ToText(value); isText {
		return text
	}
	if in.L.GetMetaField(value, "__tostring") != lua.LNil {
		if results, err := in.Call(in.L.GetMetaField(value, "__tostring"), value); err == nil && len(results) > 0 {
			return results[0].String()
		}
	}
	if table, isTable := value.(*lua.LTable); isTable {
		if message, isText := table.RawGetString("message").(lua.LString); isText {
			return string(message)
		}
	}
	if encoded, err := in.encodeJSON(value); err == nil {
		return "error raised with " + string(encoded)
	}
	return "error raised with " + in.describe(value)
}

var positionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^\n]+?):(\d+): `) })

// scriptError reports a raised value with its place in the script, and the likely hint.
func (in *instance) scriptError(raised *lua51.Error, needsPosition bool) *task.ScriptError {
	message := in.errorText(raised.Value)
	var position lua51.Position
	if len(raised.Trace) > 0 {
		position = raised.Trace[0]
	}
	if match := positionPattern().FindStringSubmatch(message); match != nil && !needsPosition {
		line, _ := strconv.Atoi(match[2])
		if named := (lua51.Position{Source: match[1], Line: line}); in.script.files.Excerpt(named) != "" || named == position {
			position, message = named, message[len(match[0]):]
		}
	}
	detail := in.script.files.Excerpt(position)
	err := &task.ScriptError{
		Message: position.Prefix() + message + in.hint(message, position), Place: position.Prefix(), Fetch: in.fetchError(raised.Value),
	}
	if err.Fetch != nil {
		err.Cause = position.Prefix() + err.Fetch.Cause
	} else if in.page != nil {
		err.Cause = strings.ReplaceAll(err.Message, in.page.Final.String(), "URL")
	}
	const callersShown = 4
	for i, caller := range raised.Trace {
		if i > 0 && i <= callersShown && caller != position && caller != raised.Trace[i-1] {
			detail += fmt.Sprintf("  called from %s:%d\n", caller.Source, caller.Line)
		}
	}
	err.Detail = detail
	return err
}
