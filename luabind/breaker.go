package luabind

import (
	"fmt"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/fetch"
	"scrape/runtime/fetch/polite"
)

// breakerHandle names one of the run's breakers. It can be made at the top level, where there is no run yet.
type breakerHandle struct {
	name   string
	policy polite.BreakerPolicy
}

func (in *instance) openBreakers() {
	methods := in.newRecord("call", in.bind("breaker:call", 1, breakerCall), "state", in.bind("breaker:state", 1, breakerState))
	in.metatables.breaker = in.newRecord("__index", methods, "__metatable", lua.LFalse)
}

func breakerNew(c *call) int {
	handle := &breakerHandle{name: strings.TrimSuffix(lua51.Where(c.L, 1).Prefix(), ": "), policy: polite.DefaultBreaker()}
	c.options(c.arg(1), option.Fields{
		"failures": option.To(&handle.policy.Failures, option.AtLeast(1)),
		"reset":    option.To(&handle.policy.Reset, option.Duration),
		"name":     option.To(&handle.name, option.Scalar),
	}, nil)
	return c.give(&lua.LUserData{Value: handle, Metatable: c.in.metatables.breaker})
}

func (c *call) breaker() (*breakerHandle, polite.Circuit) {
	handle := receiver[*breakerHandle](c)
	breaker, err := c.task().Breaker(handle.name)
	c.check(err)
	return handle, breaker
}

func breakerCall(c *call) int {
	handle, breaker := c.breaker()
	if c.arg(1).Type() != lua.LTFunction && c.L.GetMetaField(c.arg(1), "__call") == lua.LNil {
		c.mismatch(1, "fn", "a function")
	}
	pass, admitted := breaker.Admit()
	if !admitted {
		c.check(&fetch.Error{Kind: fetch.Breaker, Cause: fmt.Sprintf("the breaker %s is open", handle.name), Retryable: true})
	}
	outcome := polite.Inconclusive // what an interruption leaves
	defer func() { breaker.Record(pass, outcome, "", handle.policy) }()
	results, raised := lua51.Try(c.L, c.arg(1), lua51.Arguments(c.L, 3)...)
	if raised != nil {
		outcome = polite.Failure
		lua51.Reraise(c.L, raised)
	}
	outcome = polite.Success
	return c.give(results...)
}

func breakerState(c *call) int {
	_, breaker := c.breaker()
	switch state := breaker.State(); {
	case !state.Open:
		return c.give(lua.LString("closed"))
	case state.Probing || !time.Now().Before(state.ProbeAt):
		return c.give(lua.LString("half_open"))
	}
	return c.give(lua.LString("open"))
}
