package lua51

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "scrape/runtime/testenv"
)

// reference returns what PUC-Rio's Lua 5.1 prints for a program.
func reference(t *testing.T, source string) string {
	command := exec.CommandContext(t.Context(), Tool(t, "lua5.1"), "-")
	command.Stdin = strings.NewReader(source)
	out, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("lua5.1: %v\n%.2000s", err, out[max(0, len(out)-1000):])
	}
	return string(out)
}

// show prints one line for each case. An error is shown without its text, which the fixed programs check.
const show = `local function show(ok, ...)
  local parts = { tostring(ok) }
  for i = 1, ok and select("#", ...) or 0 do
    local v = select(i, ...)
    parts[#parts + 1] = type(v) == "string" and v:gsub("%c", function(c) return "\\" .. c:byte() end)
      or (type(v) == "table" or type(v) == "function") and type(v) or v ~= v and "nan" or v == 0 and "0" or tostring(v)
  end
  print(table.concat(parts, " "))
end
`

// compare runs seeded cases, each the body of a function, here and in the reference.
func compare(t *testing.T, count int, generate func(g generator) string) {
	const perProgram = 500
	g := generator{rand.New(rand.NewPCG(51, 51))}
	for range count / perProgram {
		cases, program := make([]string, perProgram), show
		for i := range cases {
			cases[i] = generate(g)
			program += "show(pcall(function(...) " + cases[i] + " end, 1, 2))\n"
		}
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
		defer cancel()
		got, want := strings.Split(run(ctx, program), "\n"), strings.Split(reference(t, program), "\n")
		if len(got) != len(want) {
			t.Fatalf("%d lines, want %d; %q at: %s", len(got), len(want), got[len(got)-1], cases[min(len(got), perProgram)-1])
		}
		for i, source := range cases {
			Equal(t, source, got[i], want[i])
		}
		if t.Failed() {
			return
		}
	}
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g generator) some(most int, choices ...string) (text string) {
	for range g.IntN(most + 1) {
		text += g.pick(choices...)
	}
	return text
}

func TestPatternsAgainstTheReference(t *testing.T) {
	compare(t, Sizes(1000, 5000, 50_000), func(g generator) string {
		text := g.some(12, "a", "a", "b", "B", "1", " ", "-", "(", ")", "]", ".", "%", "_", `\n`, `\200`, `\0`)
		pattern := g.some(6, "a", "b", ".", "%a", "%d", "%s", "%W", "%p", "%u", "%x", "%z", "%c", "%.", "%%", "*", "*", "+", "-", "?",
			"(", ")", "()", "(.)", "(%w+)", "(.-)", "^", "$", "[ab]", "[^a]", "[%w-_]", "[a-]", "[]]", "[^]]", "[a-b-.]", "[%a-z]",
			"[", "]", "%", "%1", "%2", "%b()", "%baa", "%f[%w]", "%f[^a]")
		arguments := fmt.Sprintf(`"%s", "%s"`, text, pattern)
		return "return " + g.pick(
			fmt.Sprintf("string.find(%s, %d)", arguments, g.IntN(9)-3),
			fmt.Sprintf("string.match(%s)", arguments),
			fmt.Sprintf("string.gsub(%s, %s%s)", arguments, g.pick(`"<%0>"`, `"%1%%"`, `"%2"`, `7`, `{ a = "x", b = false }`, `function(...) return select("#", ...) end`), g.pick("", "", ", 2")),
			fmt.Sprintf(`(function() local s = "" for a, b in string.gmatch(%s) do s = s .. a .. "," .. (b or "") .. ";" end return s end)()`, arguments),
		)
	})
}

func TestFormatsAgainstTheReference(t *testing.T) {
	compare(t, Sizes(1000, 5000, 50_000), func(g generator) string {
		number := g.pick("0", "1", "-1", "255", "3.7", "-0.5", "2.5", "1e-5", "99999.95", "1234567.891", "1/3", "1e13", `"12"`, `" 0x1f "`,
			fmt.Sprint(g.NormFloat64()*1000), fmt.Sprintf("%.3fe%d", g.Float64(), g.IntN(24)-12))
		directive := "%" + g.some(2, "-", "+", " ", "#", "0") + g.pick("", "", "1", "8", "20") + g.pick("", "", ".", ".0", ".2", ".10")
		return "return " + g.pick(
			fmt.Sprintf(`string.format("<%s%s>", %s)`, directive, g.pick("d", "i", "u", "o", "x", "X", "e", "E", "f", "g", "G", "s", "y"), number),
			fmt.Sprintf(`string.format("%s%s", %s)`, directive, g.pick("e", "f", "G"), g.pick("1e300", "1/0", "-1/0", "5e-324", "nil")),
			fmt.Sprintf(`string.format("%%q %ss", "a\"\\\n\r\0\200", "text")`, directive),
			fmt.Sprintf(`%s .. "", tonumber("%s")`, "("+number+")", g.some(4, "1", "0", "7", ".", "e", "-", "+", " ", "x", "f")),
		)
	})
}

func (g generator) variable() string { return g.pick("a", "b", "c", "p", "up", "G", "t.x", "t[1]") }

func (g generator) expression(depth int) string {
	if depth == 0 {
		return g.pick(g.variable(), g.variable(), g.variable(), "nil", "false", "true", "1", "2", `"s"`, "none()", "two()", "(two())")
	}
	x, y := g.expression(g.IntN(depth)), g.expression(g.IntN(depth))
	return g.pick(
		x+" and "+y, x+" or "+y, "("+x+" and "+y+")", "("+x+" or "+y+")", "not "+x, "not ("+x+")", "("+x+") == ("+y+")", "("+x+") ~= "+y,
		"id("+x+", "+y+")", "(id("+x+"))", "({ "+x+", k = "+y+" }).k", "num("+x+") + num("+y+")", "num("+x+") < 2", "num("+x+") .. 'z'",
		"(function() return "+x+" end)()", "select('#', "+x+", "+y+")", "t:m("+x+")",
	)
}

func (g generator) block(depth int) (text string) {
	for range 1 + g.IntN(3) {
		x, y, v, w := g.expression(3), g.expression(2), g.variable(), g.variable()
		simple := []string{v + " = " + x, v + " = " + y, v + ", " + w + " = " + x + ", " + y, v + ", " + w + " = " + y, v + " = " + x + ", " + y,
			"local a = " + x, "local b, c = " + y, "kept[#kept + 1] = function() return a, b end", "pcall(error)"}
		if depth == 0 || g.IntN(3) > 0 {
			text += g.pick(simple...) + "; "
			continue
		}
		inner := g.block(depth - 1)
		text += g.pick(
			"if "+x+" then "+inner+" else "+g.block(0)+" end",
			"for c = 1, 2 do local c = c; "+inner+" if "+y+" then "+g.block(0)+" break end end",
			"for _, a in next, { 4, 5 } do "+inner+" end",
			"do local n = 0; while n < 2 and ("+y+") do n = n + 1; "+inner+" end end",
			"do local n = 0; repeat n = n + 1; "+inner+" until "+y+" or n > 1 end",
			"pcall(function() "+inner+" error() end)",
		) + "; "
	}
	return text
}

func TestProgramsAgainstTheReference(t *testing.T) {
	compare(t, Size(2000, 20_000), func(g generator) string {
		return `G = 6; local up, kept = 5, {}
			local function none() end; local function two() return 7, 8 end; local function id(...) return ... end
			local function num(v) return type(v) == "number" and v or 3 end
			return (function(p) local a, b, c, t = 1, false, nil, { 9, m = function(_, v) return v end }; ` + g.block(2) + `
			local seen = ""; for _, f in ipairs(kept) do local x, y = f(); seen = seen .. tostring(x) .. tostring(y) end
			return a, b, c, p, up, G, t.x, t[1], seen end)(4)`
	})
}
