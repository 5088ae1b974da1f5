package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/fetch"
)

// download returns the file's path and size, or nil for a status that the options allow.
func download(c *call) int {
	url, typed := c.url(c.arg(1)), "downloads/"
	if c.count() > 1 {
		typed = c.text(2, "path")
	}
	request := c.request(c.readOptions(c.arg(3), nil, nil), url)
	var err error
	request.SaveTo, err = fetch.SaveTarget(typed)
	c.valid("path", err)
	request.Render = nil
	pages, errs := c.fetchEach(request)
	c.check(errs[0])
	pages[0].Read() // the script may open the file
	if pages[0].Status/100 != 2 {
		return c.give(lua.LNil)
	}
	file := pages[0].File()
	c.in.changesFile(c.L, file.Path, true)
	return c.give(lua.LString(file.Path), lua.LNumber(file.Size))
}
