package luabind

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"
	"golang.org/x/net/http/httpguts"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/engine/task"
	"scrape/runtime/fetch"
	"scrape/runtime/web/charset"
	"scrape/runtime/web/weburl"
)

// requestOptions is a table of options, read once for any number of URLs.
type requestOptions struct {
	template fetch.Request
	query    string
}

// readOptions reads fetch's options, and those that the caller adds.
func (c *call) readOptions(value lua.LValue, fields option.Fields, raw map[string]*lua.LValue) *requestOptions {
	o := &requestOptions{}
	r := &o.template
	r.Render = c.in.script.settings.Render
	if value == lua.LNil {
		r.Method = http.MethodGet
		return o
	}
	var form, cookies, body *string
	var jsonBody lua.LValue
	if fields == nil {
		fields, raw = option.Fields{}, map[string]*lua.LValue{}
	}
	raw["json"] = &jsonBody
	fields["method"] = option.To(&r.Method, readMethod)
	fields["headers"] = option.To(&r.Header, option.Header)
	fields["cookies"] = option.To(&cookies, option.Optional(readCookies))
	fields["query"] = option.To(&o.query, readParameters)
	fields["form"] = option.To(&form, option.Optional(readParameters))
	fields["body"] = option.To(&body, option.Optional(option.String))
	fields["timeout"] = option.To(&r.Timeout, option.PositiveDuration)
	fields["max_age"] = option.To(&r.MaxAge, option.Optional(settings.MaxAge))
	fields["render"] = func(v option.Value) error { return settings.SetRender(&r.Render, v) }
	fields["allow"] = option.To(&r.Allow, option.ListOf(option.Status))
	fields["encoding"] = option.To(&r.Charset, readCharset)
	fields["cache"] = func(v option.Value) error {
		on, err := option.Bool(v)
		r.NoCache = !on
		return err
	}
	fields["retry"] = func(v option.Value) error {
		r.Retry = new(c.in.script.settings.Retry)
		r.Retry.Post = true // a request's own retry is the script's consent to repeat it
		return settings.SetRetry(r.Retry, v)
	}
	c.options(value, fields, raw)

	if cookies != nil && *cookies != "" {
		addHeader(r, "Cookie", *cookies)
	}
	bodies := 0
	setBody := func(content []byte, contentType string) {
		r.Body, bodies = content, bodies+1
		if contentType != "" && r.Header["Content-Type"] == nil {
			addHeader(r, "Content-Type", contentType)
		}
	}
	if body != nil {
		setBody([]byte(*body), "")
	}
	if form != nil {
		setBody([]byte(*form), "application/x-www-form-urlencoded")
	}
	if jsonBody != lua.LNil {
		encoded, err := c.in.encodeJSON(jsonBody)
		c.valid("json", err)
		setBody(encoded, "application/json")
	}
	// The site's steps are for the pages that are asked for plainly.
	if table, _ := value.(*lua.LTable); bodies > 0 && table.RawGetString("render") == lua.LNil {
		r.Render = nil
	}
	switch {
	case bodies > 1:
		c.fail("give only one of form, json and body")
	case r.Method == "" && bodies == 1:
		r.Method = http.MethodPost
	case r.Method == "":
		r.Method = http.MethodGet
	}
	return o
}

func addHeader(r *fetch.Request, name, value string) {
	if r.Header == nil {
		r.Header = http.Header{}
	}
	r.Header.Add(name, value)
}

// request returns the request for one URL.
func (c *call) request(o *requestOptions, url *weburl.URL) *fetch.Request {
	full, err := url.WithParameters(o.query)
	c.valid("query", err)
	request := o.template.At(full)
	request.PublicOnly = c.in.shell != nil && c.in.shell.hasReadPublic
	return request
}

func (c *call) readRequest() *fetch.Request {
	url := c.url(c.arg(1))
	return c.request(c.readOptions(c.arg(2), nil, nil), url)
}

func readMethod(v option.Value) (string, error) {
	method, err := option.String(v)
	if err != nil || !httpguts.ValidHeaderFieldName(method) {
		return "", option.Mismatch(v, `a method such as "POST"`)
	}
	// A method's case counts, so one in mixed case that is no usual one stays as it is written.
	upper := strings.ToUpper(method)
	if method == strings.ToLower(method) || slices.Contains(strings.Fields("GET HEAD POST PUT PATCH DELETE OPTIONS"), upper) {
		return upper, nil
	}
	return method, nil
}

func readCharset(v option.Value) (charset.Charset, error) {
	label, err := option.String(v)
	if err != nil {
		return "", err
	}
	return charset.Lookup(label)
}

// readParameters encodes a table of parameters in order, a list as repeats. A string is taken as encoded.
func readParameters(v option.Value) (string, error) {
	if encoded, isText := v.(string); isText {
		return encoded, nil
	}
	table, isTable := option.AsTable(v)
	if !isTable {
		return "", option.Mismatch(v, `a table such as { q = "dune" }, or an encoded string`)
	}
	var pairs []string
	for _, field := range table {
		values, err := option.ListOf(option.Scalar)(field.Value)
		if err != nil {
			return "", option.Within(field.Name, err)
		}
		for _, value := range values {
			pairs = append(pairs, weburl.EscapeForm(field.Name)+"="+weburl.EscapeForm(value))
		}
	}
	return strings.Join(pairs, "&"), nil
}

func readCookies(v option.Value) (string, error) {
	table, isTable := option.AsTable(v)
	if !isTable {
		return "", option.Mismatch(v, `a table such as { lang = "en" }`)
	}
	var pairs []string
	for _, field := range table {
		value, err := option.HeaderValue(field.Value)
		if err == nil && (strings.ContainsAny(field.Name, ";=\r\n") || strings.Contains(value, ";")) {
			err = errors.New(`a cookie cannot hold ";"`)
		}
		if err != nil {
			return "", option.Within(field.Name, err)
		}
		pairs = append(pairs, field.Name+"="+value)
	}
	return strings.Join(pairs, "; "), nil
}

func (c *call) fetchEach(requests ...*fetch.Request) (pages []*task.Page, errs []error) {
	task := c.task()
	c.in.waiting(func() { pages, errs = task.FetchAll(requests) })
	return pages, errs
}

func fetchPage(c *call) int {
	pages, errs := c.fetchEach(c.readRequest())
	c.check(errs[0])
	return c.give(c.in.newPage(pages[0]))
}

func fetchTry(c *call) int {
	pages, errs := c.fetchEach(c.readRequest())
	if errs[0] != nil {
		return c.give(lua.LNil, c.failure(errs[0]))
	}
	return c.give(c.in.newPage(pages[0]))
}

func fetchAll(c *call) int {
	urls, options := c.table(1, "urls"), c.readOptions(c.arg(2), nil, nil)
	requests := make([]*fetch.Request, lua51.Len(urls))
	for i := range requests {
		requests[i] = c.request(options, c.url(lua51.Index(urls, i+1)))
	}
	pages, errs := c.fetchEach(requests...)
	pageList, errorList := c.in.newList(len(pages)), c.in.newList(0)
	for i, err := range errs {
		if err != nil {
			errorList.RawSetInt(i+1, c.failure(err))
		} else {
			pageList.RawSetInt(i+1, c.in.newPage(pages[i]))
		}
	}
	return c.give(pageList, errorList)
}

func sleep(c *call) int {
	span, err := option.Span(c.in.settingValue(c.arg(1), 1))
	c.valid("duration", err)
	task := c.task()
	c.in.waiting(func() { err = task.Sleep(span.Draw()) })
	c.check(err)
	return 0
}
