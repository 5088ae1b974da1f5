package source

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"
	"github.com/yuin/gopher-lua/ast"

	"scrape/luabind/lua51"
	"scrape/runtime/web/charset"
)

// PlaceOfKey finds the line of a key in the table literal that begins at from, or else returns from.
func (fs *Files) PlaceOfKey(from lua51.Position, key string) lua51.Position {
	pattern := regexp.MustCompile(`(^|[\s{,;])` + regexp.QuoteMeta(strings.ToValidUTF8(key, "")) + `\s*=[^=]`)
	const longestTable = 200
	for place := from; place.Line < from.Line+longestTable; place.Line++ {
		if excerpt := fs.Excerpt(place); excerpt == "" {
			break
		} else if pattern.MatchString(excerpt) {
			return place
		}
	}
	return from
}

// IsLibrary reports whether the file is one for other scripts to require: it calls no site{}, and returns a value.
func (f *File) IsLibrary() bool {
	chunk, err := lua51.Parse(f.Text, f.Name)
	if err != nil || f.siteLine > 0 || len(chunk.Stmts) == 0 {
		return err == nil && f.siteLine == 0
	}
	last, isReturn := chunk.Stmts[len(chunk.Stmts)-1].(*ast.ReturnStmt)
	return isReturn && len(last.Exprs) > 0
}

// File is a compiled source file.
type File struct {
	// Name is how messages refer to it.
	Name   string
	Text   string
	source []byte
	Proto  *lua.FunctionProto
	// Functions numbers those that are written in it.
	Functions map[*lua.FunctionProto]int
	findings
}

func savedAs(source []byte) (saved charset.Charset, isUnicode bool) {
	saved, isUnicode = charset.Unicode(source)
	if isUnicode {
		return saved, true
	}
	return charset.Guess(source), utf8.Valid(source)
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// secretLiteral finds a string that is given a name such as password, and a URL's credentials however it is built.
var secretLiteral = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:cookie|auth|pass|pw|token|secret|key|sig|appid)[\w"'\]-]*\s*=\s*["'])[^"']+|(//)[^/"'@\s]+(@)`)
})

// excerpt shows one line under an error, and so in the log.
func (f *File) excerpt(line int) string {
	text, exists := f.line(line)
	if !exists {
		return ""
	}
	return fmt.Sprintf("%4d | %.200s\n", line, secretLiteral().ReplaceAllString(text, "$1$2***$3"))
}

func (f *File) line(number int) (text string, exists bool) {
	lines := strings.Split(lineEnds.Replace(f.Text), "\n")
	if number < 1 || number > len(lines) || f.Text == "" {
		return "", false
	}
	return lines[number-1], true
}
