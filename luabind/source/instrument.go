package source

import (
	"fmt"
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/deliver/output"
)

// findings are what a file's syntax tells without running it.
type findings struct {
	SiteName        string
	siteLine        int
	definesHandlers bool
	handlerUses     []handlerUse
	// emitted has the datasets that its calls of emit name.
	emitted output.Datasets
	// otherEmits counts the uses of emit that are no calls of it.
	otherEmits int
	Warnings   []string
	// Names are those of all the variables that it mentions.
	Names    map[string]bool
	literals []string
	// mentions are the literals that may name hosts, which those given to a method, such as selectors, do not.
	mentions []string
	// shadowings are among the warnings too; topLevelWrites are a fault only when they happen in a handler.
	shadowings, topLevelWrites []Finding
	// functionGlobals holds a place at which a function assigns each global.
	functionGlobals map[string]lua51.Position
}

// handlerUse is a literal handler name given to visit or follow.
type handlerUse struct {
	lua51.Position
	name string
}

// instrumenter gathers findings, and adds the two things that can be known only from the syntax: which fields a
// table literal names, and which statements may change what the top level has made.
type instrumenter struct {
	findings
	chunk  *lua51.Chunk
	api    *API
	walker lua51.Walker
	// topGlobals are assigned at the top level, and assignedGlobals anywhere.
	topGlobals, assignedGlobals map[string]bool
	// reassigned holds the first values of the locals that are given others, and methodArguments what methods are given.
	reassigned, methodArguments map[ast.Expr]bool
	texts                       []*ast.StringExpr
	functionCount               int
}

func instrument(chunk *lua51.Chunk, api *API) findings {
	n := &instrumenter{chunk: chunk, api: api, topGlobals: map[string]bool{}, assignedGlobals: map[string]bool{}}
	n.Names, n.functionGlobals = map[string]bool{}, map[string]lua51.Position{}
	n.reassigned, n.methodArguments = map[ast.Expr]bool{}, map[ast.Expr]bool{}
	n.walker.Stmt, n.walker.Expr = n.noteAssignments, n.noteCall
	n.walker.Block(chunk.Stmts)
	for _, text := range n.texts {
		n.literals = append(n.literals, text.Value)
		if !n.methodArguments[text] {
			n.mentions = append(n.mentions, text.Value)
		}
	}
	markKeptPages(chunk, api)
	n.walker.Stmt, n.walker.Expr = nil, n.markLiteral
	n.walker.Block(chunk.Stmts)
	n.walker.Stmt, n.walker.Expr = n.watchWrites, n.watchRead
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
	if definition, isDefinition := stmt.(*ast.FuncDefStmt); isDefinition {
		n.number(definition.Func)
	}
	for _, target := range targetsOf(stmt) {
		if ident, isIdent := target.(*ast.IdentExpr); isIdent {
			n.noteAssignment(ident)
		}
		if holder, _ := member(target); holder != nil && n.isGlobal(holder, "on") {
			n.definesHandlers = true
		}
	}
	return []ast.Stmt{stmt}
}

func (n *instrumenter) noteAssignment(variable *ast.IdentExpr) {
	if local := n.walker.Lookup(variable.Value); local != nil {
		n.reassigned[local.Init] = true
		return
	}
	n.assignedGlobals[variable.Value] = true
	if n.walker.Depth == 0 {
		n.topGlobals[variable.Value] = true
	} else {
		n.functionGlobals[variable.Value] = n.at(variable)
	}
}

// number counts the functions in the order of the walk, by which FunctionsOf finds them again.
func (n *instrumenter) number(function *ast.FunctionExpr) {
	n.functionCount++
	n.chunk.Number(function, n.functionCount)
}

func (n *instrumenter) noteCall(expr ast.Expr) ast.Expr {
	switch e := expr.(type) {
	case *ast.IdentExpr:
		n.Names[e.Value] = true
		if n.isGlobal(e, "emit") {
			n.otherEmits++
		}
	case *ast.StringExpr:
		n.texts = append(n.texts, e)
	case *ast.FunctionExpr:
		n.number(e)
	}
	call, isCall := expr.(*ast.FuncCallExpr)
	if !isCall {
		return expr
	}
	for _, argument := range call.Args {
		n.methodArguments[argument] = call.Method != "" && call.Method != "format"
	}
	if (call.Method == "follow" || n.isGlobal(call.Func, "visit") || n.isGlobal(call.Func, "sitemap")) && len(call.Args) > 1 {
		if name, isLiteral := literalText(call.Args[1]); isLiteral {
			n.handlerUses = append(n.handlerUses, handlerUse{n.at(call.Args[1]), name})
		}
	}
	if n.isGlobal(call.Func, "emit") {
		n.noteEmit(call)
	}
	if n.isGlobal(call.Func, "site") && len(call.Args) == 1 {
		n.siteLine = call.Line()
		if table, isTable := call.Args[0].(*ast.TableExpr); isTable {
			for _, field := range table.Fields {
				if key, _ := literalText(field.Key); key == "name" {
					n.SiteName, _ = literalText(field.Value)
				}
			}
		}
	}
	return expr
}

func (n *instrumenter) noteEmit(call *ast.FuncCallExpr) {
	n.otherEmits--
	if len(call.Args) < 2 {
		n.emitted = n.emitted.With(output.DefaultDataset)
	} else if name, isLiteral := literalText(call.Args[1]); !isLiteral {
		n.emitted.IsOpen = true
	} else if output.CheckDatasetName(name) == nil { // check reports any other, and the call raises
		n.emitted = n.emitted.With(name)
	}
	if len(call.Args) == 1 {
		if inner, isCall := call.Args[0].(*ast.FuncCallExpr); isCall && n.isGlobal(inner.Func, "assert") {
			inner.AdjustRet = true // its message names no dataset
		}
	}
}

// warnOfShadowing notes a call such as url.join where url is a variable of the script's own.
func (n *instrumenter) warnOfShadowing(call *ast.FuncCallExpr) {
	holder, name := member(call.Func)
	if holder == nil || !n.api.HasFunction(holder.Value, name) {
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
	n.Warnings, n.shadowings = append(n.Warnings, found.String()), append(n.shadowings, found)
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
	var names LiteralFields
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

// LiteralFields are the names in a table literal. They are kept where a metatable would be, out of a script's sight.
type LiteralFields []string

var rememberFields = lua51.Function(func(L *lua.LState) int {
	table, mark := L.CheckTable(1), L.CheckUserData(2)
	if slices.ContainsFunc(mark.Value.(LiteralFields), func(name string) bool { return table.RawGetString(name) == lua.LNil }) {
		table.Metatable = mark
	}
	return lua51.Return(L, table)
})
