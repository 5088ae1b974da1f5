package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"github.com/peterh/liner"

	"scrape/luabind"
	"scrape/runtime/app/logging"
	"scrape/runtime/app/terminal"
)

// prompt reads a shell's statements, from a terminal or a pipe.
type prompt struct {
	shell   *luabind.Shell
	history string
}

func isInteractive() bool { return terminal.Is(os.Stdin) && terminal.Is(os.Stdout) }

func (p *prompt) loop() error {
	if isInteractive() {
		return p.converse()
	}
	lines, code := bufio.NewReader(os.Stdin), exitOK
	for statement, last := "", false; !last; {
		line, err := lines.ReadString('\n')
		last = err != nil
		if last && !errors.Is(err, io.EOF) {
			return err
		}
		statement += strings.TrimPrefix(line, "\ufeff")
		switch err := p.eval(strings.TrimRight(statement, "\r\n"), last); {
		case errors.Is(err, luabind.ErrIncomplete):
			continue
		case errors.Is(err, errInterrupted):
			return interruption(syscall.SIGINT)
		case err != nil:
			fmt.Fprintln(os.Stderr, logging.Clean(err.Error()))
			code = exitFailures
		}
		statement = ""
	}
	return exit(code)
}

func (p *prompt) eval(statement string, last bool) error {
	return interruptibly(func(ctx context.Context) error { return p.shell.Eval(ctx, statement, last) })
}

func (p *prompt) converse() error {
	cooked, err := liner.TerminalMode()
	if err != nil {
		return err
	}
	editor := p.newEditor()
	defer editor.Close()
	raw, err := liner.TerminalMode()
	if err != nil {
		return err
	}
	place, colours := regexp.MustCompile(`^stdin:\d+: | on line \d+`), terminal.ColoursOf(os.Stderr)
	for statement := ""; ; {
		sign := "> "
		if statement != "" {
			sign = ">> "
		}
		line, err := editor.Prompt(sign)
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			statement = ""
			continue
		case errors.Is(err, io.EOF):
			fmt.Println()
			return nil
		case err != nil:
			return err
		case statement == "" && regexp.MustCompile(`^\s*(exit|quit)(\(\))?\s*$`).MatchString(line):
			return nil
		case strings.TrimSpace(line) != "":
			p.remember(editor, line)
		}
		statement += line + "\n"
		_ = cooked.ApplyMode() // a script may read standard input
		err = p.eval(strings.TrimSuffix(statement, "\n"), false)
		_ = raw.ApplyMode()
		if errors.Is(err, luabind.ErrIncomplete) {
			continue
		}
		statement = ""
		if err != nil {
			fmt.Fprintln(os.Stderr, colours.Paint(terminal.Red, logging.Clean(place.ReplaceAllString(err.Error(), ""))))
		}
	}
}

func (p *prompt) newEditor() *liner.State {
	editor := liner.NewLiner()
	editor.SetCtrlCAborts(true)
	editor.SetTabCompletionStyle(liner.TabPrints)
	editor.SetWordCompleter(func(line string, cursor int) (head string, names []string, tail string) {
		runes := []rune(line)
		head, names = p.shell.Complete(string(runes[:cursor]))
		return head, names, string(runes[cursor:])
	})
	if saved, err := os.ReadFile(p.history); err == nil {
		_, _ = editor.ReadHistory(bytes.NewReader(saved)) // a damaged history is only a shorter one
	}
	return editor
}

// remember saves the history at once, where the site has a folder. The shell is of use without it.
func (p *prompt) remember(editor *liner.State, line string) {
	editor.AppendHistory(line)
	var lines bytes.Buffer
	if _, err := editor.WriteHistory(&lines); err == nil && os.MkdirAll(filepath.Dir(p.history), 0o700) == nil {
		_ = os.WriteFile(p.history, lines.Bytes(), 0o600)
	}
}
