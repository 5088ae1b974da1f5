package lua51

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	lua "github.com/yuin/gopher-lua"
	"go.uber.org/goleak"

	. "scrape/runtime/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// run returns what a program prints, and then any error that it raises.
func run(ctx context.Context, source string) string {
	proto, err := Compile(source, "stdin")
	if err != nil {
		return "syntax: " + err.Error()
	}
	var out strings.Builder
	vm := New(&out)
	defer vm.Reset()
	vm.SetContext(ctx)
	if _, raised := vm.Call(vm.L.NewFunctionFromProto(proto)); raised != nil {
		out.WriteString("raised: " + raised.Value.String())
	}
	return out.String()
}

func TestCorpus(t *testing.T) {
	type luaCase struct {
		ID               int
		Source, Expected string
	}
	for _, c := range Cases[luaCase](t, "lua") {
		Equal(t, fmt.Sprint(c.ID, ": ", c.Source), run(t.Context(), c.Source), c.Expected)
	}
}

// programs returns the lines of testdata/programs.txt, each a program and what Lua 5.1 prints for it.
func programs(t *testing.T) (pairs [][2]string) {
	text, err := os.ReadFile("testdata/programs.txt")
	Must(t, err)
	for line := range strings.Lines(string(text)) {
		if source, want, found := strings.Cut(strings.TrimSuffix(line, "\n"), " --> "); found {
			pairs = append(pairs, [2]string{source, strings.ReplaceAll(want, " | ", "\t") + "\n"})
		}
	}
	return pairs
}

func TestPrograms(t *testing.T) {
	for _, pair := range programs(t) {
		Equal(t, pair[0], run(t.Context(), pair[0]), pair[1])
	}
}

func TestProgramsExpectWhatTheReferencePrints(t *testing.T) {
	for _, pair := range programs(t) {
		Equal(t, pair[0], reference(t, pair[0]), pair[1])
	}
}

func TestDeparturesAndLimits(t *testing.T) {
	for source, want := range map[string]string{
		`for k in pairs { z = 1, a = 2, m = 3 } do print(k) end`:             "z\na\nm\n",
		`print(2^53, 1e15, -2^53, 2^54)`:                                     "9007199254740992\t1000000000000000\t-9007199254740992\t1.8014398509482e+16\n",
		`for i = 1, 3 do if i == 2 then goto skip end print(i) ::skip:: end`: "1\n3\n",
		`local p = os.tmpname() io.open(p, "w"):write("\239\187\191a\r\nb") print(io.lines(p)(), #io.open(p, "rb"):read()) os.remove(p)`: "a\t5\n",
		`print(io.popen("exit 3"):close(), os.execute("exit 4"))`:                                                                        "3\t4\n",
		"local a\u00a0= 1":                                                             "syntax: stdin:1: the character U+00A0 (no-break space) cannot stand outside a string; type the line anew",
		"x = 'é'\n\ty\u200b = 1":                                                       "syntax: stdin:2: the character U+200B (zero width space) cannot stand outside a string; type the line anew",
		`("x"):rep(2^40)`:                                                              "raised: stdin:1: string too large: the limit is 128 MB",
		`local s = "x" while true do s = s .. s end`:                                   "raised: stdin:1: string too large: the limit is 128 MB",
		`local function f() return 1 + f() end print(pcall(f))`:                        "false\tstdin:1: stack overflow\n",
		`print((("a"):rep(200)):match(("a*"):rep(30) .. "b"))`:                         "nil\n",
		`local t = {} t[60000000] = 1 print(#t, collectgarbage("count") < 600 * 1024)`: "0\ttrue\n",
		`coroutine.wrap(function() coroutine.yield() end)() print("left suspended")`:   "left suspended\n",
	} {
		Equal(t, source, run(t.Context(), source), want)
	}
}

func TestNothingOutlastsTheContext(t *testing.T) {
	for _, source := range []string{
		`while true do pcall(function() while true do end end) end`,
		`while true do xpcall(function() while true do end end, function() while true do end end) end`,
		`while true do coroutine.resume(coroutine.create(function() while true do end end)) end`,
		`(("a"):rep(200)):match("(a*)" .. ("a*"):rep(30) .. "%1b")`,
	} {
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		Equal(t, source, strings.HasSuffix(run(ctx, source), "interrupted"), true)
		cancel()
	}
}

func FuzzPatternsAndFormats(f *testing.F) {
	f.Add("THE (quick) fox", "%f[%a](%a+)%b()", "%1 %5.2s %d")
	f.Add("a-b", "[%w-_]*()", "%-+#08.3g%q")
	proto, err := Compile(`local s, p, r = ...
		return select(2, pcall(string.find, s, p)), select(2, pcall(string.gsub, s, p, r)),
			select(2, pcall(string.format, r, s, p, #s, -0.5)), select(2, pcall(function() for _ in s:gmatch(p) do end end)),
			tonumber(s), select(2, pcall(os.date, r, #s))`, "fuzz")
	Must(f, err)
	vm := New(nil)
	f.Fuzz(func(t *testing.T, text, pattern, template string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		vm.SetContext(ctx)
		results, _ := vm.Call(vm.L.NewFunctionFromProto(proto), lua.LString(text), lua.LString(pattern), lua.LString(template))
		for _, result := range results {
			if strings.Contains(result.String(), "internal error: runtime error") {
				t.Fatal(result)
			}
		}
	})
}
