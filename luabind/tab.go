package luabind

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/source"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/browser"
	"scrape/runtime/web/jsontext"
	"scrape/runtime/web/weburl"
)

// tab is a tab, or a frame within it, as a script holds it.
type tab struct {
	*browsing
	// frames are the selectors that lead to the frame.
	frames []string
}

func tabMethods() functions {
	return functions{
		"go": tabGo, "back": plainAction(browser.Back), "click": tabClick, "fill": textAction(browser.Fill, "text"),
		"select": textAction(browser.Select, "value"), "press": tabPress, "hover": elementAction(browser.Hover), "scroll": tabScroll,
		"wait_for": elementAction(browser.WaitFor), "eval": tabEval, "frame": tabFrame, "page": tabPage,
		"screenshot": tabScreenshot, "pdf": tabPDF, "download": tabDownload,
	}
}

func (in *instance) newTab(t *tab) lua.LValue {
	if in.metatables.tab == nil { // few scripts need it
		methods := map[string]lua.LValue{}
		for name, method := range tabMethods() {
			methods[name] = in.bind("tab:"+name, 1, method)
		}
		in.metatables.tab = in.objectMetatable("tab", methods, nil, func(*call, string) lua.LValue { return nil })
	}
	return &lua.LUserData{Value: t, Metatable: in.metatables.tab}
}

// tabOf returns the receiver of a method that takes so many arguments.
func tabOf(c *call, arguments int) *tab {
	t := receiver[*tab](c)
	c.atMost(arguments)
	return t
}

func (t *tab) do(c *call, action browser.Action, saveTo string) (page *task.Page, rendering fetch.Rendering) {
	if t.hasEnded {
		c.mistake("%s: the tab is closed, since its browse has returned", c.name)
	}
	c.task()
	action.Frames = t.frames
	var err error
	c.in.waiting(func() { page, rendering, err = t.Do(action, saveTo) })
	if errors.Is(err, task.ErrDiverged) {
		t.stop(c)
	}
	c.check(err)
	return page, rendering
}

// css reads a selector, which must be one that a page takes too.
func (c *call) css(n int) string {
	c.selector(n)
	return lua.LVAsString(c.arg(n))
}

func plainAction(verb browser.Verb) builtin {
	return func(c *call) int {
		tabOf(c, 0).do(c, browser.Action{Verb: verb}, "")
		return 0
	}
}

func elementAction(verb browser.Verb) builtin {
	return func(c *call) int {
		tabOf(c, 1).do(c, browser.Action{Verb: verb, CSS: c.css(1)}, "")
		return 0
	}
}

func textAction(verb browser.Verb, parameter string) builtin {
	return func(c *call) int {
		tabOf(c, 2).do(c, browser.Action{Verb: verb, CSS: c.css(1), Text: c.text(2, parameter)}, "")
		return 0
	}
}

func tabGo(c *call) int {
	t := tabOf(c, 1)
	url, err := weburl.ParseHTTP(t.URL(), c.text(1, "url"))
	if err != nil {
		c.fail("%v", err)
	}
	t.do(c, browser.Action{Verb: browser.Go, Text: url.String()}, "")
	return 0
}

func tabClick(c *call) int {
	_, answer := tabOf(c, 1).do(c, browser.Action{Verb: browser.Click, CSS: c.css(1)}, "")
	c.noteSelector(answer.Done)
	return c.give(lua.LBool(answer.Done))
}

func tabPress(c *call) int {
	t, key := tabOf(c, 1), c.text(1, "key")
	if err := browser.CheckKey(key); err != nil {
		c.mistake("%s: %v", c.name, err)
	}
	t.do(c, browser.Action{Verb: browser.Press, Text: key}, "")
	return 0
}

func tabScroll(c *call) int {
	t, action := tabOf(c, 1), browser.Action{Verb: browser.Scroll}
	if c.count() > 0 {
		action.CSS = c.css(1)
	}
	_, answer := t.do(c, action, "")
	return c.give(lua.LBool(answer.Done))
}

// tabEval gives nil for null, so that a script can test for a missing element.
func tabEval(c *call) int {
	t, action := receiver[*tab](c), browser.Action{Verb: browser.Eval, Text: c.text(1, "js")}
	if c.count() > 1 {
		arguments := c.in.newList(c.count() - 1)
		for n := 2; n <= c.count(); n++ {
			if c.arg(n) == lua.LNil {
				arguments.Append(jsonNull)
			} else {
				arguments.Append(c.arg(n))
			}
		}
		var err error
		action.Args, err = c.in.encodeJSON(arguments)
		c.valid("arguments", err)
	}
	_, answer := t.do(c, action, "")
	if len(answer.Result) == 0 || string(answer.Result) == "null" {
		return c.give(lua.LNil)
	}
	return c.give(c.in.readJSON(jsontext.NewReader(string(answer.Result))))
}

func tabFrame(c *call) int {
	t := tabOf(c, 1)
	frame := &tab{t.browsing, append(slices.Clip(t.frames), c.css(1))}
	frame.do(c, browser.Action{Verb: browser.EnterFrame}, "")
	return c.give(c.in.newTab(frame))
}

func tabPage(c *call) int {
	page, _ := tabOf(c, 0).do(c, browser.Action{Verb: browser.Page}, "")
	return c.give(c.in.newPage(page))
}

func tabScreenshot(c *call) int {
	t, path, action := tabOf(c, 2), c.filePath(1), browser.Action{Verb: browser.Screenshot}
	if extension := strings.ToLower(filepath.Ext(path)); slices.Contains([]string{".jpg", ".jpeg", ".webp", ".gif", ".pdf"}, extension) {
		c.mistake("%s: it writes a PNG, and the path ends in %s", c.name, extension)
	}
	c.options(c.arg(2), option.Fields{"css": option.To(&action.CSS, option.String), "full": option.To(&action.Full, option.Bool)}, nil)
	if action.CSS != "" {
		if _, err := source.CompileSelector(c.name, action.CSS); err != nil {
			c.mistake("%v", err)
		}
	}
	page, _ := t.do(c, action, "")
	return c.writeFile(path, page.Body)
}

func tabPDF(c *call) int {
	t, path := tabOf(c, 1), c.filePath(1)
	page, _ := t.do(c, browser.Action{Verb: browser.PDF}, "")
	return c.writeFile(path, page.Body)
}

func tabDownload(c *call) int {
	t, css, typed := tabOf(c, 2), c.css(1), "downloads/"
	if c.count() > 1 {
		typed = c.text(2, "path")
	}
	saveTo, err := fetch.SaveTarget(typed)
	c.valid("path", err)
	page, _ := t.do(c, browser.Action{Verb: browser.Download, CSS: css}, saveTo)
	file := page.File()
	c.in.changesFile(c.L, file.Path, true)
	return c.give(lua.LString(file.Path), lua.LNumber(file.Size))
}
