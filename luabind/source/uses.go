package source

import (
	"github.com/yuin/gopher-lua/ast"

	"scrape/luabind/lua51"
)

// FunctionsOf returns a file's functions, as they are written, in the order of their numbers.
func FunctionsOf(f *File) (functions []*ast.FunctionExpr) {
	chunk, _ := lua51.Parse(f.Text, f.Name) // it has been compiled
	walker := lua51.Walker{Stmt: func(stmt ast.Stmt) []ast.Stmt {
		if definition, isDefinition := stmt.(*ast.FuncDefStmt); isDefinition {
			functions = append(functions, definition.Func)
		}
		return []ast.Stmt{stmt}
	}, Expr: func(expr ast.Expr) ast.Expr {
		if function, isFunction := expr.(*ast.FunctionExpr); isFunction {
			functions = append(functions, function)
		}
		return expr
	}}
	walker.Block(chunk.Stmts)
	return functions
}

// OuterUses is what some code takes from outside itself.
type OuterUses struct {
	// Counts holds how often it names each variable, and Fields the field that it takes, each time that it names one.
	Counts map[string]int
	Fields map[string][]string
	// Environment lists the names that it gives os.getenv outright, and Modules those that it gives require.
	Environment, Modules []string
}

// UsesOf returns what some statements take from outside themselves.
func UsesOf(stmts []ast.Stmt) OuterUses {
	uses := OuterUses{Counts: map[string]int{}, Fields: map[string][]string{}}
	var walker lua51.Walker
	walker.Expr = func(expr ast.Expr) ast.Expr {
		switch e := expr.(type) {
		case *ast.IdentExpr:
			if walker.Lookup(e.Value) == nil {
				uses.Counts[e.Value]++
			}
		case *ast.AttrGetExpr:
			if holder, name := member(e); name != "" && holder != nil && walker.Lookup(holder.Value) == nil {
				uses.Fields[holder.Value] = append(uses.Fields[holder.Value], name)
			}
		case *ast.FuncCallExpr:
			if module := requiredName(e); module != "" {
				uses.Modules = append(uses.Modules, module)
			}
			if holder, name := member(e.Func); holder != nil && holder.Value == "os" && name == "getenv" && len(e.Args) > 0 {
				if variable, isLiteral := literalText(e.Args[0]); isLiteral {
					uses.Environment = append(uses.Environment, variable)
				}
			}
		}
		return expr
	}
	walker.Block(stmts)
	return uses
}
