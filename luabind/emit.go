package luabind

import (
	"bytes"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/task"
	"scrape/runtime/suggest"
	"scrape/runtime/web/jsontext"
)

// maxItem keeps an item within what the checkpoints can store.
const maxItem = 90 << 20

func emit(c *call) int {
	task, object, dataset := c.task(), c.item(), c.dataset(2)
	var columns []string
	item := c.arg(1).(*lua.LTable)
	if names := fieldsOfLiteral(item); slices.ContainsFunc(names, func(name string) bool { return item.RawGetString(name) == lua.LNil }) {
		columns = names
	}
	c.in.emitted = true
	if err := task.Emit(output.InDataset(output.Item(object, columns), dataset)); err != nil {
		c.fail("%v%s", err, c.in.missHint("", lua51.Where(c.L, 1)))
	}
	return 0
}

// dataset reads the last argument: the name of one, or nil for the default.
func (c *call) dataset(n int) string {
	c.atMost(n)
	name, isText := c.arg(n).(lua.LString)
	if c.arg(n) == lua.LNil {
		return output.DefaultDataset
	} else if !isText {
		c.mismatch(n, "dataset", `a name such as "reviews"`)
	}
	c.valid("dataset", output.CheckDatasetName(string(name)))
	return string(name)
}

// committedItems is items.
func committedItems(c *call) int {
	t, dataset := c.in.task, c.dataset(1)
	if t == nil || !t.InFinish() {
		c.mistake("items can be called only in finish, which runs after the last page: site { finish = function() … end }")
	}
	if own := c.in.script.settings; !own.MayEmitOthers && !slices.Contains(own.Known().All(), dataset) {
		// A file that a handler requires has not been read yet, so only one with no items is refused.
		first, err := t.NextItem(&task.ItemCursor{Dataset: dataset})
		c.check(err)
		if first == nil {
			c.mistake("items: the script emits nothing to %s%s", dataset, suggest.Choice(dataset, own.Known().All()))
		}
	}
	cursor := &task.ItemCursor{Dataset: dataset}
	return c.give(c.in.bind("items", 0, func(c *call) int {
		var item []byte
		var err error
		c.in.waiting(func() { item, err = t.NextItem(cursor) })
		c.check(err)
		if item == nil {
			return c.give(lua.LNil)
		}
		return c.give(c.in.tableOfItem(item))
	}))
}

// tableOfItem keeps the fields that were nil too, so that the table can be emitted again as it was.
func (in *instance) tableOfItem(item []byte) *lua.LTable {
	table := in.L.CreateTable(0, 8)
	var columns source.LiteralFields
	output.EachField(item, func(name, value string) {
		if value == "" {
			columns = append(columns, name)
		} else {
			table.RawSetString(name, in.readJSON(jsontext.NewReader(value)))
		}
	})
	if columns != nil {
		table.Metatable = &lua.LUserData{Value: columns, Metatable: lua.LNil}
	}
	return table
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
	e := jsonEncoder{in: c.in, tidy: true, out: make([]byte, 0, 512)}
	if err := e.object(item); err != nil {
		c.fail("%v", err)
	}
	if len(e.out) > maxItem {
		c.fail("the item is too large: the limit is %d MB", maxItem>>20)
	}
	return bytes.Clone(e.out) // a handler may hold millions
}
