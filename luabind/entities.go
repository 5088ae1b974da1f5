package luabind

import (
	"errors"
	"io/fs"
	"sync"

	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/extract/entity"
)

func readEntities(c *call, n node) int {
	load := entity.Contacts
	if c.count() > 0 {
		c.in.readsFile(c.in.script.files.Path(c.text(1, "model")))
		load = c.in.script.model(c.text(1, "model"))
	}
	model, err := load()
	if errors.Is(err, fs.ErrNotExist) {
		c.mistake("%s: there is no model %s; its path starts from the script's folder", c.name, c.arg(1))
	} else if err != nil {
		c.mistake("%s: %s: %v", c.name, c.arg(1), err)
	}
	list := c.in.newList(0)
	for _, e := range model.Find(n.Node) {
		list.Append(c.in.newRecord("type", lua.LString(e.Type), "text", lua.LString(e.Text)))
	}
	return c.give(list)
}

// model reads a file once for all of a script's VMs.
func (s *Script) model(path string) func() (*entity.Model, error) {
	load, _ := s.models.LoadOrStore(path, sync.OnceValues(func() (*entity.Model, error) {
		file, err := s.files.ReadFile(path)
		if err != nil {
			return nil, err
		}
		return entity.Load(file)
	}))
	return load.(func() (*entity.Model, error))
}
