// Package lua51 makes gopher-lua compute what Lua 5.1 computes, without a fork: it rewrites the syntax that the
// compiler gets wrong, runs protected calls where an error cannot harm the caller, and replaces the library
// functions that differ. Three departures are kept on purpose: pairs follows insertion order, whole numbers up to
// 2^53 print in full, and goto works.
package lua51

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"
	"github.com/yuin/gopher-lua/parse"
)

// Chunk is parsed source, which can be changed before it is compiled.
type Chunk struct {
	Name  string
	Stmts []ast.Stmt

	// Functions holds, once the chunk is compiled, the number that Number has given each function.
	Functions map[*lua.FunctionProto]int

	constants []lua.LValue
	sites     []site
	watched   map[ast.Expr]ast.Expr
}

// SyntaxError is source that does not parse or compile.
type SyntaxError struct {
	Position
	Message string
	// AtEnd says that the source ended too early.
	AtEnd bool
}

func (e *SyntaxError) Error() string { return e.Prefix() + e.Message }

// Parse reads source. A first line that begins with "#" is passed over.
func Parse(source, name string) (*Chunk, error) {
	if strings.HasPrefix(source, "#") {
		source = source[strings.IndexAny(source+"\n", "\r\n"):]
	}
	stmts, err := parse.Parse(strings.NewReader(source), name)
	if fault, ok := errors.AsType[*parse.Error](err); ok {
		if char := strayCharacter(source, fault.Pos); char != "" {
			return nil, &SyntaxError{Position: Position{name, fault.Pos.Line}, Message: char}
		}
		line, near := fault.Pos.Line, "'"+fault.Token+"'"
		if line == parse.EOF {
			line, near = strings.Count(strings.TrimRight(source, "\r\n"), "\n")+1, "the end of the file"
		}
		return nil, &SyntaxError{Position{name, line}, strings.ToLower(fault.Message[:1]) + fault.Message[1:] + " near " + near, fault.Pos.Line == parse.EOF}
	}
	return &Chunk{Name: name, Stmts: stmts, Functions: map[*lua.FunctionProto]int{}, watched: map[ast.Expr]ast.Expr{}}, err
}

// strayCharacter returns the message for one beyond ASCII at which parsing has failed, or "". The parser sees only its
// first byte, and a reader may see nothing at all.
func strayCharacter(source string, at ast.Position) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source), "\n")
	if at.Line < 1 || at.Line > len(lines) || at.Column < 1 || at.Column > len(lines[at.Line-1]) {
		return ""
	}
	char, _ := utf8.DecodeRuneInString(lines[at.Line-1][at.Column-1:])
	switch {
	case char < utf8.RuneSelf || char == utf8.RuneError:
		return ""
	case unicode.IsSpace(char) || !unicode.IsGraphic(char):
		name := cmp.Or(map[rune]string{0xA0: "no-break space", 0x202F: "narrow no-break space", 0x200B: "zero width space"}[char], "invisible")
		return fmt.Sprintf("the character %U (%s) cannot stand outside a string; type the line anew", char, name)
	}
	return fmt.Sprintf("the character %c (%U) cannot stand outside a string", char, char)
}

// Compile parses and compiles source.
func Compile(source, name string) (*lua.FunctionProto, error) {
	chunk, err := Parse(source, name)
	if err != nil {
		return nil, err
	}
	return chunk.Compile()
}

// Compile corrects the chunk and compiles it. The result can serve any number of VMs.
func (c *Chunk) Compile() (*lua.FunctionProto, error) {
	proto, err := lua.Compile(c.rewrite(), c.Name)
	if fault, ok := errors.AsType[*lua.CompileError](err); ok {
		return nil, &SyntaxError{Position{c.Name, c.realLine(fault.Line)}, fault.Message, false}
	} else if err != nil {
		return nil, err
	}
	c.patch(proto)
	return proto, nil
}

// constantMark begins the strings that stand for other values until the chunk is compiled.
const constantMark = "\x00\xffconstant "

// Constant returns an expression for a value that Lua cannot write, such as a Go function. Scripts can neither
// see nor shadow it, and all VMs share it.
func (c *Chunk) Constant(value lua.LValue, line int) ast.Expr {
	i := 0
	for i < len(c.constants) && c.constants[i] != value {
		i++
	}
	if i == len(c.constants) {
		c.constants = append(c.constants, value)
	}
	return at(line, &ast.StringExpr{Value: constantMark + strconv.Itoa(i)})
}

// Call returns a call of a Go function that yields one value, and takes one from each argument.
func (c *Chunk) Call(function *lua.LFunction, line int, args ...ast.Expr) *ast.FuncCallExpr {
	if len(args) > 0 {
		adjustToOne(args[len(args)-1], true)
	}
	return at(line, &ast.FuncCallExpr{Func: c.Constant(function, line), Args: args, AdjustRet: true})
}

// Watch passes an expression's value through a Go function, which gets it before the other arguments and must return
// it. Errors still name the expression.
func (c *Chunk) Watch(function *lua.LFunction, expr ast.Expr, others ...ast.Expr) ast.Expr {
	adjustToOne(expr, true)
	call := c.Call(function, expr.Line(), append([]ast.Expr{expr}, others...)...)
	c.watched[call] = expr
	return call
}

// WatchAll is Watch for all the results of a call.
func (c *Chunk) WatchAll(function *lua.LFunction, expr ast.Expr) ast.Expr {
	call := at(expr.Line(), &ast.FuncCallExpr{Func: c.Constant(function, expr.Line()), Args: []ast.Expr{expr}})
	c.watched[call] = expr
	return call
}

// Unwatched returns the expression that Watch was given, and any other as it is.
func (c *Chunk) Unwatched(expr ast.Expr) ast.Expr {
	for c.watched[expr] != nil {
		expr = c.watched[expr]
	}
	return expr
}

// Number has a function's compiled form listed in Functions, under a positive number.
func (c *Chunk) Number(function *ast.FunctionExpr, number int) {
	c.sites = append(c.sites, site{line: function.LastLine(), function: number})
	function.SetLastLine(firstSiteLine + len(c.sites) - 1)
}

// Function makes a Go function that belongs to no VM.
func Function(body lua.LGFunction) *lua.LFunction { return &lua.LFunction{IsG: true, GFunction: body} }

func at[T ast.PositionHolder](line int, node T) T {
	node.SetLine(line)
	node.SetLastLine(line)
	return node
}

// A site is an operation that can fail, with the names of its operands. The compiler carries nothing but a line
// from the tree to each instruction, so a site's number travels as a line beyond any real one.
type site struct {
	line  int
	names []string
	// function is set for the end of a function that has a Number.
	function int
}

const firstSiteLine = 1 << 28

func (c *Chunk) markSite(node ast.PositionHolder, names ...string) {
	c.sites = append(c.sites, site{line: c.realLine(node.Line()), names: names})
	node.SetLine(firstSiteLine + len(c.sites) - 1)
}

func (c *Chunk) realLine(line int) int {
	if line >= firstSiteLine {
		return c.sites[line-firstSiteLine].line
	}
	return line
}

// patch puts the real constants and lines in place. Operand names join the function's list of calls, under
// negative program counters, which gopher-lua never looks up.
func (c *Chunk) patch(proto *lua.FunctionProto) {
	for i, constant := range proto.Constants {
		if text, isString := constant.(lua.LString); isString && strings.HasPrefix(string(text), constantMark) {
			if n, err := strconv.Atoi(string(text[len(constantMark):])); err == nil && n < len(c.constants) {
				proto.Constants[i] = c.constants[n]
			}
		}
	}
	for pc, line := range proto.DbgSourcePositions {
		if line >= firstSiteLine {
			s := c.sites[line-firstSiteLine]
			proto.DbgSourcePositions[pc] = s.line
			proto.DbgCalls = append(proto.DbgCalls, lua.DbgCall{Pc: -1 - pc, Name: strings.Join(s.names, "\x00")})
		}
	}
	if proto.LastLineDefined >= firstSiteLine {
		end := c.sites[proto.LastLineDefined-firstSiteLine]
		proto.LastLineDefined, c.Functions[proto] = end.line, end.function
	}
	for _, inner := range proto.FunctionPrototypes {
		c.patch(inner)
	}
}

// operandName returns how the nth operand of an instruction is written, such as "field 'price'", or "".
func operandName(proto *lua.FunctionProto, pc, n int) string {
	for _, call := range proto.DbgCalls {
		if names := strings.Split(call.Name, "\x00"); call.Pc == -1-pc && n < len(names) {
			return names[n]
		}
	}
	return ""
}

// Position is a place in a script.
type Position struct {
	Source string
	Line   int
}

// Prefix returns "source:line: ", or "" for no place.
func (p Position) Prefix() string {
	if p.Source == "" {
		return ""
	}
	return fmt.Sprintf("%s:%d: ", p.Source, p.Line)
}
