package lua51

import "github.com/yuin/gopher-lua/ast"

// Walker visits a syntax tree from the leaves up, knowing which locals are in scope, and can replace its nodes.
type Walker struct {
	// Stmt and Expr return what is to stand in a node's place. Either may be nil.
	Stmt func(ast.Stmt) []ast.Stmt
	Expr func(ast.Expr) ast.Expr
	// Depth is the number of functions around the node; the chunk's top level has 0.
	Depth int

	locals []*Local
}

// Local is a declared variable or parameter.
type Local struct {
	Name  string
	Depth int
	// Init is the expression that it was declared with, or nil.
	Init ast.Expr
	// FirstOf is the function whose first parameter it is, or nil.
	FirstOf *ast.FunctionExpr
}

// Lookup returns the local that a name refers to, or nil for a global.
func (w *Walker) Lookup(name string) *Local {
	for i := len(w.locals) - 1; i >= 0; i-- {
		if w.locals[i].Name == name {
			return w.locals[i]
		}
	}
	return nil
}

// Names lists the locals in scope.
func (w *Walker) Names() (names []string) {
	for _, local := range w.locals {
		names = append(names, local.Name)
	}
	return names
}

func (w *Walker) declare(names []string, inits []ast.Expr) {
	for i, name := range names {
		local := &Local{Name: name, Depth: w.Depth}
		if i < len(inits) {
			local.Init = inits[i]
		}
		w.locals = append(w.locals, local)
	}
}

// Block walks statements in a scope of their own, which begins with the given names.
func (w *Walker) Block(stmts []ast.Stmt, names ...string) []ast.Stmt {
	outer := len(w.locals)
	w.declare(names, nil)
	stmts = w.statements(stmts)
	w.locals = w.locals[:outer]
	return stmts
}

func (w *Walker) statements(stmts []ast.Stmt) []ast.Stmt {
	walked := make([]ast.Stmt, 0, len(stmts))
	for _, stmt := range stmts {
		w.statement(stmt)
		if w.Stmt != nil {
			walked = append(walked, w.Stmt(stmt)...)
		} else {
			walked = append(walked, stmt)
		}
	}
	return walked
}

// isLocalFunction tells "local function f" from "local f = function": the parser gives only the first a last line.
func isLocalFunction(s *ast.LocalAssignStmt) bool { return s.LastLine() != 0 }

func (w *Walker) statement(stmt ast.Stmt) {
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		w.each(s.Lhs)
		w.each(s.Rhs)
	case *ast.LocalAssignStmt:
		if isLocalFunction(s) {
			w.declare(s.Names, s.Exprs)
		}
		w.each(s.Exprs)
		w.declare(s.Names, s.Exprs)
	case *ast.FuncCallStmt:
		w.expression(&s.Expr)
	case *ast.DoBlockStmt:
		s.Stmts = w.Block(s.Stmts)
	case *ast.WhileStmt:
		w.expression(&s.Condition)
		s.Stmts = w.Block(s.Stmts)
	case *ast.RepeatStmt:
		outer := len(w.locals)
		s.Stmts = w.statements(s.Stmts)
		w.expression(&s.Condition)
		w.locals = w.locals[:outer]
	case *ast.IfStmt:
		w.expression(&s.Condition)
		s.Then, s.Else = w.Block(s.Then), w.Block(s.Else)
	case *ast.NumberForStmt:
		w.expression(&s.Init, &s.Limit, &s.Step)
		s.Stmts = w.Block(s.Stmts, s.Name)
	case *ast.GenericForStmt:
		w.each(s.Exprs)
		s.Stmts = w.Block(s.Stmts, s.Names...)
	case *ast.FuncDefStmt:
		w.expression(&s.Name.Func, &s.Name.Receiver)
		if s.Name.Func == nil {
			w.function(s.Func, "self")
		} else {
			w.function(s.Func)
		}
	case *ast.ReturnStmt:
		w.each(s.Exprs)
	}
}

func (w *Walker) function(f *ast.FunctionExpr, implicit ...string) {
	w.Depth++
	outer := len(w.locals)
	w.declare(append(implicit, f.ParList.Names...), nil)
	if len(w.locals) > outer {
		w.locals[outer].FirstOf = f
	}
	f.Stmts = w.Block(f.Stmts)
	w.locals = w.locals[:outer]
	w.Depth--
}

func (w *Walker) each(exprs []ast.Expr) {
	for i := range exprs {
		w.expression(&exprs[i])
	}
}

func (w *Walker) expression(places ...*ast.Expr) {
	for _, place := range places {
		switch e := (*place).(type) {
		case nil:
			continue
		case *ast.AttrGetExpr:
			w.expression(&e.Object, &e.Key)
		case *ast.TableExpr:
			for _, field := range e.Fields {
				w.expression(&field.Key, &field.Value)
			}
		case *ast.FuncCallExpr:
			w.expression(&e.Func, &e.Receiver)
			w.each(e.Args)
		case *ast.LogicalOpExpr:
			w.expression(&e.Lhs, &e.Rhs)
		case *ast.RelationalOpExpr:
			w.expression(&e.Lhs, &e.Rhs)
		case *ast.StringConcatOpExpr:
			w.expression(&e.Lhs, &e.Rhs)
		case *ast.ArithmeticOpExpr:
			w.expression(&e.Lhs, &e.Rhs)
		case *ast.UnaryMinusOpExpr:
			w.expression(&e.Expr)
		case *ast.UnaryNotOpExpr:
			w.expression(&e.Expr)
		case *ast.UnaryLenOpExpr:
			w.expression(&e.Expr)
		case *ast.FunctionExpr:
			w.function(e)
		}
		if w.Expr != nil {
			*place = w.Expr(*place)
		}
	}
}
