package luabind

import (
	"strings"
	"testing"

	. "scrape/runtime/testenv"
)

const loginScript = `local config = { user = "ann", title = "h1" }
local function send(form) form:submit { user = config.user, team = args.team, password = os.getenv("PASSWORD") } end
site { start = "http://a.test/", login = function() send(fetch("http://a.test/login"):form()) end } function on.start(page) emit { page:text("b") } end
function on.other(page) emit { page:text(config.title), args.page } end`

func loginOf(t *testing.T, source string, args map[string]string) string {
	script, err := Compile("site.lua", []byte(source))
	Must(t, err)
	Must(t, script.Load(t.Context(), Environment{Args: args}))
	return script.Settings().Login
}

func TestLoginIsKnownByItsCodeAndWhatItUses(t *testing.T) {
	t.Setenv("PASSWORD", "one")
	first := loginOf(t, loginScript, nil)
	for edit, isOther := range map[[2]string]bool{
		{`"h1"`, `"h2"`}: false, {`"b"`, `"i"`}: false, {"local config", "-- Note.\n\nlocal function more() end local config"}: false,
		{"function() send", "function()\n  -- Log in.\n  send"}: false, {`"ann"`, `'ann'`}: false,
		{`"ann"`, `"bob"`}: true, {"/login", "/admin"}: true, {"team =", "club ="}: true,
	} {
		Equal(t, edit[1], loginOf(t, strings.Replace(loginScript, edit[0], edit[1], 1), nil) != first, isOther)
	}
	Equal(t, "an argument that it does not read", loginOf(t, loginScript, map[string]string{"page": "2"}), first)
	Equal(t, "an argument that it reads changes it", loginOf(t, loginScript, map[string]string{"team": "red"}) != first, true)
	t.Setenv("PASSWORD", "two")
	Equal(t, "a variable changes it", loginOf(t, loginScript, nil) != first, true)
}

// Cache keys of format 2 depend on this value, so a change to it would lose users their pages.
func TestLoginKeepsItsHashAcrossVersions(t *testing.T) {
	t.Setenv("PASSWORD", "one")
	Equal(t, "the hash", loginOf(t, loginScript, nil), "e6ac1ef6d919b11af7ae1cdc3c9df32a")
}
