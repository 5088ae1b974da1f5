// Package source reads Lua without running it: it finds and compiles a script's files, adds to their code the probes
// that the runtime needs, checks them for mistakes, and explains errors.
package source

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// API is what this package needs to know of the Lua API, which luabind implements.
type API struct {
	// Definitions are its LuaLS annotations.
	Definitions                         string
	PageFields, PageMethods, TabMethods []string
	// IsBuiltin reports whether a global is the program's, and HasFunction whether one of its modules has a function.
	IsBuiltin   func(global string) bool
	HasFunction func(module, name string) bool
	Probes      Probes
}

// Probes are the functions that instrumented code calls. Each returns its first argument, and KeepsPages all of them.
type Probes struct {
	// ReadGlobal gets a value that a function has read from a global, and its name.
	ReadGlobal *lua.LFunction
	// WroteGlobal gets the name of a variable that a function has assigned, and WritesUpvalue of one that it is about to.
	WroteGlobal, WritesUpvalue *lua.LFunction
	// WritesTable gets a table that a function is about to change.
	WritesTable *lua.LFunction
	// KeepsPages gets results that the script may read only after a later request, and ReadsBody a value whose field
	// body it is about to read.
	KeepsPages, ReadsBody *lua.LFunction
}

// FieldsOfClass returns the fields of a class of the definitions, with those that it inherits.
func (a *API) FieldsOfClass(class string) (fields []string) {
	block := Pattern(`(?m)^---@class (?:\(exact\) )?scrape\.` + class + `(?:: scrape\.(\w+))?\r?\n((?:---.*\n)*)`).FindStringSubmatch(a.Definitions)
	if block == nil {
		return nil
	}
	if parent := block[1]; parent != "" {
		fields = a.FieldsOfClass(parent)
	}
	for line := range strings.Lines(block[2]) {
		if field, isField := strings.CutPrefix(line, "---@field "); isField {
			fields = append(fields, strings.TrimSuffix(strings.Fields(field)[0], "?"))
		}
	}
	slices.Sort(fields)
	return fields
}
