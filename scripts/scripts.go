// Package scripts embeds the example scrapers, so that the installed program can list, show and run them.
package scripts

import (
	"embed"
	"fmt"
	"strings"

	"scrape/runtime/suggest"
)

//go:embed *.lua
var examples embed.FS

// Names lists the examples.
func Names() (names []string) {
	entries, _ := examples.ReadDir(".") // an embedded folder is always readable
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".lua"))
	}
	return names
}

// Source returns an example's script.
func Source(name string) ([]byte, error) {
	source, err := examples.ReadFile(strings.TrimSuffix(name, ".lua") + ".lua")
	if err != nil {
		return nil, fmt.Errorf("there is no example %s%s", name, suggest.Choice(name, Names()))
	}
	return source, nil
}

// Summary returns the comment on an example's first line.
func Summary(name string) string {
	source, _ := Source(name)
	first, _, _ := strings.Cut(string(source), "\n")
	return strings.TrimPrefix(first, "-- ")
}
