package luabind

import (
	"errors"
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/engine/task"
)

// hookNames are the settings that may be functions.
var hookNames = append([]string{"start"}, settings.HookNames...)

// defineSite is site{}. It takes the script's settings in its first execution, and its hooks in each.
func defineSite(c *call) int {
	in := c.in
	table, isTable := c.arg(1).(*lua.LTable)
	switch here := lua51.Where(c.L, 1); {
	case !isTable:
		in.failToLoad(c.L, here, `site takes a table, as in site { start = "https://..." }`)
	case in.siteSeen:
		in.failToLoad(c.L, here, "site can be called only once")
	case in.phase != atTopLevel:
		c.mistake("site must come before anything is fetched or emitted")
	}
	in.siteSeen = true
	for _, name := range hookNames {
		if function, isFunction := table.RawGetString(name).(*lua.LFunction); isFunction {
			if in.hooks == nil {
				in.hooks = map[string]lua.LValue{}
			}
			in.hooks[name] = function
		}
	}
	if in.loading == nil {
		return 0
	}
	for key, value := table.Next(lua.LNil); key != lua.LNil; key, value = table.Next(key) {
		if err := in.applySetting(key, value); err != nil {
			in.failToLoad(c.L, in.script.files.PlaceOfKey(lua51.Where(c.L, 1), key.String()), "site: "+err.Error())
		}
	}
	in.script.hooks = in.script.engineHooks(in.hooks)
	c.check(in.script.applyOverrides())
	in.watchdog.Reset(in.script.settings.MaxCompute)
	return 0
}

func (in *instance) applySetting(key, value lua.LValue) error {
	name, isFunction := key.String(), value.Type() == lua.LTFunction
	switch {
	case key.Type() != lua.LTString:
		return source.ErrUnnamedSetting
	case name == "name":
		if value != lua.LString(in.script.files.Main.SiteName) {
			return source.ErrComputedName
		}
	case slices.Contains(settings.HookNames, name):
		if !isFunction {
			return option.Within(name, option.Mismatch(in.settingValue(value, 1), "a function"))
		}
	case name != "start" || !isFunction:
		return in.script.settings.Set(name, in.settingValue(value, settingDepth))
	}
	return nil
}

// defineHandler is the assignment of a new field of the table on.
func defineHandler(c *call) int {
	name, isName := c.arg(1).(lua.LString)
	switch {
	case !isName || c.arg(2).Type() != lua.LTFunction:
		c.in.failToLoad(c.L, lua51.Where(c.L, 1), fmt.Sprintf("on.%s must be a function", c.arg(1).String()))
	case c.in.phase == inPlainScript:
		c.mistake("on.%s is defined after the script has fetched or emitted at its top level; move that into a handler", name)
	}
	c.in.on.RawSet(name, c.arg(2))
	return 0
}

// beingLoaded stands in package.loaded for a module whose file is running.
var beingLoaded = &lua.LUserData{Metatable: lua.LNil}

func require(c *call) int {
	in, name := c.in, c.text(1, "name")
	loaded := in.Loaded()
	if module := loaded.RawGetString(name); module == beingLoaded {
		c.mistake("require: %s requires itself, directly or through other files", name)
	} else if lua.LVAsBool(module) {
		return c.give(module)
	}
	loader := c.findLoader(name)
	loaded.RawSetString(name, beingLoaded)
	var results []lua.LValue
	var raised *lua51.Error
	in.whileRequiring(func() { results, raised = lua51.Try(c.L, loader, lua.LString(name)) })
	module := append(results, lua.LNil)[0]
	if raised != nil {
		loaded.RawSetString(name, lua.LNil)
		lua51.Reraise(c.L, raised)
	}
	if module == lua.LNil {
		module = loaded.RawGetString(name)
		if module == beingLoaded {
			module = lua.LTrue
		}
	}
	loaded.RawSetString(name, module)
	return c.give(module)
}

func (c *call) findLoader(name string) lua.LValue {
	in := c.in
	library := in.Loaded().RawGetString("package")
	if preloaded := c.L.GetField(c.L.GetField(library, "preload"), name); preloaded != lua.LNil {
		return preloaded
	}
	f, err := in.script.files.Find(name, lua.LVAsString(c.L.GetField(library, "path")))
	var inScript *task.ScriptError
	switch {
	case errors.As(err, &inScript):
		in.failToLoad(c.L, lua51.Position{}, inScript.Message)
	case f == nil:
		in.failToLoad(c.L, lua51.Where(c.L, 1), source.ModuleNotFound(name))
	}
	in.script.warnOf(f)
	if in.loginInputs != nil {
		in.readsFile(in.script.files.Path(f.Name))
	}
	return in.L.NewFunctionFromProto(f.Proto)
}
