package luabind

import (
	"errors"
	"net/http"
	"time"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
)

// httpFunctions offer the API of cjoudrey/gluahttp on the ordinary fetch path.
func httpFunctions() functions {
	module := functions{
		"request":       func(c *call) int { return c.httpDo(c.httpRequest(c.arg(1), c.arg(2), c.arg(3))) },
		"request_batch": httpBatch,
	}
	for _, method := range []string{"get", "post", "put", "patch", "delete", "head"} {
		module[method] = func(c *call) int { return c.httpDo(c.httpRequest(lua.LString(method), c.arg(1), c.arg(2))) }
	}
	return module
}

// httpRequest returns a request, or the message for arguments that make none. gluahttp raises for neither.
func (c *call) httpRequest(method, url, optionTable lua.LValue) (request httpRequest) {
	_, raised := c.in.Call(lua51.Function(func(L *lua.LState) int {
		request.Request = (&call{L: L, in: c.in, name: c.name}).readHTTPRequest(method, url, optionTable)
		return 0
	}))
	if raised != nil {
		lua51.Poll(c.L)
		request.invalid = errors.New(raised.Value.String())
	}
	return request
}

func (c *call) readHTTPRequest(method, url, optionTable lua.LValue) *fetch.Request {
	var user, password string
	hasAuth := false
	credentials := option.Fields{"user": option.To(&user, option.Scalar), "pass": option.To(&password, option.Scalar)}
	options := c.readOptions(optionTable, option.Fields{"auth": func(v option.Value) error {
		hasAuth = true
		if pair, isList := v.(option.List); isList && len(pair) == 2 {
			v = option.Table{{Name: "user", Value: pair[0]}, {Name: "pass", Value: pair[1]}}
		}
		return credentials.Apply(v)
	}}, map[string]*lua.LValue{})
	if hasAuth {
		addHeader(&options.template, "Authorization", fetch.BasicAuth(user, password))
	}
	options.template.Render = nil
	var err error
	options.template.Method, err = readMethod(c.in.settingValue(method, 1))
	c.valid("method", err)
	if table, _ := optionTable.(*lua.LTable); table == nil || (table.RawGetString("cache") == lua.LNil && table.RawGetString("max_age") == lua.LNil) {
		options.template.NoCache = options.template.Method != http.MethodGet && options.template.Method != http.MethodHead
	}
	return c.request(options, c.url(url))
}

type httpRequest struct {
	*fetch.Request
	invalid error
}

// httpSend returns for each request a response and nil, or nil and a message.
func (c *call) httpSend(batch []httpRequest) (responses, messages []lua.LValue) {
	var valid []*fetch.Request
	for _, r := range batch {
		if r.invalid == nil {
			valid = append(valid, r.Request)
		}
	}
	pages, errs := c.fetchEach(valid...)
	for _, r := range batch {
		var response, message lua.LValue
		if r.invalid != nil {
			response, message = lua.LNil, lua.LString(r.invalid.Error())
		} else {
			response, message = c.httpOutcome(pages[0], errs[0])
			pages, errs = pages[1:], errs[1:]
		}
		responses, messages = append(responses, response), append(messages, message)
	}
	return responses, messages
}

func (c *call) httpOutcome(fetched *task.Page, err error) (response, message lua.LValue) {
	var failed *fetch.Error
	switch {
	case err == nil:
		table := c.httpResponse(fetched.Response)
		table.Metatable = &lua.LUserData{Value: &page{Page: fetched}, Metatable: lua.LNil}
		fetched.Touch()
		return table, lua.LNil
	case errors.As(err, &failed) && failed.ErrorPage() != nil:
		c.in.task.NoteRead()
		return c.httpResponse(failed.Response), lua.LNil
	}
	return lua.LNil, lua.LString(c.in.errorText(c.failure(err)))
}

func (c *call) httpResponse(response *fetch.Response) *lua.LTable {
	cookies := c.L.CreateTable(0, 1)
	for _, line := range response.Header["Set-Cookie"] {
		if cookie, _ := fetch.ParseSetCookie(line, response.Final, time.Now()); cookie.Name != "" {
			cookies.RawSetString(cookie.Name, lua.LString(cookie.Value))
		}
	}
	return c.in.newRecord("body", lua.LString(response.Body), "body_size", lua.LNumber(len(response.Body)),
		"headers", c.in.headerTable(response.Header), "cookies", cookies,
		"status_code", lua.LNumber(response.Status), "url", lua.LString(response.Final.String()))
}

func (c *call) httpDo(request httpRequest) int {
	responses, messages := c.httpSend([]httpRequest{request})
	if messages[0] != lua.LNil {
		return c.give(lua.LNil, messages[0])
	}
	return c.give(responses[0])
}

// httpBatch returns the responses by position, and the messages too if any request failed.
func httpBatch(c *call) int {
	list := c.table(1, "requests")
	batch := make([]httpRequest, lua51.Len(list))
	for i := range batch {
		if parts, isTable := lua51.Index(list, i+1).(*lua.LTable); isTable {
			batch[i] = c.httpRequest(parts.RawGetInt(1), parts.RawGetInt(2), parts.RawGetInt(3))
		} else {
			batch[i].invalid = errors.New("a request must be a table: { method, url, options }")
		}
	}
	responses, messages := c.httpSend(batch)
	responseList, messageList, anyFailed := c.in.newList(len(batch)), c.in.newList(0), false
	for i := range batch {
		responseList.RawSetInt(i+1, responses[i])
		messageList.RawSetInt(i+1, messages[i])
		anyFailed = anyFailed || messages[i] != lua.LNil
	}
	if anyFailed {
		return c.give(responseList, messageList)
	}
	return c.give(responseList)
}
