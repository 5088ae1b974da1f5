package option

import (
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"scrape/runtime/fetch/retry"
)

// String reads text.
func String(v Value) (string, error) {
	switch v := v.(type) {
	case string:
		return v, nil
	case Typed:
		return string(v), nil
	}
	return "", Mismatch(v, "a string")
}

// Scalar reads text, or a number or boolean as text.
func Scalar(v Value) (string, error) {
	switch v := v.(type) {
	case float64:
		if v == math.Trunc(v) && math.Abs(v) <= 1<<53 {
			return strconv.FormatInt(int64(v), 10), nil
		}
		return strconv.FormatFloat(v, 'g', 14, 64), nil
	case bool:
		return strconv.FormatBool(v), nil
	}
	return String(v)
}

// OneOf reads one of the given words.
func OneOf(v Value, words ...string) (string, error) {
	if word, err := String(v); err == nil && slices.Contains(words, word) {
		return word, nil
	}
	return "", Mismatch(v, `"`+strings.Join(words, `" or "`)+`"`)
}

// Bool reads true or false.
func Bool(v Value) (bool, error) {
	switch v := v.(type) {
	case bool:
		return v, nil
	case Typed:
		if value, err := strconv.ParseBool(string(v)); err == nil {
			return value, nil
		}
	}
	return false, Mismatch(v, "true or false")
}

// Number reads a finite number. Text that holds one will do, since scripts pass on their args.
func Number(v Value) (float64, error) {
	number, ok := v.(float64)
	if text, err := String(v); err == nil {
		number, err = strconv.ParseFloat(strings.TrimSpace(text), 64)
		ok = err == nil
	}
	if !ok || math.IsNaN(number) || math.IsInf(number, 0) {
		return 0, Mismatch(v, "a number")
	}
	return number, nil
}

// AtLeast returns the reader of whole numbers from least on.
func AtLeast(least int) func(Value) (int, error) {
	return func(v Value) (int, error) {
		if v == math.Inf(1) {
			return math.MaxInt32, nil
		}
		number, err := Number(v)
		if err != nil || number != math.Trunc(number) || number < float64(least) {
			return 0, Mismatch(v, fmt.Sprintf("a whole number of %d or more", least))
		}
		return int(min(number, math.MaxInt32)), nil
	}
}

// Status reads an HTTP status.
func Status(v Value) (int, error) {
	if status, err := AtLeast(100)(v); err == nil && status <= 999 {
		return status, nil
	}
	return 0, Mismatch(v, "an HTTP status such as 404")
}

// quantity reads a number, or text such as "1h30m" whose parts have the given units, as a multiple of unit 1.
func quantity(v Value, units map[string]float64) (float64, bool) {
	if number, err := Number(v); err == nil || v == math.Inf(1) {
		if err != nil {
			number = math.Inf(1)
		}
		return number, number >= 0
	}
	text, err := String(v)
	text = strings.ToLower(strings.ReplaceAll(text, " ", ""))
	if err != nil || text == "" {
		return 0, false
	}
	total := 0.0
	for text != "" {
		afterNumber := strings.TrimLeft(text, "0123456789.")
		afterUnit := strings.TrimLeft(afterNumber, "abcdefghijklmnopqrstuvwxyz")
		number, err := strconv.ParseFloat(text[:len(text)-len(afterNumber)], 64)
		unit, known := units[afterNumber[:len(afterNumber)-len(afterUnit)]]
		if err != nil || !known {
			return 0, false
		}
		total, text = total+number*unit, afterUnit
	}
	return total, true
}

var (
	seconds = map[string]float64{"ms": 0.001, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400, "w": 7 * 86400}
	bytes   = map[string]float64{"b": 1, "kb": 1 << 10, "mb": 1 << 20, "gb": 1 << 30, "tb": 1 << 40}
)

// forever stands for longer durations, and leaves room to add to it.
const forever = 100 * 365 * 24 * time.Hour

// Duration reads seconds, or text such as "90s", "12h" or "7d".
func Duration(v Value) (time.Duration, error) {
	if total, ok := quantity(v, seconds); ok {
		return time.Duration(math.Round(min(total, forever.Seconds()) * float64(time.Second))), nil
	}
	return 0, Mismatch(v, `a duration: seconds, or a string such as "90s", "12h" or "7d"`)
}

// PositiveDuration is Duration without zero.
func PositiveDuration(v Value) (time.Duration, error) {
	duration, err := Duration(v)
	if err == nil && duration == 0 {
		err = Mismatch(v, "a duration above zero")
	}
	return duration, err
}

// Size reads bytes, or text such as "64MB".
func Size(v Value) (int64, error) {
	if total, ok := quantity(v, bytes); ok && total >= 1 {
		return int64(min(total, 1<<50)), nil
	}
	return 0, Mismatch(v, `a size: bytes, or a string such as "500KB" or "64MB"`)
}

// Span reads a duration or a {min, max} pair.
func Span(v Value) (retry.Span, error) {
	bounds, err := ListOf(Duration)(v)
	switch {
	case err != nil:
		return retry.Span{}, err
	case len(bounds) == 1:
		return retry.Exactly(bounds[0]), nil
	case len(bounds) == 2 && bounds[0] <= bounds[1]:
		return retry.Span{Min: bounds[0], Max: bounds[1]}, nil
	}
	return retry.Span{}, Mismatch(v, "a duration, or {min, max} with the shorter first")
}

// Optional turns a reader into one for a pointer.
func Optional[T any](read func(Value) (T, error)) func(Value) (*T, error) {
	return func(v Value) (*T, error) {
		value, err := read(v)
		return &value, err
	}
}

// ListOf returns the reader of a list, or of one value as a list of one. On the command line a list is
// "a,b", "{a, b}" or "[a, b]"; a URL is split only within brackets.
func ListOf[T any](read func(Value) (T, error)) func(Value) ([]T, error) {
	return func(v Value) ([]T, error) {
		list, isList := v.(List)
		if typed, isTyped := v.(Typed); isTyped {
			list = splitTyped(strings.TrimSpace(string(typed)))
		} else if !isList {
			list = List{v}
		}
		values := make([]T, len(list))
		for i, member := range list {
			var err error
			if values[i], err = read(member); err != nil {
				return nil, err
			}
		}
		return values, nil
	}
}

func splitTyped(text string) (list List) {
	if len(text) >= 2 && strings.Contains("{} []", text[:1]+text[len(text)-1:]) {
		text = text[1 : len(text)-1]
	} else if strings.Contains(text, "://") {
		return List{Typed(text)}
	}
	for member := range strings.SplitSeq(text, ",") {
		list = append(list, Typed(strings.Trim(member, ` "'`)))
	}
	return list
}

// HeaderValue reads text that can be sent in a header.
func HeaderValue(v Value) (string, error) {
	text, err := Scalar(v)
	if err == nil && !httpguts.ValidHeaderFieldValue(text) { // not quoted: it may be a secret
		err = Mismatch(Other("a line break or control character"), "text that can be sent in a header")
	}
	return text, err
}

// Header reads a table of header names, each with a value or a list of them.
func Header(v Value) (http.Header, error) {
	table, ok := AsTable(v)
	if !ok {
		return nil, Mismatch(v, `a table such as { ["Accept-Language"] = "en" }`)
	}
	header := http.Header{}
	for _, field := range table {
		if !httpguts.ValidHeaderFieldName(field.Name) {
			return nil, fmt.Errorf("%q is not a header name", field.Name)
		}
		if typed, isTyped := field.Value.(Typed); isTyped {
			field.Value = string(typed)
		}
		values, err := ListOf(HeaderValue)(field.Value)
		if err != nil {
			return nil, Within(field.Name, err)
		}
		header[http.CanonicalHeaderKey(field.Name)] = values
	}
	return header, nil
}
