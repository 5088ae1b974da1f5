package luabind

import (
	"os"
	"path/filepath"
	"strings"
	"sync"

	"scrape/cache/atomicfile"
	"scrape/runtime/fetch"

	lua "github.com/yuin/gopher-lua"
)

func save(c *call) int {
	c.atMost(2)
	return c.writeFile(c.filePath(1), []byte(c.text(2, "text")))
}

// filePath reads the path of a file to write.
func (c *call) filePath(n int) string {
	path, err := fetch.SaveTarget(c.text(n, "path"))
	c.valid("path", err)
	if strings.HasSuffix(path, "/") {
		c.fail("path: %q is a folder; name a file", path)
	}
	return path
}

// writingFile keeps handlers that write one path from sharing its temporary file.
var writingFile sync.Mutex

// writeFile makes a file and its folders, and gives its path and size.
func (c *call) writeFile(path string, content []byte) int {
	c.in.changesFile(c.L, path, true)
	writingFile.Lock()
	defer writingFile.Unlock()
	err := os.MkdirAll(filepath.Dir(path), 0o777)
	if err == nil {
		err = atomicfile.Write(path, content, false)
	}
	if err != nil {
		c.fail("%v", err)
	}
	return c.give(lua.LString(path), lua.LNumber(len(content)))
}
