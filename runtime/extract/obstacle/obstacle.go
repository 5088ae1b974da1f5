// Package obstacle tells why a page lacks what a browser's user sees: it is a block page, or a shell that scripts fill.
// Its answers are guesses for a person to read, and decide nothing.
package obstacle

import (
	"bytes"
	"iter"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"scrape/runtime/web/dom"
)

// Page is a response. Root is the zero Node unless it is HTML.
type Page struct {
	Status int
	Header http.Header
	Body   []byte
	Root   dom.Node
}

// vendors are services that turn robots away, each with a text that its block pages hold.
var vendors = []struct{ name, mark string }{
	{"Cloudflare", "/cdn-cgi/challenge-platform/"}, {"Cloudflare", "cf-error-details"}, {"DataDome", "captcha-delivery.com"},
	{"HUMAN", "px-captcha"}, {"Imperva", "_Incapsula_Resource"}, {"AWS WAF", "awswaf.com"}, {"Akamai", "edgesuite"},
}

var challenge = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(verify|verifying|confirm|prove|make sure) (that )?you('re| are) (not )?(a )?(human|robot|bot)\b|are you a (human|robot)|` +
		`unusual traffic|(complete|solve) (the|this) captcha|checking (if|your) (the site|browser)|just a moment\.\.\.|you have been blocked|access denied|pardon our interruption`)
})

// Block returns the advice for a block page, or "" for any other.
func (p Page) Block() string {
	const longestText = 2000
	vendor, isBlock := "", p.Header.Get("Cf-Mitigated") != "" || p.Header.Get("X-Amzn-Waf-Action") != ""
	for _, each := range vendors {
		if bytes.Contains(p.Body, []byte(each.mark)) {
			vendor = " by " + each.name
		}
	}
	if p.Root != (dom.Node{}) { // a vendor's script is on its customers' good pages too
		text := p.first("title") + " " + p.Root.Text()
		isBlock = isBlock || (len(text) < longestText && (challenge().MatchString(text) || (vendor != "" && p.Status >= http.StatusBadRequest)))
	}
	if !isBlock {
		return ""
	}
	advice := "This looks like a block page" + vendor + ". If the site allows scraping, raise the setting delay, or send what your browser sends (scrape new NAME --curl -)."
	if p.Status < http.StatusBadRequest {
		advice += " Have site { blocked } tell such pages, so that they are retried and never cached."
	}
	return advice
}

// Shell returns the advice for a page whose content its scripts make, or "" for any other.
func (p Page) Shell() string {
	const longestText, longestBesideMount = 100, 1000
	if p.Root == (dom.Node{}) || p.Status/100 != 2 || !p.has(`script:not([type*="json"])`) {
		return ""
	}
	shown := len(p.first("body"))
	for notice := range p.all("body noscript") {
		shown -= len(notice.Text())
	}
	hasEmptyMount := false
	for mount := range p.all("#root, #app, #__next, #__nuxt, #___gatsby, app-root") {
		hasEmptyMount = hasEmptyMount || len(mount.Text()) < len("Loading, please wait...")
	}
	if shown > longestBesideMount || (shown > longestText && !hasEmptyMount) {
		return ""
	}
	advice := "This looks like a JavaScript shell, which is filled in the browser. Set render = true; page.replies then shows the JSON that it fetches."
	for _, name := range strings.Fields("__NEXT_DATA__ __NUXT__ __INITIAL_STATE__ __PRELOADED_STATE__ __APOLLO_STATE__") {
		if bytes.Contains(p.Body, []byte(name)) {
			return advice + ` First try page:js("` + name + `"), which needs no browser.`
		}
	}
	return advice
}

func (p Page) all(css string) iter.Seq[dom.Node] {
	selector, _ := dom.Compile(css) // it is one of those above
	return p.Root.Select(selector)
}

func (p Page) has(css string) bool { return len(slices.Collect(p.all(css))) > 0 }

// first returns the text of the first match, or "".
func (p Page) first(css string) string {
	for match := range p.all(css) {
		return match.Text()
	}
	return ""
}
