package source

import (
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"scrape/luabind/lua51"
)

// watchRead has a function's reads of the script's own globals go through Probes.ReadGlobal.
func (n *instrumenter) watchRead(expr ast.Expr) ast.Expr {
	if field, isField := expr.(*ast.AttrGetExpr); isField {
		n.watchBody(field)
	}
	variable, isVariable := expr.(*ast.IdentExpr)
	if !isVariable || n.walker.Depth == 0 || n.walker.Lookup(variable.Value) != nil || (n.api.IsBuiltin(variable.Value) && !n.assignedGlobals[variable.Value]) {
		return expr
	}
	return n.chunk.Watch(n.api.Probes.ReadGlobal, expr, n.name(variable))
}

func (n *instrumenter) name(variable *ast.IdentExpr) ast.Expr {
	name := &ast.StringExpr{Value: variable.Value}
	name.SetLine(variable.Line())
	return name
}

// watchWrites has a function's assignments checked, unless they plainly concern only what it has made itself.
func (n *instrumenter) watchWrites(stmt ast.Stmt) []ast.Stmt {
	stmts := []ast.Stmt{stmt}
	if n.walker.Depth == 0 {
		return stmts
	}
	n.noteTopLevelWrites(stmt)
	var targets []*ast.Expr
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		for i := range s.Lhs {
			targets = append(targets, &s.Lhs[i])
		}
	case *ast.FuncDefStmt:
		if s.Name.Func == nil {
			s.Name.Receiver = n.watchTable(s.Name.Receiver)
		}
		targets = append(targets, &s.Name.Func)
	}
	for _, target := range targets {
		*target = n.chunk.Unwatched(*target)
		switch e := (*target).(type) {
		case *ast.AttrGetExpr:
			if name, _ := literalText(e.Key); name != "__index" { // a constructor's self.__index = self loses nothing
				e.Object = n.watchTable(e.Object)
			}
		case *ast.IdentExpr:
			switch local := n.walker.Lookup(e.Value); {
			case local == nil:
				stmts = append(stmts, n.probeOf(n.api.Probes.WroteGlobal, e))
			case local.Depth < n.walker.Depth:
				stmts = slices.Insert(stmts, 0, n.probeOf(n.api.Probes.WritesUpvalue, e))
			}
		}
	}
	return stmts
}

// probeOf returns the statement that gives a probe a variable's name.
func (n *instrumenter) probeOf(probe *lua.LFunction, variable *ast.IdentExpr) ast.Stmt {
	stmt := &ast.FuncCallStmt{Expr: n.chunk.Call(probe, variable.Line(), n.name(variable))}
	stmt.SetLine(variable.Line())
	return stmt
}

func (n *instrumenter) watchTable(table ast.Expr) ast.Expr {
	if variable, isVariable := table.(*ast.IdentExpr); isVariable {
		if local := n.walker.Lookup(variable.Value); local != nil && local.Depth == n.walker.Depth && !n.reassigned[local.Init] {
			if _, isNew := local.Init.(*ast.TableExpr); isNew {
				return table
			}
		}
	}
	return n.chunk.Watch(n.api.Probes.WritesTable, table)
}

// noteTopLevelWrites keeps for check the changes that show in the text.
func (n *instrumenter) noteTopLevelWrites(stmt ast.Stmt) {
	targets := targetsOf(stmt)
	if s, isCall := stmt.(*ast.FuncCallStmt); isCall {
		if call := s.Expr.(*ast.FuncCallExpr); len(call.Args) > 0 {
			holder, name := member(call.Func)
			if holder != nil && n.isGlobal(holder, "table") && slices.Contains(TableChangers, name) {
				targets = []ast.Expr{&ast.AttrGetExpr{Object: call.Args[0]}}
			}
		}
	}
	for _, target := range targets {
		if field, isField := target.(*ast.AttrGetExpr); isField {
			if key, _ := literalText(field.Key); key == "__index" {
				continue
			}
		}
		name := n.topLevelRoot(target)
		isScratch := n.isGlobal(n.chunk.Unwatched(target), name) && !n.reads(stmt, name)
		if name != "" && !isScratch {
			n.topLevelWrites = append(n.topLevelWrites, Finding{n.at(stmt), LostChange(name + " is a top-level variable")})
		}
	}
}

// reads reports whether the values that a statement assigns use a variable.
func (n *instrumenter) reads(stmt ast.Stmt, name string) (reads bool) {
	if assignment, isAssignment := stmt.(*ast.AssignStmt); isAssignment {
		finder := lua51.Walker{Expr: func(expr ast.Expr) ast.Expr {
			reads = reads || n.isGlobal(expr, name)
			return expr
		}}
		finder.Block([]ast.Stmt{&ast.ReturnStmt{Exprs: assignment.Rhs}})
	}
	return reads
}

// topLevelRoot returns the top-level variable that an assignment's target is, or lies within, or "".
func (n *instrumenter) topLevelRoot(target ast.Expr) string {
	for aliased := false; ; {
		switch e := n.chunk.Unwatched(target).(type) {
		case *ast.AttrGetExpr:
			target, aliased = e.Object, true
		case *ast.IdentExpr:
			local := n.walker.Lookup(e.Value)
			if (local == nil && n.topGlobals[e.Value]) || (local != nil && local.Depth == 0) {
				return e.Value
			}
			if local == nil || !aliased {
				return ""
			}
			if alias, isIdent := local.Init.(*ast.IdentExpr); isIdent && alias.Value != e.Value {
				target, aliased = alias, false
				continue
			}
			return ""
		default:
			return ""
		}
	}
}

// TableChangers are the functions of the library table that change their first argument.
var TableChangers = []string{"insert", "remove", "sort"}
