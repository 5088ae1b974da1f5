package secret

import (
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"

	"scrape/runtime/web/weburl"
)

// Field is a secret within a text, from Start up to End. Its Name is "" for a URL's credentials.
type Field struct {
	Name       string
	Start, End int
}

// fieldStart finds what comes before a value. Its groups are a URL's credentials, and then the name in a query or form, in a
// multipart body, and in JSON, which may itself be quoted or percent-encoded.
var fieldStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`://([^/?#\s"]+)@|(?:^|[?&#])([^=&?#\s"/{]+)=|; name="([^"]+)"\r\n\r\n|(?:\\*"|%22)([\w.$:-]+)(?:\\*"|%22)\s*(?::|%3[Aa])(?:\s|\+|%20)*`)
})

// Fields yields, in order, the values in a URL or a request's body whose names suggest a secret.
func Fields(text string) iter.Seq[Field] {
	return func(yield func(Field) bool) {
		done := 0
		for _, match := range fieldStart().FindAllStringSubmatchIndex(text, -1) {
			group := slices.IndexFunc(match[2:], func(at int) bool { return at >= 0 }) / 2
			from, to := match[2+2*group], match[3+2*group]
			field, rest := Field{weburl.UnescapeForm(text[from:to]), match[1], match[1]}, text[match[1]:]
			switch {
			case from < done, group > 0 && !weburl.IsSecretName(field.Name):
			case group == 0:
				field = Field{"", from, to}
			case group == 1:
				field.End += upTo(rest, "&#\r\n ")
			case group == 2:
				field.End += upTo(rest, "\r")
			default:
				start, end := jsonValue(rest)
				field.Start, field.End = field.Start+start, field.End+end
			}
			if field.End > field.Start {
				done = field.End
				if !yield(field) {
					return
				}
			}
		}
	}
}

func upTo(text, ends string) int {
	if at := strings.IndexAny(text, ends); at >= 0 {
		return at
	}
	return len(text)
}

var (
	jsonQuote   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:\\*"|%22)`) })
	jsonBracket = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)([{\[]|%[57]B)|[}\]]|%[57]D`) })
)

// jsonValue returns where the one that a text begins with lies: a string's contents, a number, or a whole list or object.
// One that is not closed goes on to the end.
func jsonValue(text string) (start, end int) {
	if quote := jsonQuote().FindString(text); quote != "" {
		return len(quote), len(quote) + closingQuote(text[len(quote):], quote)
	}
	if upTo(text[:min(1, len(text))], "{[%") > 0 {
		return 0, len(text) - len(strings.TrimLeft(text, "-0123456789."))
	}
	for depth := 0; ; {
		bracket := jsonBracket().FindStringSubmatchIndex(text[end:])
		switch {
		case bracket == nil:
			return 0, len(text)
		case bracket[2] >= 0:
			depth++
		default:
			depth--
		}
		end += bracket[1]
		if depth <= 0 {
			return 0, end
		}
	}
}

// closingQuote finds a string's end. Each level of quoting doubles the backslashes before a quote, and adds one.
func closingQuote(text, opening string) int {
	mark, escape, level := `"`, `\`, len(opening)-1
	if opening == "%22" {
		mark, escape, level = opening, "%5C", 0
	}
	for at := 0; ; at += len(mark) {
		next := strings.Index(text[at:], mark)
		if next < 0 {
			return len(text)
		}
		at += next
		escapes := 0
		for strings.HasSuffix(text[:at-escapes*len(escape)], escape) {
			escapes++
		}
		if escapes%(2*level+2) == level {
			return at - level
		}
	}
}

// MaskFields hides the Fields, and what Mask does.
func MaskFields(text string) string {
	var masked []byte
	done := 0
	for field := range Fields(text) {
		masked, done = append(append(masked, text[done:field.Start]...), "***"...), field.End
	}
	return Mask(string(masked) + text[done:])
}
