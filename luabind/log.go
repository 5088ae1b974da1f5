package luabind

import (
	"log/slog"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
)

func logFunctions() functions {
	return functions{
		"debug": logAt(slog.LevelDebug), "info": logAt(slog.LevelInfo), "warn": logAt(slog.LevelWarn), "error": logAt(slog.LevelError),
	}
}

// logAt logs its arguments, separated by spaces. A table is shown as JSON.
func logAt(level slog.Level) builtin {
	return func(c *call) int {
		log := c.in.script.Log
		if !log.Enabled(c.in.ctx, level) {
			return 0
		}
		parts := make([]string, c.count())
		for i := range parts {
			value := c.arg(i + 1)
			parts[i] = lua51.ToString(c.L, value)
			if value.Type() == lua.LTTable && c.L.GetMetaField(value, "__tostring") == lua.LNil {
				if encoded, err := c.in.encodeJSON(value); err == nil {
					parts[i] = string(encoded)
				}
			}
		}
		log.Log(c.in.ctx, level, strings.Join(parts, " "))
		return 0
	}
}
