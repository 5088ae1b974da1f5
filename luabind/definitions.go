package luabind

import (
	_ "embed" // for the definitions
	"slices"
	"strings"
)

// Definitions describes the Lua API to editors, in LuaLS annotations. Check reads the names of options from it.
//
//go:embed definitions.lua
var Definitions string

// HTTPDefinitions describes the module that is had only by require.
//
//go:embed definitions_http.lua
var HTTPDefinitions string

// fieldsOfClass returns the fields of a class of the definitions, with those that it inherits.
func fieldsOfClass(class string) (fields []string) {
	block := pattern(`(?m)^---@class (?:\(exact\) )?scrape\.` + class + `(?:: scrape\.(\w+))?\r?\n((?:---.*\n)*)`).FindStringSubmatch(Definitions)
	if block == nil {
		return nil
	}
	if parent := block[1]; parent != "" {
		fields = fieldsOfClass(parent)
	}
	for line := range strings.Lines(block[2]) {
		if field, isField := strings.CutPrefix(line, "---@field "); isField {
			fields = append(fields, strings.TrimSuffix(strings.Fields(field)[0], "?"))
		}
	}
	slices.Sort(fields)
	return fields
}
