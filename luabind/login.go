package luabind

import (
	"fmt"
	"net/http"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/source"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/engine/task"
	"scrape/runtime/suggest"
)

// logIn is the hook login.
func (s *Script) logIn(t *task.Task) (login task.Login, err error) {
	login.Inputs = map[string]string{}
	err = s.runHook(t.Context(), t, func(in *instance) error {
		in.loginInputs = login.Inputs
		defer func() { in.loginInputs = nil }()
		result, err := in.call(in.hooks["login"])
		if err != nil {
			return err
		}
		if login.Header, err = in.suppliedHeader(result); err != nil {
			return s.files.ErrorAt(definedAt(in.hooks["login"]), "login: "+err.Error())
		}
		return nil
	})
	for name := range login.Inputs {
		login.Inputs[name] = s.inputs.HashInput(name)
	}
	return login, err
}

// suppliedHeader reads what login has returned. A page, a response or parsed JSON supplies nothing.
func (in *instance) suppliedHeader(result lua.LValue) (http.Header, error) {
	const shape = `return { headers = { Authorization = "..." } }`
	table, isTable := result.(*lua.LTable)
	if !isTable || table.RawGetString("status_code") != lua.LNil {
		return nil, nil
	}
	headers := table.RawGetString("headers")
	if headers == lua.LNil {
		for _, key := range append(source.KeysOf(table), fieldsOfLiteral(table)...) {
			if suggest.Nearest(key, []string{"headers"}) != "" || strings.EqualFold(key, "authorization") || strings.HasPrefix(key, "X-") {
				return nil, fmt.Errorf("it returns a table with %s but no headers; write %s", key, shape)
			}
		}
		return nil, nil
	}
	if literal, isTable := headers.(*lua.LTable); isTable {
		for _, name := range fieldsOfLiteral(literal) {
			if literal.RawGetString(name) == lua.LNil {
				return nil, fmt.Errorf("the header %s is nil; did the reply have the token?", name)
			}
		}
	}
	header, err := option.Header(in.settingValue(headers, settingDepth))
	return header, option.Within("headers", err)
}
