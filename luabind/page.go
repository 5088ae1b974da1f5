package luabind

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
	"scrape/runtime/engine/task"
	"scrape/runtime/web/jsontext"
)

// page is a page as a script holds it.
type page struct {
	*task.Page
	// These are made on first use, and then are the same table each time.
	data, headers, replies lua.LValue
}

func (in *instance) newPage(p *task.Page) lua.LValue {
	if in.shell != nil && p.Public {
		in.shell.hasReadPublic = true
	}
	return &lua.LUserData{Value: &page{Page: p}, Metatable: in.metatables.page}
}

// pageIn returns the page that a value is, or that a response of the http module stands for, or nil.
func pageIn(value lua.LValue) *task.Page {
	if table, isTable := value.(*lua.LTable); isTable {
		value = table.Metatable
	}
	if holder, isData := value.(*lua.LUserData); isData {
		if p, isPage := holder.Value.(*page); isPage {
			return p.Page
		}
	}
	return nil
}

var pageFields = map[string]func(*instance, *page) lua.LValue{
	"url":        func(_ *instance, p *page) lua.LValue { return lua.LString(p.Final.String()) },
	"status":     func(_ *instance, p *page) lua.LValue { return lua.LNumber(p.Status) },
	"body":       func(_ *instance, p *page) lua.LValue { return lua.LString(p.Text()) },
	"bytes":      func(_ *instance, p *page) lua.LValue { return lua.LString(p.Body) },
	"depth":      func(_ *instance, p *page) lua.LValue { return lua.LNumber(p.Depth) },
	"from_cache": func(_ *instance, p *page) lua.LValue { return lua.LBool(p.FromCache) },
	"fetched_at": func(_ *instance, p *page) lua.LValue { return lua.LNumber(p.FetchedAt.Unix()) },
	"tag":        func(*instance, *page) lua.LValue { return lua.LNil },
	"data": func(in *instance, p *page) lua.LValue {
		if p.data == nil {
			p.data = in.thaw(p.Data)
		}
		return p.data
	},
	"replies": func(in *instance, p *page) lua.LValue {
		if p.replies == nil {
			replies := in.newList(0)
			for _, reply := range p.Rendering().Replies {
				replies.Append(in.newRecord("url", lua.LString(reply.URL), "method", lua.LString(reply.Method),
					"status", lua.LNumber(reply.Status), "json", in.readJSON(jsontext.NewReader(string(reply.JSON)))))
			}
			p.replies = replies
		}
		return p.replies
	},
	"result": func(in *instance, p *page) lua.LValue {
		if result := p.Rendering().Result; len(result) > 0 {
			return in.readJSON(jsontext.NewReader(string(result)))
		}
		return lua.LNil
	},
	"headers": func(in *instance, p *page) lua.LValue {
		if p.headers == nil {
			p.headers = in.headerTable(p.Header)
		}
		return p.headers
	},
}

// bodyFields are those that give a page's contents.
var bodyFields = []string{"body", "bytes", "replies", "result"}

// headerTable answers to a name in any letter case. Repeated headers are joined with commas.
func (in *instance) headerTable(header http.Header) *lua.LTable {
	table := in.L.CreateTable(0, len(header))
	for _, name := range slices.Sorted(maps.Keys(header)) {
		table.RawSetString(name, lua.LString(strings.Join(header[name], ", ")))
	}
	table.Metatable = in.metatables.headers
	return table
}

// ownPageMethods are those that a node lacks.
func ownPageMethods() functions {
	return functions{"pages": pdfPages, "image": pageImage, "json": func(c *call) int {
		p := receiver[*page](c)
		p.Read()
		return c.give(c.decodeJSON(p.Text()))
	}}
}

func pageMethodNames() []string {
	return slices.Sorted(slices.Values(slices.AppendSeq(ownPageMethods().names(), maps.Keys(nodeMethods()))))
}

func (in *instance) openPages() {
	in.metatables.headers = in.newRecord("__index", lua51.Function(func(L *lua.LState) int {
		return lua51.Return(L, L.CheckTable(1).RawGetString(http.CanonicalHeaderKey(L.Get(2).String())))
	}))

	pageMethods := in.bindNodeMethods("page")
	for name, method := range ownPageMethods() {
		pageMethods[name] = in.bind("page:"+name, 1, method)
	}
	in.metatables.page = in.objectMetatable("page", pageMethods, slices.Collect(maps.Keys(pageFields)), func(c *call, name string) lua.LValue {
		read, p := pageFields[name], receiver[*page](c)
		if read == nil {
			return nil
		}
		p.Touch()
		if slices.Contains(bodyFields, name) {
			p.Read()
		}
		return read(in, p)
	})
	in.metatables.page.RawSetString("__tostring", in.bind("page", 1, func(c *call) int {
		p := receiver[*page](c)
		p.Touch()
		return c.give(lua.LString("page " + p.Final.String()))
	}))
	in.openNodes()
}

// objectMetatable makes a read-only object, on which an unknown name is an error and not nil. field returns nil
// for a name that is no field.
func (in *instance) objectMetatable(
	kind string, methods map[string]lua.LValue, fields []string, field func(c *call, name string) lua.LValue,
) *lua.LTable {
	index := func(c *call) int {
		name := c.arg(1).String()
		if method := methods[name]; method != nil {
			return c.give(method)
		}
		if value := field(c, name); value != nil {
			return c.give(value)
		}
		c.mistake("%s", source.UnknownMember(kind, name, fields, slices.Sorted(maps.Keys(methods))))
		return 0
	}
	assign := func(c *call) int {
		c.mistake("%s.%s cannot be set: a %[1]s is read-only", kind, c.arg(1).String())
		return 0
	}
	return in.newRecord("__index", in.bind(kind, 1, index), "__newindex", in.bind(kind, 1, assign), "__metatable", lua.LFalse, "__name", lua.LString(kind))
}

// receiver returns the object that a method was called on.
func receiver[T any](c *call) T {
	var object T
	isObject := false
	if holder, isData := c.L.Get(1).(*lua.LUserData); isData {
		object, isObject = holder.Value.(T)
	}
	if !isObject {
		c.mistake("%s is a method: call it with a colon, not a dot", c.name)
	}
	return object
}
