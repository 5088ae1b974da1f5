package pagination

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"scrape/runtime/web/weburl"
)

// address is a URL seen as one of a series.
type address struct {
	// shape is the URL with its numbers left out.
	shape   string
	numbers []int
	// position is the number that is named as a page or an offset, or -1.
	position int
	// list is the path without that number.
	list string
}

var (
	digits   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d{1,9}`) })
	position = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:[/?&;_,.-](?:p|pg|pn|pp|st|start|offset|from|skip|seite|strona|sayfa|index)|[/_-]?page|paged|pagina|` +
			`page_?(?:no|num|number|index|id)|pagen_\d|limitstart)[=/_:-]?(\d{1,6})\b`)
	})
)

func addressOf(u *weburl.URL) address {
	const longest = 2000
	target := strings.ToLower(u.Target())
	target = target[:min(len(target), longest)]
	a := address{position: -1, list: target[:min(len(target), len(u.Path))]}
	a.shape = digits().ReplaceAllStringFunc(target, func(number string) string {
		value, _ := strconv.Atoi(number)
		a.numbers = append(a.numbers, value)
		return "#"
	})
	if found := position().FindStringSubmatchIndex(target); found != nil {
		a.position, _ = strconv.Atoi(target[found[2]:found[3]])
		if found[0] < len(a.list) {
			a.list = a.list[:found[0]]
		}
	}
	a.list = strings.TrimRight(strings.TrimSuffix(strings.TrimSuffix(a.list, ".html"), ".htm"), "/")
	return a
}

// stepTo tells how far another address lies on in the same series: 0 if it is not in it.
func (a address) stepTo(other address) int {
	switch {
	case other.position >= 0 && a.position >= 0 && a.list == other.list && a.position != other.position:
		return other.position - a.position
	case other.position > 0 && a.position < 0 && a.list == other.list:
		return max(1, other.position-1)
	case a.position > 0 && other.position < 0 && a.list == other.list:
		return -a.position
	case a.shape != other.shape || len(a.numbers) != len(other.numbers) || slices.Equal(a.numbers, other.numbers):
		return 0
	}
	last := len(a.numbers) - 1
	if step := other.numbers[last] - a.numbers[last]; slices.Equal(a.numbers[:last], other.numbers[:last]) && step*step == 1 {
		return step
	}
	return 0
}
