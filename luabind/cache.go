package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/engine/task"
)

func (c *call) cachedPage() *task.Page {
	page, err := c.task().Cached(c.readRequest())
	c.check(err)
	return page
}

func cacheGet(c *call) int {
	if page := c.cachedPage(); page != nil {
		return c.give(c.in.newPage(page))
	}
	return c.give(lua.LNil)
}

func cacheHas(c *call) int { return c.give(lua.LBool(c.cachedPage() != nil)) }

func cacheDelete(c *call) int {
	c.check(c.task().Evict(c.readRequest()))
	return 0
}
