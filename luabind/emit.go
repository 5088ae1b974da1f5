package luabind

import (
	"slices"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/deliver/output"
)

// maxItem keeps an item within what the checkpoints can store.
const maxItem = 90 << 20

func emit(c *call) int {
	task, object := c.task(), c.item()
	var columns []string
	item := c.arg(1).(*lua.LTable)
	if names := fieldsOfLiteral(item); slices.ContainsFunc(names, func(name string) bool { return item.RawGetString(name) == lua.LNil }) {
		columns = names
	}
	c.in.emitted = true
	if err := task.Emit(output.Item(object, columns)); err != nil {
		c.fail("%v%s", err, c.in.missHint("", lua51.Where(c.L, 1)))
	}
	return 0
}

// item returns the first argument as an item's JSON.
func (c *call) item() []byte {
	item, isTable := c.arg(1).(*lua.LTable)
	if !isTable || c.in.modules[item] != "" {
		c.mismatch(1, "item", `a table such as { title = "Dune" }`)
	}
	if listLength(item) > 0 {
		c.fail("an item has named fields, and this is a list; emit each of its members, or emit { values = list }")
	}
	e := jsonEncoder{in: c.in, tidy: true, out: make([]byte, 0, 256)}
	if err := e.object(item); err != nil {
		c.fail("%v", err)
	}
	if len(e.out) > maxItem {
		c.fail("the item is too large: the limit is %d MB", maxItem>>20)
	}
	return e.out
}
