// Package polite decides whether and when a host may be asked for something: robots.txt, the per-host gate and
// the breaker.
//
// temoto/robotstxt reads Crawl-delay and Sitemap, from the file's cleaned lines: one odd line would make it reject the
// whole. Choosing groups and matching rules is not left to it, because it departs from RFC 9309 there: its wildcards
// are unanchored, ties go to the first rule, and agents match by prefix. sony/gobreaker is not used because it cannot tell
// when it will admit a probe, which the scheduler needs to know.
package polite

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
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
	// line is its number in the file, and pattern as it is written there.
	line    int
	pattern string
}

type group struct {
	rules []rule
	found bool
	// longest is the greatest Crawl-delay so far, in seconds.
	longest float64
}

// ParseRobots reads a robots.txt for the agent with the given product token. It rejects no input.
func ParseRobots(text []byte, agent string) *Robots {
	var own, wildcard group
	// current holds those of the two that the latest rules are for. Crawl-delay does not end a group, by the RFC, but
	// its authors mean it only for those just above it.
	var current, above []*group
	// cleaned is the file for temoto. It begins with a group for nobody, which takes any lines that belong to none.
	cleaned := []string{"User-agent: " + otherAgent, endOfAgents}
	inRules, inAgents := false, false
	for i, line := range strings.Split(lineEnds.Replace(string(bytes.TrimLeft(text, "\xef\xbb\xbf"))), "\n") {
		switch field, value := splitDirective(line); field {
		case "user-agent":
			if inRules {
				current, inRules = nil, false
			}
			if !inAgents {
				above, inAgents = nil, true
			}
			name, named := otherAgent, &group{}
			if words := strings.Fields(value); len(words) > 0 && words[0] == "*" {
				name, named = "*", &wildcard
			} else if agent != "" && strings.EqualFold(productToken(value), agent) {
				name, named = ownAgent, &own
			}
			if name != otherAgent && !slices.Contains(above, named) {
				named.found, current, above = true, append(slices.DeleteFunc(current, func(g *group) bool { return g == named }), named), append(above, named)
			}
			cleaned = append(cleaned, "User-agent: "+name)
		case "allow", "disallow":
			inRules, inAgents, cleaned = true, false, append(cleaned, endOfAgents)
			for _, g := range current {
				if value != "" {
					g.rules = append(g.rules, newRule(field == "allow", value, i+1))
				}
			}
		case "crawl-delay":
			inAgents, cleaned = false, append(cleaned, cleanDelay(value, above))
		case "sitemap":
			if value != "" {
				cleaned = append(cleaned, "Sitemap: "+strings.Join(strings.Fields(value), "%20"))
			}
		}
	}
	chosen, name := own, ownAgent
	if !own.found {
		chosen, name = wildcard, "*"
	}
	robots := &Robots{rules: chosen.rules}
	if read, err := robotstxt.FromString(strings.Join(append(cleaned, endOfAgents), "\n")); err == nil { // no cleaned line is odd
		robots.CrawlDelay, robots.Sitemaps = read.FindGroup(name).CrawlDelay, read.Sitemaps
	}
	return robots
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// In the cleaned file, agents have names of which neither begins the other, and a rule only ends a list of them.
const ownAgent, otherAgent, endOfAgents = "own", "foreign", "Allow: /"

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

// cleanDelay returns a Crawl-delay line with the number that a value such as "10s" or "0,5" begins with. temoto
// takes an agent's last line, so that is raised to its longest.
func cleanDelay(value string, groups []*group) string {
	value = strings.Replace(value, ",", ".", 1)
	seconds, _ := strconv.ParseFloat(value[:len(value)-len(strings.TrimLeft(value, "0123456789."))], 64) // what is no number is 0
	for _, g := range groups {
		g.longest = max(g.longest, seconds)
		seconds = g.longest
	}
	return fmt.Sprintf("Crawl-delay: %f", min(seconds, longestCrawlDelay.Seconds()))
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

func newRule(allow bool, pattern string, line int) rule {
	r := rule{allow: allow, line: line, pattern: pattern, length: len(weburl.NormalizeEscapes(pattern))}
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

// Allows reports whether a path with its query may be fetched.
func (r *Robots) Allows(target string) bool { return r.Refusal(target) == "" }

// Refusal returns the line that keeps a path with its query from being fetched, with its number, or "". The longest
// matching rule decides, and Allow wins a tie.
func (r *Robots) Refusal(target string) string {
	if len(r.rules) == 0 || target == "/robots.txt" {
		return ""
	}
	target = oneSpelling(target)
	chosen := rule{allow: true, length: -1}
	for _, rule := range r.rules {
		if (rule.length > chosen.length || (rule.length == chosen.length && rule.allow)) && rule.matches(target) {
			chosen = rule
		}
	}
	if chosen.allow {
		return ""
	}
	return fmt.Sprintf("line %d, Disallow: %.200s", chosen.line, chosen.pattern)
}
