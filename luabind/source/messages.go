package source

import (
	"errors"
	"fmt"
	"strings"

	"scrape/runtime/web/dom"
)

// This file has the messages that check and a running script share.

// CompileSelector names the method that was given a selector in its error.
func CompileSelector(method, css string) (*dom.Selector, error) {
	selector, err := dom.Compile(css)
	if err != nil && strings.Contains(css, "://") {
		return nil, fmt.Errorf("%s takes a selector, and %q is a URL; use visit or fetch for that", method, css)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", method, err)
	}
	return selector, nil
}

// TopLevelCall is the message for a function that needs the engine, called while a script with handlers loads.
func TopLevelCall(name string) string {
	return name + " cannot be called at the top level of a script with handlers, which is loaded anew for every page; " +
		"move it into a handler, or into site { start = function() ... end }"
}

// LostChange is the message for a handler's change to what the top level has made.
func LostChange(what string) string {
	return what + ", and every page starts from a freshly loaded script, so this change would be lost; " +
		"keep it in state, or pass it in a visit's data. If losing it is meant, as for a memo, write site { reset = true }"
}

// ModuleNotFound is the message for a require that finds no file.
func ModuleNotFound(name string) string {
	return fmt.Sprintf("module '%s' not found: there is no %s.lua beside the script", name, strings.ReplaceAll(name, ".", "/"))
}

// The faults of a key in site{}.
var (
	ErrUnnamedSetting = errors.New(`every setting has a name, as in start = "https://..."`)
	ErrComputedName   = errors.New(`name must be a literal string in the script's own site { }, since it is read without running it`)
)
