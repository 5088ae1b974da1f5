// Package logging builds the program's logger: short lines on the console, and everything in an optional file.
// No record holds a secret or a raw control character.
package logging

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"scrape/runtime/app/terminal"
	"scrape/runtime/engine/task"
	"scrape/runtime/web/secret"
)

// Options say where records go.
type Options struct {
	Console      io.Writer
	ConsoleLevel slog.Level
	// File, if set, gets debug records too.
	File    io.Writer
	JSON    bool
	Colours terminal.Colours
}

// New returns the logger.
func New(opts Options) *slog.Logger {
	structured := func(out io.Writer, level slog.Level) slog.Handler {
		options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			switch value := a.Value.Any().(type) {
			case slog.Level:
				a.Value = slog.AnyValue(max(value, slog.LevelDebug))
			case string, time.Duration, error:
				a.Value = slog.StringValue(secret.Mask(a.Value.String()))
			case []string:
				masked := make([]string, len(value))
				for i, line := range value {
					masked[i] = secret.Mask(line)
				}
				a.Value = slog.AnyValue(masked)
			}
			return a
		}}
		if opts.JSON {
			return slog.NewJSONHandler(out, options)
		}
		return slog.NewTextHandler(out, options)
	}
	var handler slog.Handler = &console{out: opts.Console, level: opts.ConsoleLevel, colours: opts.Colours, mu: &sync.Mutex{}}
	if opts.JSON {
		handler = structured(opts.Console, opts.ConsoleLevel)
	}
	if opts.File != nil {
		handler = slog.NewMultiHandler(handler, structured(opts.File, slog.LevelDebug))
	}
	return slog.New(handler)
}

// Clean makes one line of text safe to show: secrets are hidden, and control characters escaped.
func Clean(text string) string {
	var clean strings.Builder
	for _, r := range secret.Mask(text) {
		if (unicode.IsControl(r) && r != '\t') || unicode.Is(unicode.Bidi_Control, r) {
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			clean.WriteRune(r)
		}
	}
	return clean.String()
}

var levelColours = map[slog.Level]terminal.Colour{slog.LevelDebug: terminal.Faint, slog.LevelWarn: terminal.Yellow, slog.LevelError: terminal.Red}

// console writes "15:04:05 warn  message key=value".
type console struct {
	out     io.Writer
	level   slog.Level
	colours terminal.Colours
	attrs   []slog.Attr
	mu      *sync.Mutex
}

func (c *console) Enabled(_ context.Context, level slog.Level) bool { return level >= c.level }

func (c *console) WithAttrs(attrs []slog.Attr) slog.Handler {
	extended := *c
	extended.attrs = append(attrs[:len(attrs):len(attrs)], c.attrs...)
	return &extended
}

func (c *console) WithGroup(string) slog.Handler { return c }

func (c *console) Handle(_ context.Context, record slog.Record) error {
	record.Level = max(record.Level, slog.LevelDebug) // any finer level is shown as that one
	level := fmt.Sprintf("%-5s", strings.ToLower(record.Level.String()))
	if colour, isColoured := levelColours[record.Level]; isColoured {
		level = c.colours.Paint(colour, level)
	}
	line := record.Time.Format(time.TimeOnly) + " " + level + " " + Clean(record.Message)
	detail := ""
	record.AddAttrs(c.attrs...)
	record.Attrs(func(a slog.Attr) bool {
		value := a.Value.String()
		switch {
		case a.Key == task.DetailKey:
			for part := range strings.Lines(secret.Mask(value)) {
				detail += "\n" + Clean(strings.TrimSuffix(part, "\n"))
			}
		case value == "" || strings.Contains(value, " "):
			line += " " + Clean(a.Key) + `="` + Clean(value) + `"`
		default:
			line += " " + Clean(a.Key) + "=" + Clean(value)
		}
		return true
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	_, err := io.WriteString(c.out, line+detail+"\n")
	return err
}
