package luabind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"scrape/luabind/lua51"
	"scrape/luabind/source"
	"scrape/runtime/engine/deliver/output"
	"scrape/runtime/engine/script"
	"scrape/runtime/engine/task"
)

// Shell evaluates Lua a statement at a time, on one VM. It uses the engine only during a statement that needs it,
// so that the site is free meanwhile.
type Shell struct {
	in  *instance
	out io.Writer
	// run has the engine run a plain script.
	run func(context.Context, script.Script) error
	// lines counts those that have been evaluated.
	lines int
	// mentions are the texts that name its own hosts: the script's, and all that has been typed.
	mentions      []string
	hasReadPublic bool
}

// ErrIncomplete says that a statement needs more lines.
var ErrIncomplete = errors.New("the statement is incomplete")

const shellSource = "stdin"

// NewShell returns a shell that fetches as a loaded script does, though without its hooks. Values, and print, go to
// env.Stderr.
func NewShell(of *Script, env Environment, run func(context.Context, script.Script) error) *Shell {
	script, _ := Compile(shellSource, nil) // nothing cannot fail to compile
	own := *of.settings
	own.Start, own.ReadOnlyCache = nil, of.hooks.Login != nil
	own.ForgetItems()
	script.Environment, script.settings, script.files.Folder = env, &own, own.Folder
	s := &Shell{in: script.newInstance(), out: env.Stderr, run: run}
	s.in.shell = s
	_, s.mentions = of.inputs.TakeNews()
	for _, url := range of.settings.Start {
		s.mentions = append(s.mentions, url.String())
	}
	s.in.L.SetGlobal("emit", s.in.bind("emit", 0, func(c *call) int {
		s.println(string(output.ObjectOf(output.Datasets{}.InStream(output.InDataset(c.item(), c.dataset(2))))))
		return 0
	}))
	return s
}

func (s *Shell) println(text string) { _, _ = fmt.Fprintln(s.out, text) } // there is nobody to tell

// Open fetches a URL into the variable page, and returns it.
func (s *Shell) Open(ctx context.Context, url string) (*task.Page, error) {
	s.mentions = append(s.mentions, url)
	results, err := s.call(ctx, s.in.L.GetGlobal("fetch"), lua.LString(url))
	if err != nil {
		return nil, err
	}
	s.in.L.SetGlobal("page", results[0])
	s.in.page = results[0].(*lua.LUserData).Value.(*page).Page
	return s.in.page, nil
}

// Eval runs a statement, or prints an expression's values. A leading "local" is dropped, so that the variable lasts.
// Unless this is the last of the input, a statement that ends too early is ErrIncomplete.
func (s *Shell) Eval(ctx context.Context, statement string, last bool) error {
	padding := strings.Repeat("\n", s.lines)
	shown := padding + statement
	statement = source.Pattern(`^(\s*)local\s+(function\b|[\w\s,]+=)`).ReplaceAllString(statement, "$1$2")
	proto, err := lua51.Compile(padding+"return "+statement, shellSource)
	var asExpression, asStatement *lua51.SyntaxError
	if errors.As(err, &asExpression) {
		proto, err = lua51.Compile(padding+statement, shellSource)
	}
	if errors.As(err, &asStatement) && (asStatement.AtEnd || asExpression.AtEnd) && !last && !strings.Contains(asStatement.Message, "unterminated string") {
		return ErrIncomplete
	}
	s.mentions = append(s.mentions, statement)
	s.lines += strings.Count(statement, "\n") + 1
	typed := s.in.script.files.Main
	typed.Text = shown
	if asStatement != nil {
		return &task.ScriptError{Message: err.Error() + typed.SyntaxHint(asStatement)}
	} else if err != nil {
		return err
	}
	results, err := s.call(ctx, s.in.L.NewFunctionFromProto(proto))
	for _, value := range results {
		s.println(s.show(value))
	}
	return err
}

// call runs a function as a plain script's first execution runs: the engine starts when it is first needed.
func (s *Shell) call(ctx context.Context, function lua.LValue, args ...lua.LValue) (results []lua.LValue, err error) {
	in := s.in
	pending := &plainRun{instance: in, needsTask: make(chan struct{}), task: make(chan *task.Task), done: make(chan error, 1)}
	in.session = session{loading: pending, page: in.page}
	_, read := in.script.inputs.TakeNews()
	s.mentions = slices.Compact(slices.Sorted(slices.Values(append(s.mentions, read...))))
	in.script.inputs.mention(s.mentions...) // each statement is a run of its own
	in.script.plain = pending
	go func() {
		in.watch(ctx)
		var raised *lua51.Error
		if results, raised = in.Call(function, args...); raised != nil {
			err = in.explain(raised)
		}
		in.unwatch()
		pending.done <- nil // the error is the shell's to show
	}()
	select {
	case <-pending.done: //nolint:errcheck // it is always nil
	case <-pending.needsTask:
		runErr := s.run(ctx, in.script)
		in.script.Close()
		if runErr != nil {
			return nil, runErr
		}
	}
	return results, err
}

// Complete returns the names that could end a line, and the part of the line that stays in front of them.
func (s *Shell) Complete(line string) (head string, names []string) {
	match := source.Pattern(`(?:((?:\w+\.)*\w+|[)\]])([.:]))?(\w*)$`).FindStringSubmatch(line)
	holder, separator, begun := match[1], match[2], match[3]
	if separator == "" {
		holder = "_G"
	}
	var value lua.LValue = s.in.L.G.Global
	for name := range strings.SplitSeq(holder, ".") {
		if table, isTable := value.(*lua.LTable); isTable {
			value = table.RawGetString(name)
		}
	}
	object, _ := value.(*lua.LUserData)
	isPage := object != nil && object.Metatable == s.in.metatables.page
	switch {
	case isPage && separator == ".":
		names = slices.Sorted(maps.Keys(pageFields))
	case isPage:
		names = pageMethodNames()
	case value.Type() == lua.LTString:
		names = source.KeysOf(s.in.Loaded().RawGetString("string"))
	case value.Type() != lua.LTTable && separator == ":":
		names = slices.Sorted(maps.Keys(nodeMethods()))
	default:
		names = source.KeysOf(value)
	}
	return strings.TrimSuffix(line, begun), slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, begun) })
}
