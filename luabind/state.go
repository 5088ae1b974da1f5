package luabind

import (
	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/engine/task"
)

// lockState returns the task once it may use state.
func (c *call) lockState(task *task.Task) *task.Task {
	if !task.HoldsState() {
		var err error
		c.in.waiting(func() { err = task.LockState() })
		c.check(err)
	}
	return task
}

// readState works at the top level too, where a script may choose its start by what the last run saved.
func (c *call) readState(key string) lua.LValue {
	in := c.in
	if in.task != nil && !in.task.InLogin() {
		frozen, err := c.lockState(in.task).State(key)
		c.check(err)
		return in.thaw(frozen)
	}
	frozen, err := in.script.StartState(key)
	in.loadFault = err
	c.check(err)
	return in.thaw(frozen)
}

func (c *call) writeState(value lua.LValue) {
	key, task := c.text(1, "key"), c.task()
	frozen, err := c.in.freeze(value)
	c.valid(key, err)
	c.lockState(task).SetState(key, frozen)
}

func stateGet(c *call) int {
	if value := c.readState(c.text(1, "key")); value != lua.LNil {
		return c.give(value)
	}
	return c.give(c.arg(2))
}

func stateSet(c *call) int {
	c.writeState(c.arg(2))
	return 0
}

func stateDelete(c *call) int {
	c.writeState(lua.LNil)
	return 0
}

func stateIncr(c *call) int {
	key, step := c.text(1, "key"), 1.0
	c.task()
	if c.arg(2) != lua.LNil {
		var err error
		step, err = option.Number(c.in.settingValue(c.arg(2), 1))
		c.valid("n", err)
	}
	current := c.readState(key)
	count, isNumber := current.(lua.LNumber)
	if !isNumber && current != lua.LNil {
		c.fail("the state %q is a %s, not a number", key, lua51.TypeName(current))
	}
	count += lua.LNumber(step)
	c.writeState(count)
	return c.give(count)
}
