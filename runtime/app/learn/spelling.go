package learn

import (
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"scrape/runtime/extract/fuzzy"
	"scrape/runtime/extract/price"
	"scrape/runtime/web/dom"
)

// spelling returns a value as the page has it, or "": people copy what they see, which a style may have put in
// capitals, and write a number without its separators.
func spelling(text string, isNumber bool, page dom.Node) string {
	if len(placesOf(text, page)) > 0 {
		return text
	}
	shown := page.Text()
	if wanted, err := strconv.ParseFloat(text, 64); isNumber && err == nil {
		for _, written := range amount().FindAllString(shown, -1) {
			if found, isAmount := price.Parse(written, price.Options{}); isAmount && found.Amount == wanted {
				return written
			}
		}
		return ""
	}
	loosely := strings.NewReplacer("'", "['’]", "’", "['’]", `"`, `["“”]`, "-", "[-–—]").Replace(regexp.QuoteMeta(text))
	if expression, err := regexp.Compile("(?i)" + loosely); err == nil {
		if found := expression.FindString(shown); found != "" && len(placesOf(found, page)) > 0 {
			return found
		}
	}
	return ""
}

// nearest returns the text of the element that is most like a value, and how much so.
func nearest(value string, page dom.Node) (text string, likeness float64) {
	for n := range dom.Elements(page.Raw()) {
		if n.FirstChild == nil || dom.IsInvisible(n) || (n.FirstChild.Type != html.TextNode && n.FirstChild == n.LastChild) {
			continue
		}
		own := page.Document().Wrap(n).OwnText()
		if score := fuzzy.Ratio(strings.ToLower(value), strings.ToLower(own)); own != "" && score > likeness {
			text, likeness = own, score
		}
	}
	return text, likeness
}
