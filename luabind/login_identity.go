package luabind

import (
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"

	"scrape/cache/codec"
	"scrape/luabind/lua51"
	"scrape/luabind/source"
)

// loginHasher describes a function by its syntax and by the values that it uses, so that the description survives any
// edit elsewhere in the script, and a change of comments or layout. Cache keys depend on it: it must stay as it is.
type loginHasher struct {
	in  *instance
	out codec.Encoder
	// seen holds the functions and tables that are described already.
	seen   map[lua.LValue]bool
	syntax map[*source.File][]*ast.FunctionExpr
}

// identifyLogin returns the Settings.Login of a script whose top level has run.
func (in *instance) identifyLogin() string {
	if in.hooks["login"] == nil {
		return ""
	}
	h := &loginHasher{in: in, seen: map[lua.LValue]bool{in.L.G.Global: true, in.on: true}, syntax: map[*source.File][]*ast.FunctionExpr{}}
	h.value(in.hooks["login"])
	return codec.Hash(h.out)
}

func (h *loginHasher) value(value lua.LValue) {
	h.out.Text(value.Type().String())
	switch v := value.(type) {
	case lua.LString, lua.LNumber, lua.LBool:
		h.out.Text(v.String())
	case *lua.LTable:
		if !h.seen[v] && !h.isLibrary(v) {
			h.seen[v] = true
			h.table(v)
		}
	case *lua.LFunction:
		if !h.seen[v] && !v.IsG {
			h.seen[v] = true
			h.function(v)
		}
	}
}

// isLibrary reports whether a table is one of the program's, which gain functions with new versions.
func (h *loginHasher) isLibrary(table *lua.LTable) bool {
	return h.in.modules[table] != "" || slices.ContainsFunc(strings.Fields("coroutine debug io math os package string table"), func(name string) bool {
		return h.in.Loaded().RawGetString(name) == table
	})
}

func (h *loginHasher) table(table *lua.LTable) {
	for key, member := table.Next(lua.LNil); key != lua.LNil; key, member = table.Next(key) {
		h.value(key)
		h.value(member)
	}
	if metatable, hasOne := table.Metatable.(*lua.LTable); hasOne {
		h.value(metatable)
	}
	h.out.Text("end")
}

func (h *loginHasher) function(function *lua.LFunction) {
	f := h.in.script.files.At(lua51.Position{Source: function.Proto.SourceName})
	if f.Functions[function.Proto] == 0 { // it is from dofile, whose file is an input, or from loadstring
		return
	}
	if h.syntax[f] == nil {
		h.syntax[f] = source.FunctionsOf(f)
	}
	body := []ast.Stmt{&ast.ReturnStmt{Exprs: []ast.Expr{h.syntax[f][f.Functions[function.Proto]-1]}}}
	h.out.Text(parse.Dump(body))
	uses := source.UsesOf(body)
	for _, variable := range uses.Environment {
		value, _ := h.in.LookupEnv(variable)
		h.out.Text(value)
	}
	for _, module := range uses.Modules { // one that is not loaded yet is an input of the login
		h.value(h.in.Loaded().RawGetString(module))
	}
	for _, name := range slices.Sorted(maps.Keys(uses.Counts)) {
		value := h.in.L.G.Global.RawGetString(name)
		if i := slices.Index(function.Proto.DbgUpvalues, name); i >= 0 {
			value = function.Upvalues[i].Value()
		}
		table, isTable := value.(*lua.LTable)
		if !isTable || len(uses.Fields[name]) < uses.Counts[name] || table.Metatable.Type() == lua.LTTable {
			h.value(value)
			continue
		}
		for _, field := range uses.Fields[name] {
			h.value(table.RawGetString(field))
		}
	}
}

func definedAt(function lua.LValue) lua51.Position {
	if proto := function.(*lua.LFunction).Proto; proto != nil {
		return lua51.Position{Source: proto.SourceName, Line: proto.LineDefined}
	}
	return lua51.Position{}
}
