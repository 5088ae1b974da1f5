package app

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"scrape/runtime/web/curl"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// Variable is one of the environment that a new script reads in place of a secret. Holds says which.
type Variable struct{ Name, Holds string }

// curlScript is a script that is being written.
type curlScript struct {
	site      string
	variables []Variable
}

const secretFunction = `local function secret(name)
  return os.getenv(name) or error("set " .. name .. " in the environment", 2)
end

`

const afterRequest = `})

emit { status = page.status, start = page.body:sub(1, 200) }
-- Then take the items from it, as in:
-- for _, product in ipairs(page:json().products) do emit(product) end
-- for _, row in ipairs(page:all(".row")) do emit { name = row:text("h2") } end
`

// FromCurl returns a script for a site that makes a curl command's request, and holds none of its secrets.
func FromCurl(site, command string) (source []byte, variables []Variable, err error) {
	request, err := curl.Parse(command)
	if err != nil {
		return nil, nil, err
	} else if _, err := weburl.ParseHTTP(nil, request.URL); err != nil {
		return nil, nil, err
	}
	s := &curlScript{site: site}
	call := "local page = fetch(" + s.withoutSecrets(request.URL, "the URL") + ", {\n  method = " + luaString(request.Method) + ",\n" + s.headers(request)
	if request.Body != nil {
		call += "  body = " + s.withoutSecrets(*request.Body, "the body") + ",\n"
	}
	if request.Timeout > 0 {
		call += fmt.Sprintf("  timeout = %g,\n", request.Timeout.Seconds())
	}
	if len(s.variables) > 0 {
		call = secretFunction + call
	}
	if request.IsInsecure {
		call = "site { tls = { verify = false } }\n\n" + call
	}
	return []byte(call + afterRequest), s.variables, nil
}

// headers leaves out those with which the browser asked whether its own copy was still good, since the answer has no body.
func (s *curlScript) headers(request *curl.Request) string {
	var lines strings.Builder
	header := request.Merged()
	for _, field := range request.Header {
		name := http.CanonicalHeaderKey(field.Name)
		values, isLeft := header[name]
		delete(header, name)
		if !isLeft || name == "If-None-Match" || name == "If-Modified-Since" {
			continue
		}
		var written []string
		for _, value := range values {
			switch {
			case name == "Authorization" && request.HasLogin:
				written = append(written, `"Basic " .. base64.encode(`+s.variable("login", "user:password, as given to -u")+")")
			case weburl.IsSecretName(name) && value != "":
				written = append(written, s.variable(name, "the value of the header "+name))
			default:
				written = append(written, s.withoutSecrets(value, "the header "+name))
			}
		}
		value := strings.Join(written, ", ")
		if len(written) != 1 {
			value = "{" + value + "}"
		}
		lines.WriteString("    [" + luaString(name) + "] = " + value + ",\n")
	}
	if lines.Len() == 0 {
		return ""
	}
	return "  headers = {\n" + lines.String() + "  },\n"
}

// variable returns the expression that reads a new one.
func (s *curlScript) variable(label, holds string) string {
	base := strings.Trim(regexp.MustCompile(`[^A-Z0-9]+`).ReplaceAllString(strings.ToUpper(s.site+"_"+label), "_"), "_")
	if base == "" || base[0] <= '9' {
		base = "SITE_" + base
	}
	name := base
	for n := 2; slices.ContainsFunc(s.variables, func(v Variable) bool { return v.Name == name }); n++ {
		name = fmt.Sprint(base, "_", n)
	}
	s.variables = append(s.variables, Variable{name, holds})
	return `secret("` + name + `")`
}

// withoutSecrets returns an expression for a text, in which each value under a secret's name comes from a variable.
func (s *curlScript) withoutSecrets(text, where string) string {
	var pieces []string
	done := 0
	for field := range secret.Fields(text) {
		holds := cmp.Or(field.Name, "user:password") + ", as it is written in " + where
		pieces, done = append(pieces, luaString(text[done:field.Start]), s.variable(cmp.Or(field.Name, "login"), holds)), field.End
	}
	if done < len(text) || done == 0 {
		pieces = append(pieces, luaString(text[done:]))
	}
	return strings.Join(pieces, " .. ")
}

// luaString returns a literal with any bytes, in the quotes that need fewer escapes.
func luaString(text string) string {
	quote := '"'
	if strings.Count(text, `"`) > strings.Count(text, "'") {
		quote = '\''
	}
	literal := []byte{byte(quote)}
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == quote || r == '\\':
			literal = append(literal, '\\', byte(r))
		case r == '\n':
			literal = append(literal, `\n`...)
		case r == '\r':
			literal = append(literal, `\r`...)
		case r == utf8.RuneError || !unicode.IsPrint(r):
			for _, b := range []byte(text[:size]) {
				literal = fmt.Appendf(literal, `\%03d`, b)
			}
		default:
			literal = append(literal, text[:size]...)
		}
		text = text[size:]
	}
	return string(append(literal, byte(quote)))
}
