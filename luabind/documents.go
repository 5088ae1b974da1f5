package luabind

import (
	"context"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/engine/settings/option"
	"scrape/runtime/extract/markdown"
	"scrape/runtime/web/document"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/sheet"
)

// fileOf returns the response's body if a node stands for all of it, and otherwise nil. A PDF is read by then, which does
// not count as the script's own computing.
func (c *call) fileOf(n node) *document.File {
	if tag := n.Tag(); n.page == nil || (tag != "" && tag != "html" && tag != "body") {
		return nil
	}
	file := n.page.Content()
	if file.IsUnreadPDF() {
		c.in.waiting(func() { _, _ = file.PDF(c.in.ctx) }) // the file keeps the error
		c.check(context.Cause(c.in.ctx))
	}
	return file
}

// must raises what is wrong with a page, if anything.
func (c *call) must(err error) {
	if err != nil {
		c.fail("%v", err)
	}
}

// shown returns a node, or in its place the page that its file converts to.
func (c *call) shown(n node, file *document.File) dom.Node {
	if file != nil {
		page, err := file.Page(c.in.ctx)
		c.must(err)
		if page != nil {
			return page.Root()
		}
	}
	return n.Node
}

func readText(c *call, n node) lua.LValue {
	if file := c.fileOf(n); file != nil && (file.Kind() == document.PDF || file.Kind() == document.Workbook) {
		return lua.LString(c.shown(n, file).Text())
	}
	return lua.LString(n.Text())
}

func readMarkdown(c *call, n node) lua.LValue {
	text, err := markdown.Of(c.shown(n, c.fileOf(n)))
	c.must(err)
	return lua.LString(text)
}

func pdfPages(c *call) int {
	receiver[*page](c)
	if c.count() > 0 {
		c.mistake("%s takes no arguments", c.name)
	}
	text, err := c.fileOf(c.node()).PDF(c.in.ctx)
	c.must(err)
	pages := make([]string, len(text.Pages))
	for i, page := range text.Pages {
		pages[i] = page.Text()
	}
	return c.give(c.in.textList(pages))
}

// tableOptions reads the options that follow the selector, if there is one, and takes them off the arguments.
func (c *call) tableOptions() (opts sheet.Options) {
	_, isLastTable := c.arg(max(1, c.count())).(*lua.LTable)
	if !isLastTable && c.count() < 2 {
		return opts
	}
	c.options(c.arg(c.count()), sheetFields(&opts), nil)
	c.L.Pop(1)
	return opts
}

func sheetFields(opts *sheet.Options) option.Fields {
	return option.Fields{
		"header": option.To(&opts.Header, readHeader), "separator": option.To(&opts.Separator, readSeparator),
		"sheet": option.To(&opts.Sheet, option.Scalar),
	}
}

func readHeader(v option.Value) (dom.Header, error) {
	if hasHeader, isBool := v.(bool); isBool {
		return map[bool]dom.Header{true: 1, false: dom.NoHeader}[hasHeader], nil
	}
	number, err := option.AtLeast(1)(v)
	if err != nil {
		return 0, option.Mismatch(v, "true, false or the number of a row")
	}
	return dom.Header(number), nil
}

func readSeparator(v option.Value) (rune, error) {
	text, err := option.String(v)
	separator, size := utf8.DecodeRuneInString(text)
	if err != nil || size != len(text) || !sheet.IsSeparator(separator) {
		return 0, option.Mismatch(v, `one character, such as ";"`)
	}
	return separator, nil
}

// readTable returns the rows of a CSV file or a workbook, whatever the selector. In a web page it reads the first match or the
// node itself; either may also hold the table.
func readTable(c *call, from node) int {
	opts := c.tableOptions()
	isPage := from.page != nil && from.Tag() == ""
	if isPage {
		table, isTable, err := from.page.Content().Table(opts)
		c.must(err)
		if isTable {
			return c.give(c.rowsOf(table))
		}
	}
	var table dom.Table
	for subject := range c.subjects(from, 0, dom.Node.SelectFirst) {
		var err error
		table, err = subject.Table(opts.Header)
		c.must(err)
		break
	}
	if isPage && len(table.Header) == 0 && from.page.Content().ClaimsTable() {
		c.fail("the response is named as a CSV file or a workbook, but is %s with no table", from.page.Content().Described())
	}
	if c.count() == 0 {
		c.noteUse("table", "table", len(table.Header) > 0)
	}
	return c.give(c.rowsOf(table))
}

func (c *call) rowsOf(table dom.Table) *lua.LTable {
	rows := c.in.newList(len(table.Rows))
	for i, cells := range table.Rows {
		rows.RawSetInt(i+1, c.in.newRow(table.Header, cells))
	}
	return rows
}

func (in *instance) newRow(header, cells []string) *lua.LTable {
	row := in.L.CreateTable(0, len(cells))
	for column, cell := range cells {
		row.RawSetString(header[column], lua.LString(cell))
	}
	return row
}
