package article

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"scrape/runtime/extract/extracttest"
	. "scrape/runtime/testenv"
)

var token = regexp.MustCompile(`[\p{L}\p{N}_]+`)

// shingles counts each run of four words, as the benchmark does.
func shingles(text string) map[string]int {
	words, counts := token.FindAllString(text, -1), map[string]int{}
	for i := 0; i+4 <= len(words) || (i == 0 && len(words) > 0); i++ {
		counts[strings.Join(words[i:min(i+4, len(words))], " ")]++
	}
	return counts
}

// covered is the share of one text's shingles that another has, and whether it has any.
func covered(text, other string) (float64, bool) {
	shared, all, others := 0, 0, shingles(other)
	for shingle, count := range shingles(text) {
		shared, all = shared+min(count, others[shingle]), all+count
	}
	return float64(shared) / float64(all), all > 0
}

type mean struct{ sum, count float64 }

func (m *mean) add(share float64, counts bool) {
	if counts {
		m.sum, m.count = m.sum+share, m.count+1
	}
}

type accuracy struct{ precision, recall mean }

func (a *accuracy) add(got, want string) {
	a.precision.add(covered(got, want))
	a.recall.add(covered(want, got))
}

func (a *accuracy) f1() (f1, precision, recall float64) {
	precision, recall = a.precision.sum/a.precision.count, a.recall.sum/a.recall.count
	return 2 * precision * recall / (precision + recall), precision, recall
}

// strays shows the lines of a text that another mostly lacks.
func strays(sign, text, other string) (lines string) {
	for line := range strings.Lines(text) {
		words := strings.Join(token.FindAllString(line, -1), " ")
		if share, _ := covered(line, other); share < 0.5 && !strings.Contains(other, words) {
			lines += fmt.Sprintf("\n%s %.90s", sign, strings.TrimSpace(line))
		}
	}
	return lines
}

func TestScore(t *testing.T) {
	var all, heldOut accuracy
	var tally Tally
	for _, c := range Cases[struct {
		File, URL, Group string
		Expected         struct{ ArticleBody string }
	}](t, "article") {
		root := extracttest.Page(t, "article", c.File, c.URL)
		got := Timed(&tally, func() Article { found, _ := Read(root); return found })
		var own accuracy
		want := c.Expected.ArticleBody
		all.add(got.Text, want)
		own.add(got.Text, want)
		if HeldOut(c.Group) {
			heldOut.add(got.Text, want)
		} else if f1, precision, recall := own.f1(); !(f1 > 0.97) {
			Miss(t, fmt.Sprintf("%s %s P %.2f R %.2f", c.File, c.Group, precision, recall), strays("+", got.Text, want), strays("-", want, got.Text))
		}
	}
	report := func(name string, a accuracy, floor float64) {
		f1, precision, recall := a.f1()
		Score(t, name, f1, floor, fmt.Sprintf("precision %.3f, recall %.3f, %.0f pages, %s a page", precision, recall, a.recall.count, tally.Each()))
	}
	report("article", all, 0.975)
	report("article, held-out sites", heldOut, 0.969)
}
