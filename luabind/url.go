package luabind

import (
	"cmp"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/runtime/engine/settings/option"
	"scrape/runtime/web/weburl"
)

func urlJoin(c *call) int {
	base, err := weburl.Parse(c.text(1, "base"))
	c.valid("base", err)
	joined, err := weburl.Resolve(base, c.text(2, "reference"), nil)
	if err != nil {
		return c.give(lua.LNil, lua.LString(err.Error()))
	}
	return c.give(lua.LString(joined.String()))
}

// parsedQuery marks a table from url.parse, so that url.build can tell whether query or params was changed.
type parsedQuery string

func urlParse(c *call) int {
	url, err := weburl.Parse(c.text(1, "url"))
	if err != nil {
		return c.give(lua.LNil, lua.LString(err.Error()))
	}
	parts := c.L.CreateTable(0, 9)
	set := func(name, value string) {
		if value != "" {
			parts.RawSetString(name, lua.LString(value))
		}
	}
	host, port := weburl.SplitHost(url.Host)
	user, password, _ := strings.Cut(url.Userinfo, ":")
	query := strings.TrimPrefix(url.Query, "?")
	set("scheme", url.Scheme)
	set("user", weburl.Unescape(user))
	set("password", weburl.Unescape(password))
	set("host", host)
	if number, err := strconv.Atoi(port); err == nil {
		parts.RawSetString("port", lua.LNumber(number))
	}
	set("path", url.Path)
	set("query", query)
	parts.RawSetString("params", c.in.parameterTable(query))
	set("fragment", strings.TrimPrefix(url.Fragment, "#"))
	parts.Metatable = &lua.LUserData{Value: parsedQuery(query), Metatable: lua.LNil}
	return c.give(parts)
}

// parameterTable decodes a query; a name that repeats gets a list.
func (in *instance) parameterTable(query string) *lua.LTable {
	parameters := in.L.CreateTable(0, 4)
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		encodedName, encodedValue, _ := strings.Cut(pair, "=")
		name, value := weburl.UnescapeForm(encodedName), weburl.UnescapeForm(encodedValue)
		switch earlier := parameters.RawGetString(name).(type) {
		case lua.LString:
			parameters.RawSetString(name, in.textList([]string{string(earlier), value}))
		case *lua.LTable:
			earlier.RawSetInt(lua51.Len(earlier)+1, lua.LString(value))
		default:
			parameters.RawSetString(name, lua.LString(value))
		}
	}
	return parameters
}

func (c *call) parameters(value lua.LValue, parameter string) string {
	encoded, err := readParameters(c.in.settingValue(value, settingDepth))
	c.valid(parameter, err)
	return encoded
}

// urlBuild takes a table of parts, or a URL and parameters to add to it.
func urlBuild(c *call) int {
	text, isText := c.arg(1).(lua.LString)
	if !isText {
		text = lua.LString(c.joinParts(c.table(1, "parts")))
	}
	url, err := weburl.Parse(string(text))
	if err == nil && c.arg(2) != lua.LNil {
		url, err = url.WithParameters(c.parameters(c.arg(2), "params"))
	}
	if err != nil {
		c.fail("%v", err)
	}
	return c.give(lua.LString(url.String()))
}

func (c *call) joinParts(table *lua.LTable) string {
	var scheme, user, password, host, port, path, query, fragment string
	var params lua.LValue
	fields := option.Fields{"query": option.To(&query, readParameters)}
	for name, part := range map[string]*string{
		"scheme": &scheme, "user": &user, "password": &password, "host": &host, "port": &port, "path": &path, "fragment": &fragment,
	} {
		fields[name] = option.To(part, option.Scalar)
	}
	c.options(table, fields, map[string]*lua.LValue{"params": &params})
	var original parsedQuery
	if mark, isMarked := table.Metatable.(*lua.LUserData); isMarked {
		original, _ = mark.Value.(parsedQuery)
	}
	if params != lua.LNil && query == string(original) {
		if changed := c.parameters(params, "params"); changed != c.parameters(c.in.parameterTable(query), "query") {
			query = changed
		}
	}
	prefixed := func(prefix, part string) string {
		if part == "" {
			return ""
		}
		return prefix + part
	}
	if host == "" && (scheme == "" || strings.HasPrefix(scheme, "http")) {
		c.fail("the parts have no host")
	} else if host != "" {
		host += prefixed(":", port)
		if user != "" {
			host = weburl.Escape(user) + prefixed(":", weburl.Escape(password)) + "@" + host
		}
		host, path = "//"+host, "/"+strings.TrimPrefix(path, "/")
	}
	path = strings.NewReplacer("?", "%3F", "#", "%23").Replace(path)
	return cmp.Or(scheme, "https") + ":" + host + path + prefixed("?", strings.ReplaceAll(query, "#", "%23")) + prefixed("#", fragment)
}

// urlEncode escapes a string, or encodes a table as a query.
func urlEncode(c *call) int {
	if c.arg(1).Type() == lua.LTTable {
		return c.give(lua.LString(c.parameters(c.arg(1), "params")))
	}
	return c.give(lua.LString(weburl.Escape(c.text(1, "text"))))
}

func urlDecode(c *call) int { return c.give(lua.LString(weburl.UnescapeForm(c.text(1, "text")))) }
