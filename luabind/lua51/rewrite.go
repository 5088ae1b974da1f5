package lua51

import (
	"math"
	"slices"
	"strconv"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
)

// rewriter turns what gopher-lua miscompiles into what it does not. Its own variables have names in parentheses,
// which no script can write.
type rewriter struct {
	*Chunk
	walker Walker
	// joined marks the calls that stand for "..", so that a chain becomes one call.
	joined map[ast.Expr]bool
}

func (c *Chunk) rewrite() []ast.Stmt {
	r := &rewriter{Chunk: c, joined: map[ast.Expr]bool{}}
	r.walker.Stmt, r.walker.Expr = r.statement, r.expression
	return r.walker.Block(c.Stmts)
}

// nameOf describes an operand as Lua's error messages do.
func (r *rewriter) nameOf(expr ast.Expr) string {
	switch e := r.Unwatched(expr).(type) {
	case *ast.IdentExpr:
		switch local := r.walker.Lookup(e.Value); {
		case local == nil:
			return "global '" + e.Value + "'"
		case local.Depth < r.walker.Depth:
			return "upvalue '" + e.Value + "'"
		}
		return "local '" + e.Value + "'"
	case *ast.AttrGetExpr:
		if key, isString := e.Key.(*ast.StringExpr); isString {
			return "field '" + key.Value + "'"
		}
		return "field '?'"
	}
	return ""
}

// adjustToOne says whether a call or "..." is cut to one value.
func adjustToOne(expr ast.Expr, adjust bool) {
	switch e := expr.(type) {
	case *ast.FuncCallExpr:
		e.AdjustRet = adjust
	case *ast.Comma3Expr:
		e.AdjustRet = adjust
	}
}

func yieldsMany(expr ast.Expr) bool {
	switch e := expr.(type) {
	case *ast.FuncCallExpr:
		return !e.AdjustRet
	case *ast.Comma3Expr:
		return !e.AdjustRet
	}
	return false
}

// maxJoined keeps the operands of one call within the registers of a function.
const maxJoined = 32

func (r *rewriter) expression(expr ast.Expr) ast.Expr {
	switch e := expr.(type) {
	case *ast.NumberExpr: // 010 is ten
		if number, ok := ParseNumber(e.Value); ok {
			e.Value = strconv.FormatFloat(number, 'e', -1, 64)
		} else if !math.IsInf(number, 0) {
			e.Value = "NaN"
		}
	case *ast.AttrGetExpr:
		r.markSite(e, r.nameOf(e.Object))
	case *ast.FuncCallExpr:
		if e.Func != nil {
			r.markSite(e, r.nameOf(e.Func))
		} else {
			r.markSite(e, "method '"+e.Method+"'", r.nameOf(e.Receiver))
		}
	case *ast.ArithmeticOpExpr:
		r.markSite(e, r.nameOf(e.Lhs), r.nameOf(e.Rhs))
	case *ast.UnaryMinusOpExpr:
		r.markSite(e, r.nameOf(e.Expr))
	case *ast.LogicalOpExpr:
		e.Lhs = r.computed(e.Lhs)
	case *ast.UnaryLenOpExpr:
		return r.operator(lengthOperator, e, e.Expr)
	case *ast.StringConcatOpExpr:
		operands := []ast.Expr{e.Lhs, e.Rhs}
		if rest, isCall := e.Rhs.(*ast.FuncCallExpr); isCall && r.joined[rest] && len(rest.Args) < maxJoined {
			operands = append(operands[:1], rest.Args...)
		}
		call := r.operator(concatOperator, e, operands...)
		r.joined[call] = true
		return call
	case *ast.TableExpr:
		return r.constructor(e)
	}
	return expr
}

// computed hides a constant condition from the compiler. It would make a bare jump of it, and a loop that begins
// with a jump is sent back to the wrong place.
func (r *rewriter) computed(condition ast.Expr) ast.Expr {
	switch e := condition.(type) {
	case *ast.UnaryNotOpExpr:
		e.Expr = r.computed(e.Expr)
	case ast.ConstExpr:
		return r.Call(identityOperator, r.realLine(e.Line()), e)
	}
	return condition
}

func (r *rewriter) operator(function *lua.LFunction, replaced ast.Expr, operands ...ast.Expr) ast.Expr {
	names := make([]string, len(operands))
	for i, operand := range operands {
		names[i] = r.nameOf(operand)
	}
	call := r.Call(function, r.realLine(replaced.Line()), operands...)
	r.markSite(call, names...)
	return call
}

// constructor avoids two faults: a call in a last, named field is appended to the list too, and the list is
// stored wrongly from 50 members on.
func (r *rewriter) constructor(e *ast.TableExpr) ast.Expr {
	positional := 0
	for _, field := range e.Fields {
		if field.Key == nil {
			positional++
		} else {
			adjustToOne(field.Value, true)
		}
	}
	if positional < lua.FieldsPerFlush {
		return e
	}
	line, count := r.realLine(e.Line()), 0
	var tail ast.Expr
	if last := e.Fields[len(e.Fields)-1]; last.Key == nil && yieldsMany(last.Value) {
		tail, e.Fields = last.Value, e.Fields[:len(e.Fields)-1]
	}
	for _, field := range e.Fields {
		if field.Key == nil {
			count++
			field.Key = at(line, &ast.NumberExpr{Value: strconv.Itoa(count)})
			adjustToOne(field.Value, true)
		}
	}
	if tail == nil {
		return e
	}
	call := r.Call(appendOperator, line, e, at(line, &ast.NumberExpr{Value: strconv.Itoa(count)}))
	call.Args = append(call.Args, tail)
	return call
}

func (r *rewriter) statement(stmt ast.Stmt) []ast.Stmt {
	line := r.realLine(stmt.Line())
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		stmt = r.assignment(s, line)
	case *ast.LocalAssignStmt:
		// In "local f = function", f is not yet in scope; a spare value keeps the compiler from thinking so.
		if len(s.Names) == 1 && len(s.Exprs) == 1 && !isLocalFunction(s) {
			if _, isFunction := s.Exprs[0].(*ast.FunctionExpr); isFunction {
				s.Exprs = append(s.Exprs, at(line, &ast.FalseExpr{}))
			}
		}
	case *ast.IfStmt:
		s.Condition = r.computed(s.Condition)
	case *ast.NumberForStmt:
		for i, bound := range []*ast.Expr{&s.Init, &s.Limit, &s.Step} {
			if _, isNumber := (*bound).(*ast.NumberExpr); *bound != nil && !isNumber {
				what := at(line, &ast.StringExpr{Value: []string{"initial value", "limit", "step"}[i]})
				*bound = r.Call(forBoundOperator, line, *bound, what)
			}
		}
		stmt = closeOnBreak(s, s.Stmts, line)
	case *ast.GenericForStmt:
		stmt = closeOnBreak(s, s.Stmts, line)
		if len(s.Exprs) != 1 || !yieldsMany(s.Exprs[0]) || len(s.Names) > 3 {
			// The compiler counts the loop's names where it should count three.
			var hold ast.Stmt
			hold, s.Exprs = holdInLocals(s.Exprs, "(iterator ", 3, line)
			if len(s.Names) > 3 {
				s.Exprs = append(s.Exprs, slices.Repeat(s.Exprs[:1], len(s.Names)-3)...)
			}
			stmt = at(line, &ast.DoBlockStmt{Stmts: []ast.Stmt{hold, stmt}})
		}
	case *ast.WhileStmt:
		stmt = closeOnBreak(s, s.Stmts, line)
	case *ast.RepeatStmt:
		stmt = closeOnBreak(s, s.Stmts, line)
	}
	return []ast.Stmt{stmt}
}

// holdInLocals returns the declaration of count locals with the given values, and the expressions that read them.
func holdInLocals(values []ast.Expr, prefix string, count, line int) (ast.Stmt, []ast.Expr) {
	hold := &ast.LocalAssignStmt{Exprs: values}
	hold.SetLine(line)
	var reads []ast.Expr
	for i := range count {
		hold.Names = append(hold.Names, prefix+strconv.Itoa(i)+")")
		reads = append(reads, at(line, &ast.IdentExpr{Value: hold.Names[i]}))
	}
	return hold, reads
}

// assignment evaluates everything before it assigns anything. gopher-lua computes into a local as it goes, so
// that "a, b = b, a" gives both one value, and "a = f() and b" leaves a as it was where f gives nil.
func (r *rewriter) assignment(s *ast.AssignStmt, line int) ast.Stmt {
	if _, isLogical := s.Rhs[0].(*ast.LogicalOpExpr); len(s.Lhs) == 1 && len(s.Rhs) == 1 && !isLogical {
		// A call cut to one value would be made in the register of the last parameter, over the locals above it.
		adjustToOne(s.Rhs[0], false)
		return s
	}
	var stmts []ast.Stmt
	for i, target := range s.Lhs {
		if field, isField := target.(*ast.AttrGetExpr); isField {
			hold, reads := holdInLocals([]ast.Expr{field.Object, field.Key}, "(target "+strconv.Itoa(i)+".", 2, line)
			stmts, field.Object, field.Key = append(stmts, hold), reads[0], reads[1]
		}
	}
	hold, values := holdInLocals(s.Rhs, "(value ", len(s.Lhs), line)
	stmts = append(stmts, hold)
	for i := range slices.Backward(s.Lhs) {
		stmts = append(stmts, at(line, &ast.AssignStmt{Lhs: s.Lhs[i : i+1], Rhs: values[i : i+1]}))
	}
	return at(line, &ast.DoBlockStmt{Stmts: stmts})
}

// closeOnBreak makes sure that closures keep the variables of a loop that is left by break. gopher-lua closes
// them only at the end of a block that has a captured local itself, so the loop is put into one.
func closeOnBreak(loop ast.Stmt, body []ast.Stmt, line int) ast.Stmt {
	breaks, captures := false, false
	finder := Walker{Stmt: func(stmt ast.Stmt) []ast.Stmt {
		_, isBreak := stmt.(*ast.BreakStmt)
		_, isDefinition := stmt.(*ast.FuncDefStmt)
		breaks, captures = breaks || isBreak, captures || isDefinition
		return []ast.Stmt{stmt}
	}, Expr: func(expr ast.Expr) ast.Expr {
		_, isFunction := expr.(*ast.FunctionExpr)
		captures = captures || isFunction
		return expr
	}}
	finder.Block(body)
	if !breaks || !captures {
		return loop
	}
	anchor, read := holdInLocals([]ast.Expr{at(line, &ast.FalseExpr{})}, "(anchor ", 1, line)
	closure := at(line, &ast.FunctionExpr{ParList: &ast.ParList{}, Stmts: []ast.Stmt{at(line, &ast.ReturnStmt{Exprs: read})}})
	capture, _ := holdInLocals([]ast.Expr{closure}, "(capture ", 1, line)
	never := at(line, &ast.IfStmt{Condition: read[0], Then: []ast.Stmt{capture}})
	return at(line, &ast.DoBlockStmt{Stmts: []ast.Stmt{anchor, never, loop}})
}
