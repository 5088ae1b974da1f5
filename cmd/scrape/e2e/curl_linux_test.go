package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

// asSent shows a request without what is the client's own: its name, its codings, and its multipart boundary.
func asSent(hit Hit, command string) string {
	header := hit.Header.Clone()
	if agent := header.Get("User-Agent"); strings.HasPrefix(agent, "curl/") || strings.HasPrefix(agent, "scrape/") {
		header.Del("User-Agent")
	}
	if !strings.Contains(strings.ToLower(command), "accept-encoding") {
		header.Del("Accept-Encoding")
	}
	if header.Get("Content-Length") == "0" {
		header.Del("Content-Length")
	}
	return regexp.MustCompile(`-{24}[0-9a-f]{16}`).ReplaceAllString(fmt.Sprint(hit.Method, " ", hit.Target, " ", header, " ", hit.Body), "BOUNDARY")
}

// againstCurl has curl.parse send a command to localhost:28139, and then curl, both to a server of the test's. It returns
// curl.parse's refusal, or "".
func againstCurl(t *testing.T, command string) (refusal string) {
	server := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return "" })
	command = strings.ReplaceAll(command, "localhost:28139", strings.TrimPrefix(server.URL, "http://"))
	p := newProject(t, `site { robots = false } fetch(curl.parse(io.open("command"):read("*a")))`)
	p.write("command", command)
	if run := p.start(); run.Wait() != nil {
		Holds(t, run.stderr.String(), "curl.parse: ")
		Equal(t, "requests", server.Total(), 0)
		return run.stderr.String()
	}
	own := exec.CommandContext(t.Context(), Tool(t, "bash"), "-c", command)
	own.Dir, own.Env = p.dir, []string{"PATH=" + strings.TrimSuffix(Tool(t, "curl"), "/curl")}
	Must(t, own.Run())
	hits := server.Hits()
	Equal(t, "requests", len(hits), 2)
	Equal(t, command, asSent(hits[0], command), asSent(hits[1], command))
	return ""
}

func TestCurlCorpusIsSentAsByCurl(t *testing.T) {
	t.Parallel()
	cases, sent := Cases[struct{ ID, Command string }](t, "curl"), 0
	for _, c := range cases {
		if refusal := againstCurl(t, c.Command); refusal == "" {
			sent++
		} else if !strings.Contains(refusal, "URLs, and one request is made") && !strings.Contains(refusal, "it reads a file") {
			t.Error(c.ID, refusal)
		}
	}
	t.Log(sent, "of", len(cases), "are sent as by curl, and the rest refused")
}

func TestCurlOptionsAreSentAsByCurl(t *testing.T) {
	t.Parallel()
	for _, arguments := range []string{
		`-sSLXPUT -d a=1 --data-urlencode 'b=x y&é~*' --data-urlencode =c@d --data-raw @e`, `-d ''`, `-X DELETE`, `-IG -d a=1`,
		`--url-query 'a=b c' --url-query +d=%20`, `-F a=1 -F 'b="x;\"y";type=text/html' --form-string 'c=@d;e'`,
		`-H 'Accept:' -H 'User-Agent:' -H 'A: 1' -H 'a: 2' -H 'B;'`, `-b a=1 -b c=2 -e 'http://a.test/;auto' -r 5-9`, `--oauth2-bearer t0ken -m 5 -k`,
		`-u a:b -H 'Authorization: own' --json {} -H 'Accept: x/y'`, `--data-binary $'a\r\n\xff' -H 'Content-Type:'`, `-d a\ b\&c"\$d\e"`,
	} {
		Equal(t, arguments, againstCurl(t, `curl 'localhost:28139/p\[1\]?q=1#part' `+arguments), "")
	}
}

func TestNewFromCurlKeepsSecretsOutOfTheScript(t *testing.T) {
	t.Parallel()
	server := Serve(t, func(http.ResponseWriter, *http.Request, Hit) string { return "{}" })
	p := newProject(t, "")
	writing := p.tool("new", "my-shop", "--curl", "-")
	writing.Stdin = strings.NewReader(`curl '` + server.URL + `/q?page=2&api_key=hidden1' -u ann:hidden2 -b 'sid=hidden3' -H 'If-None-Match: "7"' \
  -H 'Referer: http://a.test/?token=hidden4' --json $'{"q":"it\'s ]] \\" é\xff","password":"hidden5"}'`)
	said := writing.started().exits(0).stdout.String() + writing.stderr.String()
	Holds(t, said, "MY_SHOP_API_KEY  api_key, as it is written in the URL", "MY_SHOP_COOKIE  the value of the header Cookie")
	Equal(t, "a secret is shown", strings.Contains(said+p.read("my-shop.lua"), "hidden"), false)
	p.do(0, "check", "my-shop.lua")
	p.do(1, "run", "my-shop.lua").says("set MY_SHOP_API_KEY in the environment")
	p.env = strings.Fields("MY_SHOP_API_KEY=hidden1 MY_SHOP_LOGIN=ann:hidden2 MY_SHOP_COOKIE=sid=hidden3 MY_SHOP_TOKEN=hidden4 MY_SHOP_PASSWORD=hidden5")
	p.do(0, "run", "my-shop.lua", "--set", "robots=false").prints(`{"status":200,"start":"{}"}`)
	Equal(t, "the request", asSent(server.Hits()[0], ""), "POST /q?page=2&api_key=hidden1 map[Accept:[application/json] Authorization:[Basic YW5uOmhpZGRlbjI=] Content-Length:[43] "+
		"Content-Type:[application/json] Cookie:[sid=hidden3] Referer:[http://a.test/?token=hidden4]] {\"q\":\"it's ]] \\\" é\xff\",\"password\":\"hidden5\"}")
	p.do(2, "new", "other", "--curl", "curl a.test --ntlm").says("--ntlm cannot be honoured")
}
