package luabind

import (
	"net/http"

	lua "github.com/yuin/gopher-lua"

	"scrape/runtime/web/curl"
	"scrape/runtime/web/secret"
)

func curlParse(c *call) int {
	c.atMost(1)
	request, err := curl.Parse(c.text(1, "command"))
	if err != nil {
		c.mistake("%s: %v", c.name, err)
	} else if request.IsInsecure && !c.in.script.settings.SkipTLSVerify {
		c.mistake("%s: the option --insecure cannot be honoured for one request; leave it out, or write site { tls = { verify = false } }", c.name)
	}
	header, table := request.Merged(), c.L.CreateTable(0, len(request.Header))
	secret.AddHeader(header)
	for _, field := range request.Header {
		name := http.CanonicalHeaderKey(field.Name)
		if values := header[name]; len(values) == 1 {
			table.RawSetString(name, lua.LString(values[0]))
		} else {
			table.RawSetString(name, c.in.textList(values))
		}
	}
	opts := c.in.newRecord("method", lua.LString(request.Method), "headers", table)
	if request.Body != nil {
		opts.RawSetString("body", lua.LString(*request.Body))
	}
	if request.Timeout > 0 {
		opts.RawSetString("timeout", lua.LNumber(request.Timeout.Seconds()))
	}
	return c.give(lua.LString(request.URL), opts)
}
