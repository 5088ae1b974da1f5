package source

import (
	"cmp"
	"errors"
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
	files    *Files
	settings *settings.Settings
	// vm has the API, and no script has run on it.
	vm       *lua51.VM
	walker   lua51.Walker
	file     *File
	findings []Finding

	sources []checkedSource
	// globals and members are the names that the script gives a value anywhere.
	globals, members    map[string]bool
	handlers            map[string]lua51.Position
	takePages, takeTabs map[*ast.FunctionExpr]bool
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
	*File
	stmts []ast.Stmt
}

// Report is what a script's text shows.
type Report struct {
	// Findings are its mistakes, in order.
	Findings []Finding
	// Settings are those that it writes out.
	Settings *settings.Settings
	// MayHaveHandlers is false only for a plain script, and HasFaultySetting says that it would not load.
	MayHaveHandlers, HasFaultySetting bool

	unread           map[string]bool
	computesRequires bool
}

// Knows reports whether Settings has a setting's true value, which it has not if the script computes that.
func (r *Report) Knows(setting string) bool { return !r.unread[setting] && !r.unread[anySetting] }

// Check reads the script and the files that it requires by a literal name. vm is one with the API, on which nothing
// has run. The error is that of a file which does not compile.
func (fs *Files) Check(vm *lua51.VM) (*Report, error) {
	k := &checker{
		files: fs, settings: settings.Default(fs.Folder), vm: vm, globals: map[string]bool{}, members: map[string]bool{}, unread: map[string]bool{},
		handlers: map[string]lua51.Position{}, takePages: map[*ast.FunctionExpr]bool{}, takeTabs: map[*ast.FunctionExpr]bool{},
	}
	if err := k.readDefinitions(fs.Main); err != nil {
		return nil, err
	}
	for _, source := range k.sources {
		k.file, k.walker = source.File, lua51.Walker{Stmt: k.checkStatement, Expr: k.checkUse}
		k.walker.Block(source.stmts)
		k.findings = append(k.findings, source.shadowings...)
	}
	for _, source := range k.sources {
		if len(k.handlers) > 0 && !k.settings.Reset && !k.unread["reset"] {
			k.findings = append(k.findings, source.topLevelWrites...)
		}
	}
	fs.NoteEmits(k.settings)
	if err := k.settings.CheckDatasets(); err != nil {
		k.findings = append(k.findings, Finding{lua51.Position{Source: fs.Main.Name, Line: max(1, fs.Main.siteLine)}, err.Error()})
	}
	if !k.computesHandlers {
		k.findings = append(k.findings, fs.CheckHandlers(slices.Sorted(maps.Keys(k.handlers)), k.hasStart || len(k.handlers) == 0, k.hasStartURLs)...)
	}
	slices.SortStableFunc(k.findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.Source, b.Source), a.Line-b.Line) })
	return &Report{
		Findings: slices.Compact(k.findings), Settings: k.settings, MayHaveHandlers: len(k.handlers) > 0 || k.computesHandlers,
		HasFaultySetting: k.hasFaultySetting, unread: k.unread, computesRequires: k.computedRequires > 0,
	}, nil
}

func (k *checker) at(node ast.PositionHolder) lua51.Position {
	return lua51.Position{Source: k.file.Name, Line: node.Line()}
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
		module = requiredName(local.Init)
		if k.vm.Loaded().RawGetString(module) == lua.LNil {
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

func (k *checker) readDefinitions(f *File) error {
	if slices.ContainsFunc(k.sources, func(source checkedSource) bool { return source.File == f }) {
		return nil
	}
	chunk, err := lua51.Parse(f.Text, f.Name)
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
		} else if name := requiredName(expr); name != "" && k.vm.Loaded().RawGetString(name) == lua.LNil {
			required = append(required, expr)
		} else if ident, isIdent := expr.(*ast.IdentExpr); isIdent && ident.Value == "require" {
			k.computedRequires++
		}
		if requiredName(expr) != "" {
			k.computedRequires--
		}
		k.noteBrowse(expr)
		return expr
	}}
	k.walker.Block(chunk.Stmts)
	for _, call := range required {
		module, findErr := k.files.Find(requiredName(call), SearchPath)
		k.file = f
		if module != nil {
			findErr = k.readDefinitions(module)
		} else if findErr == nil && !f.Names["package"] {
			k.report(call, ModuleNotFound(requiredName(call)))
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
