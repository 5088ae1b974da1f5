package luabind

import (
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"scrape/luabind/lua51"
)

// findings are what a file's syntax tells without running it.
type findings struct {
	siteName        string
	siteLine        int
	definesHandlers bool
	handlerUses     []handlerUse
	warnings        []string
	// names are those of all the variables that it mentions.
	names    map[string]bool
	literals []string
	// shadowings are among the warnings too; topLevelWrites are warned of only when they happen in a handler.
	shadowings, topLevelWrites []Finding
}

// handlerUse is a literal handler name given to visit or follow.
type handlerUse struct {
	lua51.Position
	name string
}

// instrumenter gathers findings, and adds the two things that can be known only from the syntax: which fields a
// table literal names, and which statements write to a top-level variable.
type instrumenter struct {
	findings
	chunk  *lua51.Chunk
	walker lua51.Walker
	// topGlobals are assigned at the top level, and assignedGlobals anywhere.
	topGlobals, assignedGlobals map[string]bool
}

func instrument(chunk *lua51.Chunk) findings {
	n := &instrumenter{chunk: chunk, topGlobals: map[string]bool{}, assignedGlobals: map[string]bool{}}
	n.names = map[string]bool{}
	n.walker.Stmt, n.walker.Expr = n.noteAssignments, n.noteCall
	n.walker.Block(chunk.Stmts)
	n.walker.Stmt, n.walker.Expr = n.watchWrites, n.markLiteral
	chunk.Stmts = n.walker.Block(chunk.Stmts)
	return n.findings
}

func (n *instrumenter) at(node ast.PositionHolder) lua51.Position {
	return lua51.Position{Source: n.chunk.Name, Line: node.Line()}
}

func (n *instrumenter) isGlobal(expr ast.Expr, name string) bool {
	ident, isIdent := expr.(*ast.IdentExpr)
	return isIdent && ident.Value == name && n.walker.Lookup(name) == nil
}

func literalText(expr ast.Expr) (string, bool) {
	if text, isString := expr.(*ast.StringExpr); isString {
		return text.Value, true
	}
	return "", false
}

// member splits "holder.name", where holder is a variable.
func member(expr ast.Expr) (holder *ast.IdentExpr, name string) {
	if field, isField := expr.(*ast.AttrGetExpr); isField {
		holder, _ = field.Object.(*ast.IdentExpr)
		name, _ = literalText(field.Key)
	}
	return holder, name
}

func targetsOf(stmt ast.Stmt) []ast.Expr {
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		return s.Lhs
	case *ast.FuncDefStmt:
		if s.Name.Func != nil {
			return []ast.Expr{s.Name.Func}
		}
	}
	return nil
}

func (n *instrumenter) noteAssignments(stmt ast.Stmt) []ast.Stmt {
	for _, target := range targetsOf(stmt) {
		if ident, isIdent := target.(*ast.IdentExpr); isIdent && n.walker.Lookup(ident.Value) == nil {
			n.assignedGlobals[ident.Value] = true
			n.topGlobals[ident.Value] = n.topGlobals[ident.Value] || n.walker.Depth == 0
		}
		if holder, _ := member(target); holder != nil && n.isGlobal(holder, "on") {
			n.definesHandlers = true
		}
	}
	return []ast.Stmt{stmt}
}

func (n *instrumenter) noteCall(expr ast.Expr) ast.Expr {
	if ident, isIdent := expr.(*ast.IdentExpr); isIdent {
		n.names[ident.Value] = true
	} else if text, isLiteral := literalText(expr); isLiteral {
		n.literals = append(n.literals, text)
	}
	call, isCall := expr.(*ast.FuncCallExpr)
	if !isCall {
		return expr
	}
	if (call.Method == "follow" || n.isGlobal(call.Func, "visit") || n.isGlobal(call.Func, "sitemap")) && len(call.Args) > 1 {
		if name, isLiteral := literalText(call.Args[1]); isLiteral {
			n.handlerUses = append(n.handlerUses, handlerUse{n.at(call.Args[1]), name})
		}
	}
	if n.isGlobal(call.Func, "site") && len(call.Args) == 1 {
		n.siteLine = call.Line()
		if table, isTable := call.Args[0].(*ast.TableExpr); isTable {
			for _, field := range table.Fields {
				if key, _ := literalText(field.Key); key == "name" {
					n.siteName, _ = literalText(field.Value)
				}
			}
		}
	}
	return expr
}

// warnOfShadowing notes a call such as url.join where url is a variable of the script's own.
func (n *instrumenter) warnOfShadowing(call *ast.FuncCallExpr) {
	holder, name := member(call.Func)
	if holder == nil || moduleFunctions()[holder.Value][name] == nil {
		return
	}
	local := n.walker.Lookup(holder.Value)
	if local == nil && !n.assignedGlobals[holder.Value] {
		return
	}
	if local != nil {
		if init, isCall := local.Init.(*ast.FuncCallExpr); isCall && n.isGlobal(init.Func, "require") {
			return
		}
		if same, isIdent := local.Init.(*ast.IdentExpr); isIdent && same.Value == holder.Value {
			return
		}
	}
	found := Finding{n.at(call), fmt.Sprintf(`%s is a variable here and hides the module; rename it, or call require("%[1]s").%s`, holder.Value, name)}
	n.warnings, n.shadowings = append(n.warnings, found.String()), append(n.shadowings, found)
}

// markLiteral has a table literal remember its field names if any of them turns out nil.
func (n *instrumenter) markLiteral(expr ast.Expr) ast.Expr {
	if call, isCall := expr.(*ast.FuncCallExpr); isCall {
		n.warnOfShadowing(call)
	}
	table, isTable := expr.(*ast.TableExpr)
	if !isTable {
		return expr
	}
	var names literalFields
	mayBeNil := false
	for _, field := range table.Fields {
		if name, isNamed := literalText(field.Key); isNamed {
			names = append(names, name)
			switch field.Value.(type) {
			case *ast.StringExpr, *ast.NumberExpr, *ast.TrueExpr, *ast.FalseExpr, *ast.TableExpr, *ast.FunctionExpr:
			default:
				mayBeNil = true
			}
		}
	}
	if !mayBeNil {
		return expr
	}
	mark := &lua.LUserData{Value: names, Metatable: lua.LNil}
	return n.chunk.Call(rememberFields, table.Line(), table, n.chunk.Constant(mark, table.Line()))
}

// literalFields are the names in a table literal. They are kept where a metatable would be, out of a script's sight.
type literalFields []string

var rememberFields = lua51.Function(func(L *lua.LState) int {
	table, mark := L.CheckTable(1), L.CheckUserData(2)
	if slices.ContainsFunc(mark.Value.(literalFields), func(name string) bool { return table.RawGetString(name) == lua.LNil }) {
		table.Metatable = mark
	}
	return lua51.Return(L, table)
})

// watchWrites puts a warning before each statement within a function that changes a top-level variable or table.
func (n *instrumenter) watchWrites(stmt ast.Stmt) []ast.Stmt {
	if n.walker.Depth == 0 {
		return []ast.Stmt{stmt}
	}
	targets := targetsOf(stmt)
	if s, isCall := stmt.(*ast.FuncCallStmt); isCall {
		call := s.Expr.(*ast.FuncCallExpr)
		holder, name := member(call.Func)
		if holder != nil && n.isGlobal(holder, "table") && (name == "insert" || name == "remove") && len(call.Args) > 0 {
			targets = call.Args[:1]
		}
	}
	var stmts []ast.Stmt
	for _, target := range targets {
		if name := n.topLevelRoot(target); name != "" {
			found := Finding{n.at(target), name + " is a top-level variable, and every page starts from a freshly loaded script, " +
				"so this change is lost after this page; keep it in state, or pass it in a visit's data"}
			n.topLevelWrites = append(n.topLevelWrites, found)
			warn := &ast.FuncCallStmt{Expr: n.chunk.Call(warnOfWrite, stmt.Line(),
				n.chunk.Constant(lua.LString(n.chunk.Name+" "+name), stmt.Line()), n.chunk.Constant(lua.LString(found.String()), stmt.Line()))}
			warn.SetLine(stmt.Line())
			stmts = append(stmts, warn)
		}
	}
	return append(stmts, stmt)
}

// topLevelRoot returns the top-level variable that an assignment's target is, or lies within, or "".
func (n *instrumenter) topLevelRoot(target ast.Expr) string {
	for aliased := false; ; {
		switch e := target.(type) {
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

var warnOfWrite *lua.LFunction

func init() {
	warnOfWrite = lua51.Function(func(L *lua.LState) int {
		if in := instanceOf(L); in.phase == inHandler {
			in.script.warnOnce(L.ToString(1), L.ToString(2))
		}
		return 0
	})
}
