package luabind

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings"
	"scrape/runtime/web/weburl"
)

// Finding is a mistake that shows in a script's text.
type Finding struct {
	lua51.Position
	Message string
}

func (f Finding) String() string { return f.Prefix() + f.Message }

// checker reads a script and the files that it requires twice: for what they define, and then for what they use.
type checker struct {
	script *Script
	// api is a VM that no script has run on.
	api      *instance
	walker   lua51.Walker
	file     *file
	findings []Finding

	sources []checkedSource
	// globals and members are the names that the script gives a value anywhere.
	globals, members map[string]bool
	handlers         map[string]lua51.Position
	takePages        map[*ast.FunctionExpr]bool
	// computesHandlers is set where a handler's name is known only when the script runs.
	computesHandlers       bool
	hasStart, hasStartURLs bool
	// unread holds the settings that are computed or faulty.
	unread           map[string]bool
	hasFaultySetting bool
	// computedRequires counts the uses of require that name no module outright.
	computedRequires int
}

type checkedSource struct {
	*file
	stmts []ast.Stmt
}

// Check returns the mistakes that show without running the script, in order. It reads the files that the script
// requires by a literal name; the error is that of one which does not compile.
func (s *Script) Check() ([]Finding, error) {
	k, err := s.check()
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(k.findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.Source, b.Source), a.Line-b.Line) })
	return slices.Compact(k.findings), nil
}

func (s *Script) check() (*checker, error) {
	s.Stderr, s.settings = io.Discard, settings.Default(s.files.folder)
	k := &checker{
		script: s, api: s.newInstance(), globals: map[string]bool{}, members: map[string]bool{}, unread: map[string]bool{},
		handlers: map[string]lua51.Position{}, takePages: map[*ast.FunctionExpr]bool{},
	}
	if err := k.readDefinitions(s.main); err != nil {
		return nil, err
	}
	s.handlers = slices.Sorted(maps.Keys(k.handlers))
	for _, source := range k.sources {
		k.file, k.walker = source.file, lua51.Walker{Stmt: k.checkStatement, Expr: k.checkUse}
		k.walker.Block(source.stmts)
		k.findings = append(k.findings, source.shadowings...)
	}
	for _, source := range k.sources {
		if len(k.handlers) > 0 && !s.settings.Reset && !k.unread["reset"] {
			k.findings = append(k.findings, source.topLevelWrites...)
		}
	}
	k.checkHandlers()
	return k, nil
}

// LiteralSettings returns the settings that the script writes out, without running it. It fails if the needed one
// may be set in a way that cannot be read so.
func (s *Script) LiteralSettings(needed string) (*settings.Settings, error) {
	k, err := s.check()
	if err == nil && (k.unread[needed] || k.unread[anySetting]) {
		err = fmt.Errorf("the setting %s cannot be read without running the script", needed)
	}
	return s.settings, err
}

func (k *checker) at(node ast.PositionHolder) lua51.Position {
	return lua51.Position{Source: k.file.name, Line: node.Line()}
}

func (k *checker) report(node ast.PositionHolder, message string) {
	k.findings = append(k.findings, Finding{k.at(node), weburl.Redact(message)})
}

// globalPath returns "fetch" or "fetch.try" for such an expression, where the first name is no variable of the script.
func (k *checker) globalPath(expr ast.Expr) string {
	holder, name := member(expr)
	if holder == nil {
		holder, _ = expr.(*ast.IdentExpr)
	}
	if holder == nil || k.globals[holder.Value] {
		return ""
	}
	module := holder.Value
	if local := k.walker.Lookup(module); local != nil {
		if module = requiredName(local.Init); k.api.Loaded().RawGetString(module) == lua.LNil {
			return ""
		}
	}
	return strings.TrimSuffix(module+"."+name, ".")
}

// requiredName returns the literal name in a call of require, or "".
func requiredName(expr ast.Expr) string {
	if call, isCall := expr.(*ast.FuncCallExpr); isCall && len(call.Args) > 0 {
		if function, isIdent := call.Func.(*ast.IdentExpr); isIdent && function.Value == "require" {
			name, _ := literalText(call.Args[0])
			return name
		}
	}
	return ""
}

func (k *checker) readDefinitions(f *file) error {
	if slices.ContainsFunc(k.sources, func(source checkedSource) bool { return source.file == f }) {
		return nil
	}
	chunk, err := lua51.Parse(f.text, f.name)
	if err != nil {
		return err
	}
	k.sources = append(k.sources, checkedSource{f, chunk.Stmts})
	var required []ast.Expr
	k.file, k.walker = f, lua51.Walker{Stmt: k.noteDefinitions, Expr: func(expr ast.Expr) ast.Expr {
		if table, isTable := expr.(*ast.TableExpr); isTable {
			for _, field := range table.Fields {
				name, _ := literalText(field.Key)
				k.members[name] = true
			}
		} else if name := requiredName(expr); name != "" && k.api.Loaded().RawGetString(name) == lua.LNil {
			required = append(required, expr)
		} else if ident, isIdent := expr.(*ast.IdentExpr); isIdent && ident.Value == "require" {
			k.computedRequires++
		}
		if requiredName(expr) != "" {
			k.computedRequires--
		}
		return expr
	}}
	k.walker.Block(chunk.Stmts)
	for _, call := range required {
		module, findErr := k.script.files.find(requiredName(call), searchPath)
		if k.file = f; module != nil {
			findErr = k.readDefinitions(module)
		} else if findErr == nil && !f.names["package"] {
			k.report(call, moduleNotFound(requiredName(call)))
		}
		err = errors.Join(err, findErr)
	}
	return err
}

func (k *checker) noteDefinitions(stmt ast.Stmt) []ast.Stmt {
	var values []ast.Expr
	switch s := stmt.(type) {
	case *ast.AssignStmt:
		values = s.Rhs
	case *ast.FuncDefStmt:
		values, k.members[s.Name.Method] = []ast.Expr{s.Func}, true
		if holder, isIdent := s.Name.Receiver.(*ast.IdentExpr); isIdent && k.globalPath(holder) == "on" {
			k.report(stmt, "a handler is defined with a dot: function on."+s.Name.Method+"(page)")
			k.handlers[s.Name.Method] = k.at(stmt)
		}
	}
	for i, target := range targetsOf(stmt) {
		if ident, isIdent := target.(*ast.IdentExpr); isIdent && k.walker.Lookup(ident.Value) == nil {
			k.globals[ident.Value] = true
		}
		if field, isField := target.(*ast.AttrGetExpr); isField {
			name, isLiteral := literalText(field.Key)
			k.members[name] = true
			switch holder := k.globalPath(field.Object); {
			case holder == "_G":
				k.globals[name] = true
			case holder == "on" && !isLiteral:
				k.computesHandlers = true
			case holder == "on":
				k.handlers[name] = k.at(stmt)
				if function, isFunction := values[min(i, len(values)-1)].(*ast.FunctionExpr); isFunction {
					k.takePages[function] = true
				}
			}
		}
	}
	return []ast.Stmt{stmt}
}

func (k *checker) checkHandlers() {
	if k.computesHandlers {
		return
	}
	if len(k.handlers) > 0 || k.hasStart {
		if fault := k.script.startFault(k.hasStart, k.hasStartURLs); fault != nil {
			k.findings = append(k.findings, *fault)
		}
	}
	for _, source := range k.sources {
		for _, use := range source.handlerUses {
			if err := k.script.checkHandler(use.name); err != nil {
				k.findings = append(k.findings, Finding{use.Position, err.Error()})
			}
		}
	}
}
