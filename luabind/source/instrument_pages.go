package source

import (
	"slices"
	"strings"

	"github.com/yuin/gopher-lua/ast"

	"scrape/luabind/lua51"
)

// A page that is still unread at the script's next request counts as fetched for its effect. A script may also put
// a page by and read it afterwards, which only its text can show in time. pageKeeper finds those places: a result
// that goes into a table, and one that is used after a later request.
type pageKeeper struct {
	chunk  *lua51.Chunk
	api    *API
	walker lua51.Walker
	// requests counts the calls so far, in the order of the text, that may make one.
	requests int
	held     map[variable]heldResult
}

// variable is a local, or with none, the global of that name.
type variable struct {
	local *lua51.Local
	name  string
}

// heldResult is the call whose result a variable holds, and the count of requests up to it.
type heldResult struct {
	call     *ast.Expr
	requests int
}

func markKeptPages(chunk *lua51.Chunk, api *API) {
	k := &pageKeeper{chunk: chunk, api: api, held: map[variable]heldResult{}}
	k.walker.Stmt, k.walker.Expr = k.statement, k.expression
	k.walker.Block(chunk.Stmts)
}

var (
	// requesters are the built-in names through which a page can come.
	requesters = strings.Fields("fetch http browse retry pcall xpcall")
	// inspectors and outerFields tell nothing of a page's body.
	inspectors    = strings.Fields("assert print tostring type")
	outerFields   = strings.Fields("status status_code url headers cookies from_cache fetched_at depth data")
	stringMethods = strings.Fields("byte find format gmatch gsub len lower match rep reverse sub upper")
)

// mayRequest reports whether an expression is a call that may return a page. Any function of the script's own may.
func (k *pageKeeper) mayRequest(expr ast.Expr) bool {
	call, isCall := expr.(*ast.FuncCallExpr)
	if !isCall {
		return false
	}
	if call.Method != "" {
		return !slices.Contains(stringMethods, call.Method) && !slices.Contains(k.api.PageMethods, call.Method)
	}
	name := calleeRoot(call)
	if name == "assert" && len(call.Args) > 0 {
		return k.mayRequest(call.Args[0])
	}
	return name != "" && (!k.api.IsBuiltin(name) || slices.Contains(requesters, name))
}

// calleeRoot returns f for a call of f or of f.g, and otherwise "".
func calleeRoot(call *ast.FuncCallExpr) string {
	if function, isName := call.Func.(*ast.IdentExpr); isName {
		return function.Value
	}
	if holder, _ := member(call.Func); holder != nil {
		return holder.Value
	}
	return ""
}

func (k *pageKeeper) variable(name string) variable { return variable{k.walker.Lookup(name), name} }

func (k *pageKeeper) heldBy(expr ast.Expr) (held heldResult, holds bool) {
	if name, isName := expr.(*ast.IdentExpr); isName {
		held, holds = k.held[k.variable(name.Value)]
	}
	return held, holds
}

// keep marks the call at a place, or the one whose result is there.
func (k *pageKeeper) keep(place *ast.Expr) {
	if held, holds := k.heldBy(*place); holds {
		place = held.call
	}
	if k.mayRequest(*place) {
		*place = k.chunk.WatchAll(k.api.Probes.KeepsPages, *place)
	}
}

// use takes an expression whose page may be read at this point.
func (k *pageKeeper) use(expr ast.Expr) {
	if held, holds := k.heldBy(expr); holds && held.requests < k.requests {
		k.keep(held.call)
	}
}

// keepEarlier marks the calls of a list that a later one in it follows.
func (k *pageKeeper) keepEarlier(list []ast.Expr) {
	for i := range list {
		if k.mayRequest(list[i]) && slices.ContainsFunc(list[i+1:], k.mayRequest) {
			k.keep(&list[i])
		}
	}
}

func (k *pageKeeper) expression(expr ast.Expr) ast.Expr {
	switch e := expr.(type) {
	case *ast.TableExpr:
		for _, field := range e.Fields {
			k.keep(&field.Value)
		}
	case *ast.AttrGetExpr:
		name, _ := literalText(e.Key)
		if !slices.Contains(outerFields, name) {
			k.use(e.Object)
		}
	case *ast.FuncCallExpr:
		k.call(e)
	}
	return expr
}

func (k *pageKeeper) call(call *ast.FuncCallExpr) {
	k.use(call.Receiver)
	k.keepEarlier(call.Args)
	if holder, name := member(call.Func); holder != nil && holder.Value == "table" && name == "insert" && len(call.Args) > 1 {
		k.keep(&call.Args[len(call.Args)-1])
	}
	if !slices.Contains(inspectors, calleeRoot(call)) {
		for _, argument := range call.Args {
			k.use(argument)
		}
	}
	if k.mayRequest(call) {
		k.requests++
	}
}

func (k *pageKeeper) statement(stmt ast.Stmt) []ast.Stmt {
	switch s := stmt.(type) {
	case *ast.LocalAssignStmt:
		targets := make([]ast.Expr, len(s.Names))
		for i, name := range s.Names {
			targets[i] = &ast.IdentExpr{Value: name}
		}
		k.assign(targets, s.Exprs)
	case *ast.AssignStmt:
		k.assign(s.Lhs, s.Rhs)
	case *ast.ReturnStmt:
		k.keepEarlier(s.Exprs)
		for _, value := range s.Exprs {
			k.use(value)
		}
	}
	return []ast.Stmt{stmt}
}

func (k *pageKeeper) assign(targets, values []ast.Expr) {
	k.keepEarlier(values)
	for i := 0; i < len(targets) && len(values) > 0; i++ {
		value := &values[min(i, len(values)-1)] // the last may have several results
		target, isVariable := targets[i].(*ast.IdentExpr)
		if _, isCopy := k.heldBy(*value); !isVariable || isCopy {
			k.keep(value)
		} else if k.mayRequest(*value) {
			k.held[k.variable(target.Value)] = heldResult{value, k.requests}
		} else {
			delete(k.held, k.variable(target.Value))
		}
	}
}

// watchBody has every read of a field named body go through Probes.ReadsBody, since a response of the http module is a
// plain table.
func (n *instrumenter) watchBody(field *ast.AttrGetExpr) {
	if name, _ := literalText(field.Key); name == "body" {
		field.Object = n.chunk.Watch(n.api.Probes.ReadsBody, field.Object)
	}
}
