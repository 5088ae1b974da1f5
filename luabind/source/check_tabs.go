package source

import (
	"slices"

	"github.com/yuin/gopher-lua/ast"

	"scrape/runtime/fetch/browser"
)

// noteBrowse takes an expression that may be a call of browse, whose function then takes a tab.
func (k *checker) noteBrowse(expr ast.Expr) {
	if call, isCall := expr.(*ast.FuncCallExpr); isCall && len(call.Args) > 1 && k.globalPath(call.Func) == "browse" {
		if function, isFunction := call.Args[1].(*ast.FunctionExpr); isFunction {
			k.takeTabs[function] = true
		}
	}
}

// isTab knows the parameter of browse's function, and what frame returns.
func (k *checker) isTab(expr ast.Expr) bool {
	if ident, isIdent := expr.(*ast.IdentExpr); isIdent {
		local := k.walker.Lookup(ident.Value)
		if local == nil || k.takeTabs[local.FirstOf] {
			return local != nil
		}
		call, isCall := local.Init.(*ast.FuncCallExpr)
		return isCall && call.Method == string(browser.EnterFrame) && !k.members[call.Method]
	}
	call, isCall := expr.(*ast.FuncCallExpr)
	return isCall && call.Method == string(browser.EnterFrame) && k.isTab(call.Receiver)
}

func (k *checker) checkTabCall(call *ast.FuncCallExpr) {
	methods := k.files.api.TabMethods
	switch {
	case !slices.Contains(methods, call.Method):
		k.report(call, UnknownMember("tab", call.Method, nil, methods))
	case call.Method == string(browser.Screenshot) && len(call.Args) > 1:
		k.checkOptions("tab:screenshot", call.Args[1], "ScreenshotOptions")
	case call.Method == string(browser.Press) && len(call.Args) > 0:
		if key, isLiteral := literalText(call.Args[0]); isLiteral {
			if err := browser.CheckKey(key); err != nil {
				k.report(call, "tab:press: "+err.Error())
			}
		}
	default:
		k.checkSelector(call)
	}
}

// checkTabField takes a use of a tab's member with a dot.
func (k *checker) checkTabField(field ast.Expr, name string) {
	if slices.Contains(k.files.api.TabMethods, name) {
		k.report(field, "tab:"+name+" is a method: call it with a colon, not a dot")
	} else {
		k.report(field, UnknownMember("tab", name, nil, k.files.api.TabMethods))
	}
}
