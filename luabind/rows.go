package luabind

import (
	"errors"
	"io"
	"io/fs"
	"os"

	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/engine/settings/option"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/jsontext"
	"scrape/runtime/web/sheet"
)

// fileRows is rows. Its iterator gives each row and the number of its line.
func fileRows(c *call) int {
	c.atMost(2)
	var opts sheet.Options
	var encoding charset.Charset
	fields := sheetFields(&opts)
	fields["encoding"] = option.To(&encoding, readCharset)
	c.options(c.arg(2), fields, nil)
	in, path := c.in, c.in.locate(c.text(1, "path"))
	var file *sheet.File
	var err error
	in.waiting(func() {
		in.readsFile(path)
		file, err = sheet.OpenFile(path, opts, encoding)
	})
	if err != nil {
		c.mistake("rows: %v", err)
	}
	if in.openRows == nil {
		in.openRows = map[*sheet.File]bool{}
	}
	in.openRows[file] = true
	return c.give(in.bind("rows", 0, func(c *call) int {
		if !in.openRows[file] {
			return c.give(lua.LNil)
		}
		var row lua.LValue
		var line int
		in.waiting(func() { row, line, err = in.nextRow(file, opts.Header == dom.NoHeader) }) // a long file is no endless loop
		if errors.Is(err, io.EOF) {
			file.Close()
			delete(in.openRows, file)
			return c.give(lua.LNil)
		} else if err != nil {
			c.mistake("rows: %s has changed while it was read: %v", path, err)
		}
		return c.give(row, lua.LNumber(line))
	}))
}

// locate looks for a file in the working folder, and then beside the script.
func (in *instance) locate(path string) string {
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		if _, err := os.Stat(in.script.files.Path(path)); err == nil {
			return in.script.files.Path(path)
		}
	}
	return path
}

func (in *instance) nextRow(file *sheet.File, asList bool) (row lua.LValue, line int, err error) {
	if file.Records != nil {
		object, line, err := file.Records.Next()
		if err != nil {
			return nil, 0, err
		}
		return in.readJSON(jsontext.NewReader(object)), line, nil
	}
	cells, line, err := file.Stream.Next()
	if asList {
		return in.textList(cells), line, err
	}
	return in.newRow(file.Stream.Header, cells), line, err
}
