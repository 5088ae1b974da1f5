package luabind

import lua "github.com/yuin/gopher-lua"

func cacheGet(c *call) int {
	if page := c.task().Cached(c.readRequest()); page != nil {
		return c.give(c.in.newPage(page))
	}
	return c.give(lua.LNil)
}

func cacheHas(c *call) int { return c.give(lua.LBool(c.task().Cached(c.readRequest()) != nil)) }

func cacheDelete(c *call) int {
	c.check(c.task().Evict(c.readRequest()))
	return 0
}
