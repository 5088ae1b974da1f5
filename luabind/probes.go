package luabind

import (
	"maps"
	"slices"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
)

// api describes the Lua API to the package source. It is made on first use because it leads back to the compiler.
var api func() *source.API

func init() {
	api = sync.OnceValue(func() *source.API {
		return &source.API{
			Definitions: Definitions, PageFields: slices.Sorted(maps.Keys(pageFields)), PageMethods: pageMethodNames(),
			TabMethods: tabMethods().names(), IsBuiltin: isBuiltin,
			HasFunction: func(module, name string) bool { return moduleFunctions()[module][name] != nil },
			Probes: source.Probes{
				ReadGlobal: probe((*instance).checkGlobalRead), WroteGlobal: probe((*instance).checkGlobalWrite),
				WritesUpvalue: probe((*instance).checkUpvalueWrite), WritesTable: probe((*instance).checkTableWrite),
				KeepsPages: lua51.Function(keepsPages), ReadsBody: probe((*instance).noteBodyRead),
			},
		}
	})
}

// probe makes a function that looks at its arguments, and returns the first.
func probe(look func(*instance, *lua.LState)) *lua.LFunction {
	return lua51.Function(func(L *lua.LState) int {
		look(instanceOf(L), L)
		L.SetTop(1)
		return 1
	})
}

// keepsPages returns its arguments, having marked the pages among them and in the lists that fetch.all makes.
func keepsPages(L *lua.LState) int {
	for i := range L.GetTop() {
		value := L.Get(i + 1)
		if page := pageIn(value); page != nil {
			page.Keep()
		} else if list, isTable := value.(*lua.LTable); isTable && list.Metatable == listMark {
			if _, first := list.Next(lua.LNil); pageIn(first) != nil {
				pageIn(first).Keep() // that counts for all that were fetched with it
			}
		}
	}
	return L.GetTop()
}

func (*instance) noteBodyRead(L *lua.LState) {
	if page := pageIn(L.Get(1)); page != nil {
		page.Read()
	}
}
