package luabind

import (
	"context"

	"github.com/yuin/gopher-lua/ast"

	"scrape/luabind/lua51"
)

// IsLibrary reports whether the file is one for other scripts to require: it calls no site{}, and returns a value.
func (s *Script) IsLibrary() bool {
	chunk, err := lua51.Parse(s.main.text, s.main.name)
	if err != nil || s.main.siteLine > 0 || len(chunk.Stmts) == 0 {
		return err == nil && s.main.siteLine == 0
	}
	last, isReturn := chunk.Stmts[len(chunk.Stmts)-1].(*ast.ReturnStmt)
	return isReturn && len(last.Exprs) > 0
}

// Preview makes Settings and Sought ready, in place of Load. A plain script's top level is its work, so that is only
// read, unless its schedule is computed.
func (s *Script) Preview(ctx context.Context, env Environment) error {
	k, err := s.check()
	if err != nil {
		return err
	}
	if len(k.handlers) == 0 && !k.computesHandlers && !k.unread["schedule"] && !k.unread[anySetting] && !k.hasFaultySetting {
		s.Environment = env
		return s.applyOverrides()
	}
	defer s.Close()
	return s.Load(ctx, env)
}
