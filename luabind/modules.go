package luabind

import (
	"maps"
	"slices"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
)

// builtin is a function that scripts call. It returns the count of its results.
type builtin func(c *call) int

type functions map[string]builtin

// globalFunctions and moduleFunctions are the Lua API. They are made on first use because their members refer
// back to them.
var (
	globalFunctions func() functions
	moduleFunctions func() map[string]functions
)

func init() {
	globalFunctions = sync.OnceValue(func() functions {
		return functions{
			"site": defineSite, "visit": visit, "emit": emit, "retry": retryLoop, "sleep": sleep, "require": require,
			"browse": browse, "download": download, "sitemap": queueSitemap, "rows": fileRows, "items": committedItems, "save": save,
		}
	})
	moduleFunctions = sync.OnceValue(func() map[string]functions {
		return map[string]functions{
			"fetch":   {"try": fetchTry, "all": fetchAll},
			"breaker": {"new": breakerNew},
			"cache":   {"get": cacheGet, "has": cacheHas, "delete": cacheDelete},
			"state":   {"get": stateGet, "set": stateSet, "incr": stateIncr, "delete": stateDelete},
			"html":    {"parse": htmlParse},
			"xml":     {"parse": xmlParse},
			"json":    {"encode": jsonEncode, "decode": jsonDecode, "array": jsonArray},
			"url":     {"join": urlJoin, "parse": urlParse, "build": urlBuild, "encode": urlEncode, "decode": urlDecode},
			"re":      {"match": reMatch, "find_all": reFindAll, "replace": reReplace, "split": reSplit},
			"text":    {"trim": textTrim, "split": textSplit, "lower": textLower, "upper": textUpper, "len": textLen},
			"robots":  {"allowed": robotsAllowed},
			"parse":   {"date": parseDate, "price": parsePrice, "js": parseJS},
			"curl":    {"parse": curlParse},
			"base64":  {"encode": base64Encode, "decode": base64Decode},
			"hash":    hashFunctions(),
			"fuzzy":   fuzzyFunctions(),
			"log":     logFunctions(),
			"http":    httpFunctions(),
		}
	})
}

func (f functions) names() []string { return slices.Sorted(maps.Keys(f)) }

// bind makes a Lua function of a builtin. Errors call it by name, and count its arguments after any self.
func (in *instance) bind(name string, self int, body builtin) *lua.LFunction {
	return lua51.Function(func(L *lua.LState) int { return body(&call{L: L, in: in, name: name, self: self}) })
}

func (in *instance) openModules() {
	for name, body := range globalFunctions() {
		function := in.bind(name, 0, body)
		in.L.SetGlobal(name, function)
		in.Loaded().RawSetString(name, function)
	}
	for moduleName, members := range moduleFunctions() {
		module := in.Library(moduleName, nil)
		for _, name := range members.names() {
			module.RawSetString(name, in.bind(moduleName+"."+name, 0, members[name]))
		}
		in.modules[module] = moduleName
	}
	in.L.SetGlobal("http", lua.LNil) // as in gluahttp, it is had by require
	in.Library("json", nil).RawSetString("null", jsonNull)
	in.Library("fetch", nil).Metatable = in.newRecord("__call", in.bind("fetch", 1, fetchPage))
	in.Library("package", nil).RawSetString("path", lua.LString(source.SearchPath))

	in.on = in.L.CreateTable(0, 4)
	in.on.Metatable = in.newRecord("__newindex", in.bind("on", 1, defineHandler))
	in.L.SetGlobal("on", in.on)
	args := in.L.CreateTable(0, len(in.script.Args))
	for _, name := range slices.Sorted(maps.Keys(in.script.Args)) {
		args.RawSetString(name, lua.LString(in.script.Args[name]))
	}
	in.L.SetGlobal("args", args)

	in.openErrors()
	in.openPages()
	in.openForms()
	in.openBreakers()
}

// newRecord makes a table of alternating names and lua.LValues.
func (in *instance) newRecord(fields ...any) *lua.LTable {
	record := in.L.CreateTable(0, len(fields)/2)
	for i := 0; i < len(fields); i += 2 {
		record.RawSetString(fields[i].(string), fields[i+1].(lua.LValue))
	}
	return record
}

// newList makes a table that stays a list in JSON even when it is empty.
func (in *instance) newList(capacity int) *lua.LTable {
	list := in.L.CreateTable(capacity, 0)
	list.Metatable = listMark
	return list
}

func (in *instance) textList(texts []string) *lua.LTable {
	list := in.newList(len(texts))
	for i, text := range texts {
		list.RawSetInt(i+1, lua.LString(text))
	}
	return list
}
