package source

import (
	"errors"
	"slices"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/settings/option"
)

// computed stands for a value that is known only when the script runs.
const computed = option.Other("a computed value")

// anySetting is unread where the whole table is computed.
const anySetting = "*"

// checkSettings applies what is written out in site{}.
func (k *checker) checkSettings(argument ast.Expr) {
	table, isTable := argument.(*ast.TableExpr)
	if !isTable {
		k.hasStart = k.hasStart || len(k.handlers) > 0
		k.unread[anySetting] = true
		return
	}
	for _, field := range table.Fields {
		name, isNamed := literalText(field.Key)
		_, isFunction := field.Value.(*ast.FunctionExpr)
		value := literalValue(field.Value)
		var err error
		switch {
		case field.Key == nil:
			k.report(field.Value, "site: "+ErrUnnamedSetting.Error())
		case !isNamed:
		case name == "name":
			if _, isLiteral := literalText(field.Value); !isLiteral {
				err = ErrComputedName
			}
		case slices.Contains(settings.HookNames, name):
			if value != computed && !isFunction {
				err = option.Within(name, option.Mismatch(value, "a function"))
			}
		case name == "start" && isFunction:
			k.hasStart = true
		default:
			k.hasStart = k.hasStart || name == "start"
			k.hasStartURLs = k.hasStartURLs || (name == "start" && value != computed)
			err = k.settings.Set(name, value)
		}
		k.unread[name] = err != nil
		var mismatch *option.MismatchError
		isComputed := errors.As(err, &mismatch) && mismatch.Got == computed
		if err != nil && !isComputed && !hidesComputedMember(value) {
			k.report(field.Value, "site: "+err.Error())
			k.hasFaultySetting = true
		}
	}
}

// hidesComputedMember reports whether a fault in the value might be due to a list's computed member, which is not
// named in every error.
func hidesComputedMember(value option.Value) bool {
	switch v := value.(type) {
	case option.List:
		for _, member := range v {
			if member == computed {
				return true
			}
		}
	case option.Table:
		for _, field := range v {
			if hidesComputedMember(field.Value) {
				return true
			}
		}
	}
	return false
}

func literalValue(expr ast.Expr) option.Value {
	switch e := expr.(type) {
	case *ast.StringExpr:
		return e.Value
	case *ast.TrueExpr:
		return true
	case *ast.FalseExpr:
		return false
	case *ast.FunctionExpr:
		return option.Other("a function")
	case *ast.NumberExpr:
		if number, isNumber := lua51.ToNumber(lua.LString(e.Value)); isNumber {
			return float64(number)
		}
	case *ast.TableExpr:
		list, table := option.List{}, option.Table{}
		for _, field := range e.Fields {
			if name, isNamed := literalText(field.Key); isNamed {
				table = append(table, option.Field{Name: name, Value: literalValue(field.Value)})
			} else if field.Key == nil {
				list = append(list, literalValue(field.Value))
			}
		}
		if len(list) == len(e.Fields) {
			return list
		} else if len(table) == len(e.Fields) {
			return table
		}
	}
	return computed
}
