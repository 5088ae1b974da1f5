package source

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/suggest"
	"scrape/runtime/web/dom"
)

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
		if k.walker.Lookup(e.Value) == nil && !k.globals[e.Value] && k.vm.L.GetGlobal(e.Value) == lua.LNil && !slices.Contains(otherLuas, e.Value) {
			known := slices.Concat(KeysOf(k.vm.L.G.Global), slices.Collect(maps.Keys(k.globals)), k.walker.Names())
			k.report(e, "unknown global "+e.Value+GlobalHint(e.Value, known))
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

// isPage knows a handler's parameter, and a variable that is declared with a fetch or a tab's page.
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
	if isCall && call.Method == "page" {
		return k.isTab(call.Receiver)
	}
	return isCall && slices.Contains([]string{"fetch", "fetch.try", "cache.get"}, k.globalPath(call.Func))
}

func (k *checker) checkField(field *ast.AttrGetExpr) {
	name, isLiteral := literalText(field.Key)
	module := k.globalPath(field.Object)
	library, isLibrary := k.vm.Loaded().RawGetString(module).(*lua.LTable)
	switch {
	case !isLiteral:
	case k.isTab(field.Object):
		k.checkTabField(field, name)
	case k.isPage(field.Object):
		if !slices.Contains(k.files.api.PageFields, name) && !slices.Contains(k.files.api.PageMethods, name) {
			k.report(field, UnknownMember("page", name, k.files.api.PageFields, k.files.api.PageMethods))
		}
	case isLibrary && module != "_G" && library.RawGetString(name) == lua.LNil && !k.members[name] && module+"."+name != "table.unpack":
		k.report(field, "unknown function "+module+"."+name+cmp.Or(MemberHint(name, KeysOf(library)), suggest.Choice(name, KeysOf(library))))
	}
}

// otherMethods are those of files and of the objects that the definitions describe.
func (k *checker) otherMethods() []string {
	methods := strings.Fields("close flush lines read seek setvbuf write")
	for _, match := range Pattern(`(?m)^function \w+:(\w+)`).FindAllStringSubmatch(k.files.api.Definitions, -1) {
		methods = append(methods, match[1])
	}
	return methods
}

func (k *checker) checkMethodCall(call *ast.FuncCallExpr) {
	name, methods := call.Method, k.files.api.PageMethods
	known := slices.Concat(methods, KeysOf(k.vm.Loaded().RawGetString("string")), k.otherMethods())
	switch module := k.globalPath(call.Receiver); {
	case k.vm.Loaded().RawGetString(module).Type() == lua.LTTable:
		k.report(call, module+" is a module: call "+module+"."+name+" with a dot, not a colon")
	case k.isTab(call.Receiver):
		k.checkTabCall(call)
	case k.isPage(call.Receiver) && slices.Contains(k.files.api.PageFields, name):
		k.report(call, "page."+name+" is a field: write it with a dot, and no parentheses")
	case k.isPage(call.Receiver) && !slices.Contains(methods, name):
		k.report(call, UnknownMember("page", name, k.files.api.PageFields, methods))
	case k.members[name] && !k.isPage(call.Receiver):
	case !slices.Contains(known, name):
		k.report(call, "unknown method :"+name+MemberHint(name, slices.AppendSeq(known, maps.Keys(k.members))))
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
	case Pattern(`(?m)^function \w+:` + call.Method + `\(css`).MatchString(k.files.api.Definitions):
		_, err = CompileSelector(":"+call.Method, text)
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
	"browse": {2, "BrowseOptions"}, "download": {2, "FetchOptions"}, "retry": {0, "Loop"}, "breaker.new": {0, "BreakerOptions"},
}

// needEngine are the functions that a script with handlers cannot call at its top level.
var needEngine = strings.Fields("fetch fetch.try fetch.all browse download sitemap visit emit retry sleep state.set state.incr state.delete")

func (k *checker) checkCall(call *ast.FuncCallExpr) {
	if k.globalPath(call.Func) == "emit" && len(call.Args) > 1 {
		if name, isLiteral := literalText(call.Args[1]); isLiteral {
			if err := output.CheckDatasetName(name); err != nil {
				k.report(call, "emit: "+err.Error())
			}
		}
	}
	if holder, name := member(call.Func); holder != nil && k.isPage(holder) {
		if slices.Contains(k.files.api.PageFields, name) {
			k.report(call, "page."+name+" is a field: write it with no parentheses")
		} else if slices.Contains(k.files.api.PageMethods, name) && (len(call.Args) == 0 || !k.isPage(call.Args[0])) {
			k.report(call, "page:"+name+" is a method: call it with a colon, not a dot")
		}
	}
	path := k.globalPath(call.Func)
	if options, takesOptions := optionClasses[path]; takesOptions && options.argument < len(call.Args) {
		k.checkOptions(path, call.Args[options.argument], options.class)
	}
	switch {
	case k.walker.Depth == 0 && len(k.handlers) > 0 && slices.Contains(needEngine, path):
		k.report(call, TopLevelCall(path))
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
		known := k.files.api.FieldsOfClass(class)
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
