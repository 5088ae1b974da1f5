package curl

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

func shown(command string) string {
	r, err := Parse(command)
	if err != nil {
		return "!" + err.Error()
	}
	text := r.Method + " " + r.URL
	for _, field := range r.Header {
		text += fmt.Sprintf(" | %s: %s", field.Name, field.Value)
	}
	if r.Body != nil {
		text += " | " + *r.Body
	}
	return text
}

const copied = `POST https://a.test/q?x[]=1&y=50%25 | content-type: application/json | Cookie: a=b; c=d | {"q":"it's 100% & more!",` + "\n" + `"n":1}`

var copies = map[string]string{
	"Chrome, bash": `curl 'https://a.test/q?x\[\]=1&y=50%25' \
  -H 'content-type: application/json' \
  -b 'a=b; c=d' \
  --data-raw $'{"q":"it\'s 100% & more\u0021",\n"n":1}'`,
	"Chrome, cmd": `curl ^"https://a.test/q?x^\^[^\^]=1^&y=50^%^25^" ^
  -H ^"content-type: application/json^" ^
  -b ^"a=b; c=d^" ^
  --data-raw ^"^{^\^"q^\^":^\^"it's 100^% ^& more^!^\^",^

^\^"n^\^":1^}^"`,
	"Firefox, bash": `curl 'https://a.test/q?x[]=1&y=50%25' --globoff --compressed -X POST -H 'content-type: application/json' -H 'Cookie: a=b; c=d' ` +
		`--data-raw $'{"q":"it\'s 100% & more\041",\n"n":1}'`,
	"Firefox, cmd": `curl.exe "https://a.test/q?x[]=1&y=50"%"25" --globoff -X POST -H "content-type: application/json" -H "Cookie: a=b; c=d" ` +
		`--data-raw "{""q"":""it's 100"%" & more!"","^` + "\n\n" + `"""n"":1}"`,
}

func TestWhatBrowsersCopy(t *testing.T) {
	for name, command := range copies {
		Equal(t, name, shown(command), copied)
		Equal(t, name+", saved on Windows", shown("\ufeff"+strings.ReplaceAll(command, "\n", "\r\n")+"\r\n"), copied)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for command, want := range map[string]string{
		"curl a.test --digest":              "the option --digest cannot be honoured",
		"curl -sT file a.test":              "the option -T cannot be honoured",
		"curl -x b.test a.test":             "use the setting proxies",
		"curl a.test -d @body.json":         "the option -d cannot be honoured: it reads a file",
		"curl a.test -F f=@a.png":           "it reads a file",
		"curl a.test -b cookies.txt":        "the setting cookies",
		"curl a.test -u ann":                "write user:password",
		"curl a.test -H":                    "-H lacks its value",
		`curl a.test -H "A: $TOKEN"`:        "the variable $TOKEN",
		`curl a.test -d "$(touch x)"`:       "nothing is executed",
		"curl a.test -d `touch x`":          "nothing is executed",
		"curl a.test/{1..999999999}":        "would expand the { }",
		"curl 'a.test/[1-5]'":               "several requests",
		"curl a.test?a=1&b=2":               "an & ends the command",
		"curl a.test | jq":                  "a pipe",
		"curl a.test\n-H 'A: b'":            "another command begins in line 2",
		`curl ^"a.test^" & curl ^"b.test^"`: "ends the command early",
		"curl a.test b.test":                "has 2 URLs",
		"curl 'a.test":                      "cannot be read",
		"wget a.test":                       "must begin with curl",
		`fetch("a.test")`:                   "Copy as cURL",
		"":                                  "is empty",
	} {
		Holds(t, shown(command), "!", want)
	}
}

func FuzzParse(f *testing.F) {
	for _, command := range copies {
		f.Add(command)
	}
	f.Fuzz(func(t *testing.T, command string) {
		if r, err := Parse(command); err == nil {
			Equal(t, "a method and a URL", r.Method != "" && r.URL != "", true)
		}
	})
}

func TestACommandParsesBackToItsRequest(t *testing.T) {
	header := http.Header{"Accept": {"a/b"}, "X-Empty": {""}, "Content-Type": {"text/plain"}}
	for _, body := range []string{"it's $(plain)!", "a\r\n\x1b\xff", "@file"} {
		Equal(t, body, shown(Command("PUT", "http://a.test/?x[1-2]={a,b}", header, []byte(body))),
			"PUT http://a.test/?x[1-2]={a,b} | Accept: a/b | Content-Type: text/plain | X-Empty:  | "+body)
	}
}

func TestACommandHoldsNoSecret(t *testing.T) {
	header := http.Header{"Cookie": {"a=one; b=two"}, "Authorization": {"Bearer three"}, "Referer": {"http://a.test/?token=four"}}
	Equal(t, "the command", Command("POST", "http://ann:five@a.test/", header, []byte(`{"user":"ann","password":"six"}`)),
		`curl 'http://***@a.test/' -X POST -H 'Authorization: ***' -H 'Cookie: a=***; b=***' -H 'Referer: http://a.test/?token=***' `+
			`-H Content-Type: --data-raw '{"user":"ann","password":"***"}'`)
	Holds(t, Command("POST", "http://a.test/", nil, []byte("a\x00b")), " # and a body of 3 bytes")
}
