// Package polite decides whether and when a host may be asked for something: robots.txt, the per-host gate and
// the breaker.
//
// temoto/robotstxt reads Crawl-delay from cleaned lines. Choosing groups and matching rules is not left to it,
// because it departs from RFC 9309 there: its wildcards are unanchored, ties go to the first rule, agents match
// by prefix, and one odd line makes it reject a whole file. sony/gobreaker is not used because it cannot tell
// when it will admit a probe, which the scheduler needs to know.
package polite

import (
	"bytes"
	"strings"
	"time"

	"github.com/temoto/robotstxt"

	"scrape/runtime/web/weburl"
)

// Robots is what a robots.txt says to one agent. The zero value allows everything.
type Robots struct {
	CrawlDelay time.Duration
	Sitemaps   []string
	rules      []rule
}

type rule struct {
	allow bool
	// literals are the pattern's parts between wildcards.
	literals []string
	anchored bool
	length   int
}

type group struct {
	rules []rule
	delay time.Duration
	found bool
}

// ParseRobots reads a robots.txt for the agent with the given product token. It rejects no input.
func ParseRobots(text []byte, agent string) *Robots {
	robots := &Robots{}
	var own, wildcard group
	var forOwn, forWildcard, inRules, inAgents bool
	// Crawl-delay does not end a group, by the RFC, but its authors mean it for the agents just above it.
	var delayed []*group
	apply := func(change func(*group)) {
		if forOwn {
			change(&own)
		}
		if forWildcard {
			change(&wildcard)
		}
	}
	text = bytes.TrimLeft(text, "\xef\xbb\xbf")
	for line := range strings.FieldsFuncSeq(string(text), func(r rune) bool { return r == '\n' || r == '\r' }) {
		switch field, value := splitDirective(line); field {
		case "user-agent":
			if inRules {
				forOwn, forWildcard, inRules = false, false, false
			}
			if !inAgents {
				delayed, inAgents = nil, true
			}
			if words := strings.Fields(value); len(words) > 0 && words[0] == "*" {
				forWildcard, delayed = true, append(delayed, &wildcard)
			} else if agent != "" && strings.EqualFold(productToken(value), agent) {
				forOwn, delayed = true, append(delayed, &own)
			}
			apply(func(g *group) { g.found = true })
		case "allow", "disallow":
			inRules, inAgents = true, false
			if value != "" {
				apply(func(g *group) { g.rules = append(g.rules, newRule(field == "allow", value)) })
			}
		case "crawl-delay":
			inAgents = false
			for _, g := range delayed {
				g.delay = max(g.delay, crawlDelay(value))
			}
		case "sitemap":
			if value != "" {
				robots.Sitemaps = append(robots.Sitemaps, value)
			}
		}
	}
	if !own.found {
		own = wildcard
	}
	robots.rules, robots.CrawlDelay = own.rules, own.delay
	return robots
}

// splitDirective returns a line's field, in lower case, and its value. It forgives a missing colon and the
// common misspellings, whose intent is plain.
func splitDirective(line string) (field, value string) {
	line, _, _ = strings.Cut(line, "#")
	field, value, found := strings.Cut(line, ":")
	if words := strings.Fields(line); !found && len(words) == 2 {
		field, value = words[0], words[1]
	}
	field = strings.ToLower(strings.TrimSpace(field))
	switch field {
	case "useragent", "user agent":
		field = "user-agent"
	case "dissallow", "dissalow", "disalow", "diasllow", "disallaw":
		field = "disallow"
	case "crawl delay", "crawldelay":
		field = "crawl-delay"
	case "site-map":
		field = "sitemap"
	}
	return field, strings.Trim(value, " \t")
}

// longestCrawlDelay keeps absurd values from overflowing a Duration.
const longestCrawlDelay = 365 * 24 * time.Hour

func crawlDelay(value string) time.Duration {
	value = strings.Replace(value, ",", ".", 1)
	number := value[:len(value)-len(strings.TrimLeft(value, "0123456789."))]
	if whole, _, _ := strings.Cut(number, "."); len(strings.TrimLeft(whole, "0")) > 7 {
		return longestCrawlDelay
	}
	cleaned, err := robotstxt.FromString("User-agent: *\nCrawl-delay: " + number + "\n")
	if err != nil {
		return 0
	}
	return cleaned.FindGroup("*").CrawlDelay
}

func productToken(text string) string {
	end := strings.IndexFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '-' && r != '_'
	})
	if end < 0 {
		return text
	}
	return text[:end]
}

// AgentToken returns the name by which robots.txt addresses a user agent: its first product, or the one after
// "compatible;" in a browser-like string.
func AgentToken(userAgent string) string {
	if _, after, found := strings.Cut(userAgent, "compatible;"); found {
		userAgent = after
	}
	return productToken(strings.TrimSpace(userAgent))
}

// oneSpelling returns the form in which paths are compared, where "*" and "$" are ordinary characters.
func oneSpelling(path string) string {
	return strings.ReplaceAll(strings.ReplaceAll(weburl.NormalizeEscapes(path), "*", "%2A"), "$", "%24")
}

func newRule(allow bool, pattern string) rule {
	r := rule{allow: allow, length: len(weburl.NormalizeEscapes(pattern))}
	pattern, r.anchored = strings.CutSuffix(pattern, "$")
	for literal := range strings.SplitSeq(pattern, "*") {
		r.literals = append(r.literals, oneSpelling(literal))
	}
	return r
}

func (r rule) matches(target string) bool {
	rest, ok := strings.CutPrefix(target, r.literals[0])
	if len(r.literals) == 1 || !ok {
		return ok && (!r.anchored || rest == "")
	}
	last := len(r.literals) - 1
	for _, literal := range r.literals[1:last] {
		if _, rest, ok = strings.Cut(rest, literal); !ok {
			return false
		}
	}
	if r.anchored {
		return strings.HasSuffix(rest, r.literals[last])
	}
	return strings.Contains(rest, r.literals[last])
}

// Allows reports whether a path with its query may be fetched. The longest matching rule decides, and Allow
// wins a tie.
func (r *Robots) Allows(target string) bool {
	if len(r.rules) == 0 || target == "/robots.txt" {
		return true
	}
	target = oneSpelling(target)
	allowed, longest := true, -1
	for _, rule := range r.rules {
		if (rule.length > longest || (rule.length == longest && rule.allow)) && rule.matches(target) {
			allowed, longest = rule.allow, rule.length
		}
	}
	return allowed
}
