package curl

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// cmdSigns are what only Windows' quoting has: its escape, its doubled quotes in JSON, and its name for the program.
var cmdSigns = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\^["\n]|[{\[,]""\w|^curl\.exe\s`) })

// wordsOf splits a command as the shell that it was written for would.
func wordsOf(command string) ([]string, error) {
	command = strings.ReplaceAll(strings.TrimSpace(strings.TrimPrefix(command, "\ufeff")), "\r\n", "\n")
	command = strings.TrimPrefix(command, "$ ")
	if strings.HasPrefix(command, "fetch(") || strings.Contains(command, "Invoke-WebRequest -") {
		return nil, errors.New(`this is no curl command; in the browser, choose "Copy as cURL"`)
	}
	if quote := strings.IndexAny(command, `'"`); cmdSigns().MatchString(command) && (quote < 0 || command[quote] == '"') {
		line, err := withoutCarets(command)
		return windowsArguments(line), err
	}
	return bashWords(command)
}

func bashWords(command string) ([]string, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, fmt.Errorf("the command cannot be read: %w", err)
	} else if len(file.Stmts) == 0 {
		return nil, errors.New("the command is empty")
	}
	statement := file.Stmts[0]
	call, isCall := statement.Cmd.(*syntax.CallExpr)
	switch {
	case statement.Background:
		return nil, errors.New("an & ends the command early; put the URL or the data that has it in quotes")
	case len(file.Stmts) > 1:
		return nil, fmt.Errorf(`another command begins in line %d; give only one, with a \ at the end of each line but its last`, file.Stmts[1].Pos().Line())
	case !isCall || len(call.Assigns)+len(statement.Redirs) > 0:
		return nil, errors.New("the command has a pipe, a redirection or an assignment; give curl and its arguments alone")
	}
	for _, word := range call.Args {
		if err := checkLiteral(word); err != nil {
			return nil, err
		}
	}
	return expand.Fields(&expand.Config{Env: expand.ListEnviron()}, call.Args...)
}

// checkLiteral refuses a word that a shell would have to work out.
func checkLiteral(word *syntax.Word) (err error) {
	split := *word
	syntax.SplitBraces(&split)
	for _, part := range split.Parts {
		if _, isBraces := part.(*syntax.BraceExp); isBraces {
			return fmt.Errorf("the shell would expand the { } in line %d; put that argument in single quotes", word.Pos().Line())
		}
	}
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case nil, *syntax.Word, *syntax.Lit, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.ParamExp:
			err = fmt.Errorf("the command uses the variable $%s; write its value, or if the $ is meant, use single quotes", node.Param.Value)
		default:
			err = fmt.Errorf("line %d has a command or a sum to work out, and nothing is executed; write its value", node.Pos().Line())
		}
		return err == nil
	})
	return err
}

// withoutCarets does what cmd.exe does to a line. Older browsers wrote its escapes within quotes too, and then meant them.
func withoutCarets(command string) (string, error) {
	var line strings.Builder
	isQuoted, quotesEscape := false, strings.Contains(command, `^\^"`) || strings.Contains(command, "%^")
	for i := 0; i < len(command); i++ {
		switch c := command[i]; {
		case c == '^' && (!isQuoted || quotesEscape) && i+1 < len(command):
			i++
			if command[i] == '\n' && i+1 < len(command) { // the line goes on, and its next character is taken as it is
				i++
			}
		case c == '"':
			isQuoted = !isQuoted
		case !isQuoted && strings.IndexByte("&|<>\n", c) >= 0:
			return "", fmt.Errorf("a %q ends the command early; give only one, and curl and its arguments alone", c)
		}
		line.WriteByte(command[i])
	}
	return line.String(), nil
}

// windowsArguments splits a line as a program's C runtime does.
func windowsArguments(line string) (words []string) {
	var word []byte
	isQuoted, isInWord := false, false
	for i := 0; i < len(line); i++ {
		slashes := len(line[i:]) - len(strings.TrimLeft(line[i:], `\`))
		switch c := line[i]; {
		case slashes > 0 && strings.HasPrefix(line[i+slashes:], `"`):
			word = append(word, strings.Repeat(`\`, slashes/2)+strings.Repeat(`"`, slashes%2)...)
			i += slashes - 1 + slashes%2
		case slashes > 0:
			word = append(word, line[i:i+slashes]...)
			i += slashes - 1
		case isQuoted && strings.HasPrefix(line[i:], `""`):
			word = append(word, c)
			i++
		case c == '"':
			isQuoted = !isQuoted
		case !isQuoted && (c == ' ' || c == '\t'):
			if isInWord {
				words = append(words, string(word))
			}
			word, isInWord = nil, false
			continue
		default:
			word = append(word, c)
		}
		isInWord = true
	}
	if isInWord {
		words = append(words, string(word))
	}
	return words
}
