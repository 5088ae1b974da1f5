package luabind

import lua "github.com/yuin/gopher-lua"

func robotsAllowed(c *call) int {
	url, task := c.url(c.arg(1)), c.task()
	var allowed bool
	var err error
	c.in.waiting(func() { allowed, err = task.Allowed(url) })
	c.check(err)
	return c.give(lua.LBool(allowed))
}
