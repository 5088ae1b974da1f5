package luabind

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"scrape/luabind/lua51"
	"scrape/runtime"
	"scrape/runtime/dom"
	"scrape/runtime/suggest"
	"scrape/runtime/weburl"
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
	unread map[string]bool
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
	s.Stderr, s.settings = io.Discard, runtime.DefaultSettings(s.files.folder)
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
		if len(k.handlers) > 0 {
			k.findings = append(k.findings, source.topLevelWrites...)
		}
	}
	k.checkHandlers()
	return k, nil
}

// LiteralSettings returns the settings that the script writes out, without running it. It fails if the needed one
// may be set in a way that cannot be read so.
func (s *Script) LiteralSettings(needed string) (*runtime.Settings, error) {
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

// otherLuas have these globals, for which portable code tests.
var otherLuas = strings.Fields("_ENV bit bit32 jit")

// checkStatement finds a loop over a list that lacks ipairs, and a field assigned to state.
func (k *checker) checkStatement(stmt ast.Stmt) []ast.Stmt {
	if loop, isLoop := stmt.(*ast.GenericForStmt); isLoop {
		if call, isCall := loop.Exprs[0].(*ast.FuncCallExpr); isCall && !k.members[call.Method] &&
			slices.Contains(strings.Fields("all texts attrs links children xpath table"), call.Method) {
			k.report(call, ":"+call.Method+" gives a list; loop over it with for _, x in ipairs(list) do")
		}
	}
	for _, target := range targetsOf(stmt) {
		if holder, name := member(target); holder != nil && k.globalPath(holder) == "state" {
			k.report(target, "a field of state does not last; write state.set("+strconv.Quote(name)+", value)")
		}
	}
	return []ast.Stmt{stmt}
}

func (k *checker) checkUse(expr ast.Expr) ast.Expr {
	switch e := expr.(type) {
	case *ast.IdentExpr:
		if k.walker.Lookup(e.Value) == nil && !k.globals[e.Value] && k.api.L.GetGlobal(e.Value) == lua.LNil && !slices.Contains(otherLuas, e.Value) {
			known := slices.Concat(keysOf(k.api.L.G.Global), slices.Collect(maps.Keys(k.globals)), k.walker.Names())
			k.report(e, "unknown global "+e.Value+globalCure(e.Value, known))
		}
	case *ast.AttrGetExpr:
		k.checkField(e)
	case *ast.FuncCallExpr:
		if e.Func == nil {
			k.checkMethodCall(e)
		} else {
			k.checkCall(e)
		}
	}
	return expr
}

// isPage knows a handler's parameter, and a variable that is declared with a fetch.
func (k *checker) isPage(expr ast.Expr) bool {
	if ident, isIdent := expr.(*ast.IdentExpr); isIdent {
		local := k.walker.Lookup(ident.Value)
		if local == nil {
			return false
		} else if k.takePages[local.FirstOf] {
			return true
		}
		expr = local.Init
	}
	call, isCall := expr.(*ast.FuncCallExpr)
	return isCall && slices.Contains([]string{"fetch", "fetch.try", "cache.get"}, k.globalPath(call.Func))
}

func (k *checker) checkField(field *ast.AttrGetExpr) {
	name, isLiteral := literalText(field.Key)
	module := k.globalPath(field.Object)
	library, isLibrary := k.api.Loaded().RawGetString(module).(*lua.LTable)
	switch {
	case !isLiteral:
	case k.isPage(field.Object):
		if pageFields[name] == nil && !slices.Contains(pageMethodNames(), name) {
			k.report(field, unknownMember("page", name, slices.Collect(maps.Keys(pageFields)), pageMethodNames()))
		}
	case isLibrary && module != "_G" && library.RawGetString(name) == lua.LNil && !k.members[name] && module+"."+name != "table.unpack":
		k.report(field, "unknown function "+module+"."+name+cmp.Or(memberCure(name, keysOf(library)), suggest.Choice(name, keysOf(library))))
	}
}

// otherMethods are those of files and of the objects that the definitions describe.
func otherMethods() []string {
	methods := strings.Fields("close flush lines read seek setvbuf write")
	for _, match := range pattern(`(?m)^function \w+:(\w+)`).FindAllStringSubmatch(Definitions, -1) {
		methods = append(methods, match[1])
	}
	return methods
}

func (k *checker) checkMethodCall(call *ast.FuncCallExpr) {
	name, methods := call.Method, pageMethodNames()
	known := slices.Concat(methods, keysOf(k.api.Loaded().RawGetString("string")), otherMethods())
	switch module := k.globalPath(call.Receiver); {
	case k.api.Loaded().RawGetString(module).Type() == lua.LTTable:
		k.report(call, module+" is a module: call "+module+"."+name+" with a dot, not a colon")
	case k.isPage(call.Receiver) && pageFields[name] != nil:
		k.report(call, "page."+name+" is a field: write it with a dot, and no parentheses")
	case k.isPage(call.Receiver) && !slices.Contains(methods, name):
		k.report(call, unknownMember("page", name, slices.Collect(maps.Keys(pageFields)), methods))
	case k.members[name] && !k.isPage(call.Receiver):
	case !slices.Contains(known, name):
		k.report(call, "unknown method :"+name+memberCure(name, slices.AppendSeq(known, maps.Keys(k.members))))
	default:
		k.checkSelector(call)
	}
	if name == "follow" {
		k.checkVisit(call, name, "VisitOptions")
	}
}

func (k *checker) checkSelector(call *ast.FuncCallExpr) {
	text, isLiteral := literalText(append(call.Args[:len(call.Args):len(call.Args)], nil)[0])
	var err error
	switch {
	case !isLiteral:
	case call.Method == "xpath":
		_, err = dom.CompileXPath(text)
	case call.Method == "find" && !k.isPage(call.Receiver): // it may be a string's
	case (call.Method == "attr" || call.Method == "attrs") && len(call.Args) == 1:
	case pattern(`(?m)^function \w+:` + call.Method + `\(css`).MatchString(Definitions):
		_, err = compileSelector(":"+call.Method, text)
	}
	if err != nil {
		k.report(call.Args[0], err.Error())
	}
}

// optionClasses name, for each function, the place of its table of options and the class that describes it.
var optionClasses = map[string]struct {
	argument int
	class    string
}{
	"fetch": {1, "FetchOptions"}, "fetch.try": {1, "FetchOptions"}, "fetch.all": {1, "FetchOptions"},
	"download": {2, "FetchOptions"}, "retry": {0, "Loop"}, "breaker.new": {0, "BreakerOptions"},
}

// needEngine are the functions that a script with handlers cannot call at its top level.
var needEngine = strings.Fields("fetch fetch.try fetch.all download sitemap visit emit retry sleep state.set state.incr state.delete")

func (k *checker) checkCall(call *ast.FuncCallExpr) {
	if holder, name := member(call.Func); holder != nil && k.isPage(holder) {
		if pageFields[name] != nil {
			k.report(call, "page."+name+" is a field: write it with no parentheses")
		} else if slices.Contains(pageMethodNames(), name) && (len(call.Args) == 0 || !k.isPage(call.Args[0])) {
			k.report(call, "page:"+name+" is a method: call it with a colon, not a dot")
		}
	}
	path := k.globalPath(call.Func)
	if options, takesOptions := optionClasses[path]; takesOptions && options.argument < len(call.Args) {
		k.checkOptions(path, call.Args[options.argument], options.class)
	}
	switch {
	case k.walker.Depth == 0 && len(k.handlers) > 0 && slices.Contains(needEngine, path):
		k.report(call, topLevelCall(path))
	case path == "site" && len(call.Args) == 1:
		k.checkSettings(call.Args[0])
	case path == "visit":
		k.checkVisit(call, path, "VisitOptions")
	case path == "sitemap":
		k.checkVisit(call, path, "SitemapOptions")
	case strings.HasPrefix(path, "re.") && len(call.Args) > 1:
		if text, isLiteral := literalText(call.Args[1]); isLiteral {
			if _, err := regexp.Compile(text); err != nil {
				k.report(call.Args[1], path+": "+err.Error())
			}
		}
	}
}

func (k *checker) checkOptions(function string, argument ast.Expr, class string) {
	if table, isTable := argument.(*ast.TableExpr); isTable {
		known := fieldsOfClass(class)
		for _, field := range table.Fields {
			if name, isLiteral := literalText(field.Key); isLiteral && !slices.Contains(known, name) {
				k.report(field.Value, function+": unknown key "+name+suggest.Choice(name, known))
			}
		}
	}
}

func (k *checker) checkVisit(call *ast.FuncCallExpr, function, class string) {
	for i, argument := range call.Args[min(1, len(call.Args)):] {
		k.checkOptions(function, argument, class)
		if holder, name := member(argument); i == 0 && holder != nil && k.globalPath(holder) == "on" {
			k.report(argument, "a handler is given by its name: write "+strconv.Quote(name))
		}
	}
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
