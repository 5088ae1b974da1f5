package lua51

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	lua "github.com/yuin/gopher-lua"
)

// openSystem corrects os, and keeps it off standard output, which is the embedder's.
func (vm *VM) openSystem() {
	vm.Library("os", map[string]lua.LGFunction{
		"date": osDate, "time": osTime, "execute": vm.osExecute,
		"exit": func(L *lua.LState) int {
			Errorf(L, "os.exit is not available; use return to stop, or error to fail")
			return 0
		},
		"getenv": func(L *lua.LState) int {
			if value, isSet := vm.LookupEnv(checkString(L, 1)); isSet {
				return Return(L, lua.LString(value))
			}
			return Return(L, lua.LNil)
		},
		"remove": func(L *lua.LState) int { return result(L, os.Remove(checkString(L, 1)), checkString(L, 1)) },
		"rename": func(L *lua.LState) int {
			return result(L, os.Rename(checkString(L, 1), checkString(L, 2)), checkString(L, 1))
		},
		"difftime": func(L *lua.LState) int { return Return(L, lua.LNumber(checkInt(L, 1)-optInt(L, 2, 0))) },
		"setlocale": func(L *lua.LState) int {
			if !slices.Contains([]string{"", "C", "POSIX"}, optString(L, 1, "")) {
				return Return(L, lua.LNil)
			}
			return Return(L, lua.LString("C"))
		},
	})
}

// command returns one for the system's shell, which writes to the console.
func (vm *VM) command(ctx context.Context, line string) *exec.Cmd {
	shell, flag := "/bin/sh", "-c"
	if runtime.GOOS == "windows" {
		shell, flag = "cmd", "/c"
	}
	command := exec.CommandContext(ctx, shell, flag, line)
	command.Stdout, command.Stderr, command.WaitDelay = vm.stderr, vm.stderr, time.Second
	return command
}

func (vm *VM) osExecute(L *lua.LState) int {
	command := vm.command(vm.ctx, optString(L, 1, "exit 1"))
	_ = command.Run() // the exit code, or -1, is the result
	return Return(L, lua.LNumber(command.ProcessState.ExitCode()))
}

func osTime(L *lua.LState) int {
	if L.Get(1) == lua.LNil {
		return Return(L, lua.LNumber(Of(L).Now().Unix()))
	}
	date := checkTable(L, 1)
	field := func(name string, fallback int) int {
		number, ok := ToNumber(L.GetField(date, name))
		if ok {
			return int(number)
		} else if fallback < 0 {
			Errorf(L, "field '%s' missing in date table", name)
		}
		return fallback
	}
	second, minute, hour, day := field("sec", 0), field("min", 0), field("hour", 12), field("day", -1)
	month := time.Month(field("month", -1))
	return Return(L, lua.LNumber(time.Date(field("year", -1), month, day, hour, minute, second, 0, time.Local).Unix()))
}

func osDate(L *lua.LState) int {
	layout, utc := strings.CutPrefix(optString(L, 1, "%c"), "!")
	moment := time.Unix(int64(optInt(L, 2, int(Of(L).Now().Unix()))), 0)
	if utc {
		moment = moment.In(time.FixedZone("GMT", 0))
	}
	if layout != "*t" {
		return Return(L, lua.LString(strftime(layout, moment)))
	}
	date := L.CreateTable(0, 9)
	values := []int{moment.Year(), int(moment.Month()), moment.Day(), moment.Hour(), moment.Minute(), moment.Second(),
		int(moment.Weekday()) + 1, moment.YearDay()}
	for i, name := range strings.Fields("year month day hour min sec wday yday") {
		date.RawSetString(name, lua.LNumber(values[i]))
	}
	date.RawSetString("isdst", lua.LBool(moment.IsDST()))
	return Return(L, date)
}

// dateLayouts are the conversions of the C locale that Go has a layout for.
var dateLayouts = map[byte]string{
	'a': "Mon", 'A': "Monday", 'b': "Jan", 'h': "Jan", 'B': "January", 'c': "Mon Jan _2 15:04:05 2006", 'd': "02",
	'D': "01/02/06", 'x': "01/02/06", 'e': "_2", 'F': "2006-01-02", 'H': "15", 'I': "03", 'j': "002", 'm': "01",
	'M': "04", 'n': "\n", 't': "\t", 'p': "PM", 'P': "pm", 'r': "03:04:05 PM", 'R': "15:04", 'S': "05", 'T': "15:04:05",
	'X': "15:04:05", 'y': "06", 'Y': "2006", 'z': "-0700", 'Z': "MST", '%': "%",
}

func strftime(layout string, t time.Time) string {
	isoYear, isoWeek := t.ISOWeek()
	weekday, day := int(t.Weekday()), t.YearDay()-1
	twoDigits := map[byte]int{
		'C': t.Year() / 100, 'g': isoYear % 100, 'V': isoWeek, 'U': (day + 7 - weekday) / 7, 'W': (day + 7 - (weekday+6)%7) / 7,
	}
	padded := map[byte]int{'k': t.Hour(), 'l': (t.Hour()+11)%12 + 1}
	plain := map[byte]int{'G': isoYear, 's': int(t.Unix()), 'u': (weekday+6)%7 + 1, 'w': weekday}
	var out strings.Builder
	for i := 0; i < len(layout); i++ {
		if layout[i] != '%' || i+1 == len(layout) {
			out.WriteByte(layout[i])
			continue
		}
		i++
		if goLayout, found := dateLayouts[layout[i]]; found {
			out.WriteString(t.Format(goLayout))
		} else if number, found := twoDigits[layout[i]]; found {
			fmt.Fprintf(&out, "%02d", number)
		} else if number, found := padded[layout[i]]; found {
			fmt.Fprintf(&out, "%2d", number)
		} else if number, found := plain[layout[i]]; found {
			out.WriteString(strconv.Itoa(number))
		} else {
			out.WriteString(layout[i-1 : i+1])
		}
	}
	return out.String()
}
