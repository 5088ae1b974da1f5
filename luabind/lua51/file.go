package lua51

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"
	"sync"
	"syscall"

	lua "github.com/yuin/gopher-lua"
)

// file is what a script holds of an open file, a pipe or the console. Writes are never buffered, so a kill loses none.
type file struct {
	// disk is nil for what cannot seek, in for what cannot be read, and out for what cannot be written.
	disk *os.File
	in   *bufio.Reader
	out  io.Writer
	// end frees it, and returns what close gives. It is nil for a standard file.
	end      func() (lua.LValue, error)
	isClosed bool
	// isBinary keeps a line's carriage return, and a byte order mark before the first. hasBegun says that some is read.
	isBinary, hasBegun bool
}

// openFile takes a mode of C's fopen.
func openFile(path, mode string) (*file, error) {
	flags, isKnown := map[string]int{"r": 0, "w": os.O_CREATE | os.O_TRUNC, "a": os.O_CREATE | os.O_APPEND}[mode[:min(1, len(mode))]]
	switch {
	case !isKnown:
		return nil, syscall.EINVAL
	case strings.Contains(mode, "+"):
		flags |= os.O_RDWR
	case mode[0] != 'r':
		flags |= os.O_WRONLY
	}
	disk, err := os.OpenFile(path, flags, 0o666)
	if err != nil {
		return nil, err
	}
	f := fileOf(disk)
	f.isBinary = strings.Contains(mode, "b")
	return f, nil
}

func fileOf(disk *os.File) *file {
	return &file{disk: disk, in: bufio.NewReader(disk), out: disk, end: func() (lua.LValue, error) { return lua.LTrue, disk.Close() }}
}

// errorText words an error as C's strerror does, and returns its number.
func errorText(err error) (string, syscall.Errno) {
	number, isSystems := errors.AsType[syscall.Errno](err)
	if !isSystems {
		return err.Error(), 0
	}
	text := number.Error()
	return strings.ToUpper(text[:1]) + text[1:], number
}

// result returns true, or nil with an error's text and number. path may be "".
func result(L *lua.LState, err error, path string) int {
	if err == nil {
		return Return(L, lua.LTrue)
	}
	text, number := errorText(err)
	if path != "" {
		text = path + ": " + text
	}
	return Return(L, lua.LNil, lua.LString(text), lua.LNumber(number))
}

func (f *file) close(L *lua.LState) int {
	if f.end == nil {
		return Return(L, lua.LNil, lua.LString("cannot close standard file"))
	}
	f.isClosed = true
	value, err := f.end()
	if err != nil {
		return result(L, err, "")
	}
	return Return(L, value)
}

// unread moves the file's position back to where the script has got.
func (f *file) unread() (err error) {
	if f.disk != nil && f.in.Buffered() > 0 {
		_, err = f.disk.Seek(-int64(f.in.Buffered()), io.SeekCurrent)
		f.in.Reset(f.disk)
	}
	return err
}

// write writes the arguments from the first on.
func (f *file) write(L *lua.LState, first int) int {
	err := f.unread()
	if f.out == nil {
		err = syscall.EBADF
	}
	var text []byte
	for n := first; n <= L.GetTop(); n++ {
		text = append(text, checkString(L, n)...)
	}
	if err == nil {
		_, err = f.out.Write(text)
	}
	return result(L, err, "")
}

func (f *file) seek(L *lua.LState) int {
	from := optString(L, 2, "cur")
	whence, isKnown := map[string]int{"set": io.SeekStart, "cur": io.SeekCurrent, "end": io.SeekEnd}[from]
	if !isKnown {
		argumentError(L, 2, "invalid option '%s'", from)
	} else if f.disk == nil {
		return result(L, syscall.ESPIPE, "")
	} else if err := f.unread(); err != nil {
		return result(L, err, "")
	}
	position, err := f.disk.Seek(int64(optInt(L, 3, 0)), whence)
	if err != nil {
		return result(L, err, "")
	}
	f.hasBegun = position > 0
	return Return(L, lua.LNumber(position))
}

// read gives a value for each format among the arguments from the first on, up to one that finds nothing.
func (f *file) read(L *lua.LState, first int) int {
	if L.GetTop() < first {
		L.Push(lua.LString("*l"))
	}
	var values []lua.LValue
	for n := first; n <= L.GetTop(); n++ {
		value, err := f.readValue(L, n)
		if err != nil {
			return result(L, err, "")
		}
		values = append(values, value)
		if value == lua.LNil {
			break
		}
	}
	return Return(L, values...)
}

func (f *file) readValue(L *lua.LState, n int) (lua.LValue, error) {
	if f.in == nil {
		return nil, syscall.EBADF
	}
	defer func() { f.hasBegun = true }()
	if L.Get(n).Type() == lua.LTNumber {
		if _, err := f.in.Peek(1); err != nil {
			return atEnd(err)
		}
		return f.readBytes(L, checkInt(L, n))
	}
	format, _ := ToText(L.Get(n))
	switch {
	case !strings.HasPrefix(format, "*"):
		argumentError(L, n, "invalid option")
	case strings.HasPrefix(format, "*l"):
		return f.readLine(L)
	case strings.HasPrefix(format, "*n"):
		return f.readNumber()
	case !strings.HasPrefix(format, "*a"):
		argumentError(L, n, "invalid format")
	}
	return f.readBytes(L, MaxString+1)
}

// atEnd returns nil for the end of a file, and any other error as it is.
func atEnd(err error) (lua.LValue, error) {
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return lua.LNil, err
}

func (f *file) readBytes(L *lua.LState, most int) (lua.LValue, error) {
	var text strings.Builder
	_, err := io.Copy(&text, io.LimitReader(f.in, int64(min(most, MaxString+1))))
	CheckLength(L, float64(text.Len()))
	return lua.LString(text.String()), err
}

func (f *file) readLine(L *lua.LState) (lua.LValue, error) {
	if f.in == nil {
		return nil, syscall.EBADF
	}
	var line []byte
	err := bufio.ErrBufferFull
	for errors.Is(err, bufio.ErrBufferFull) {
		var part []byte
		part, err = f.in.ReadSlice('\n')
		line = append(line, part...)
		CheckLength(L, float64(len(line)))
	}
	if !f.isBinary && !f.hasBegun {
		line = bytes.TrimPrefix(line, []byte("\ufeff"))
	}
	f.hasBegun = true
	if err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
		return atEnd(err)
	}
	line = bytes.TrimSuffix(line, []byte("\n"))
	if !f.isBinary {
		line = bytes.TrimSuffix(line, []byte("\r"))
	}
	return lua.LString(line), nil
}

// numberStart matches every beginning of a number.
var numberStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]?(0[xX][[:xdigit:]]*|\.?|(\d+\.?\d*|\.\d+)([eE][-+]?\d*)?)$`)
})

func (f *file) readNumber() (lua.LValue, error) {
	const longest = 200
	var text []byte
	for len(text) < longest {
		next, err := f.in.ReadByte()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		} else if len(text) == 0 && strings.IndexByte(" \t\n\v\f\r", next) >= 0 {
			continue
		} else if !numberStart().Match(append(text, next)) {
			_ = f.in.UnreadByte() // it follows a ReadByte
			break
		}
		text = append(text, next)
	}
	if number, isNumber := ToNumber(lua.LString(text)); isNumber {
		return lua.LNumber(number), nil
	}
	return lua.LNil, nil
}

// lines returns an iterator. With closes, that closes the file at its end.
func (f *file) lines(L *lua.LState, closes bool) int {
	return Return(L, Function(func(L *lua.LState) int {
		if f.isClosed {
			Errorf(L, "file is already closed")
		}
		line, err := f.readLine(L)
		if err != nil {
			text, _ := errorText(err)
			Errorf(L, "%s", text)
		} else if line != lua.LNil {
			return Return(L, line)
		} else if closes {
			f.close(L)
		}
		return 0
	}))
}
