package luabind

import (
	_ "embed" // for the definitions
)

// Definitions describes the Lua API to editors, in LuaLS annotations. Check reads the names of options from it.
//
//go:embed definitions.lua
var Definitions string

// HTTPDefinitions describes the module that is had only by require.
//
//go:embed definitions_http.lua
var HTTPDefinitions string
