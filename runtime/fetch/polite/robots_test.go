package polite

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "scrape/runtime/testenv"
	"scrape/runtime/web/weburl"
)

func TestRFCCorpus(t *testing.T) {
	type robotsCase struct {
		ID, Robots, Agent, URL string
		Raw                    []byte `json:"robots_b64"`
		Allowed                bool
	}
	for _, c := range Cases[robotsCase](t, "robots") {
		if c.Raw == nil {
			c.Raw = []byte(c.Robots)
		}
		target := "/"
		if url, err := weburl.Parse(c.URL); err == nil {
			target = url.Target()
		}
		Equal(t, fmt.Sprintf("%s: %q for %s on %s", c.ID, c.Raw, c.Agent, c.URL), ParseRobots(c.Raw, c.Agent).Allows(target), c.Allowed)
	}
}

// TestRealFiles compares with the answers of another library, Protego.
func TestRealFiles(t *testing.T) {
	type fileCase struct {
		ID, File string
		Expected struct {
			Sitemaps   []string
			CrawlDelay map[string]float64 `json:"crawl_delay"`
			Checks     [][3]any
		}
	}
	checks, disagreements := 0, 0
	for _, c := range Cases[fileCase](t, "robots-files") {
		text := Gunzip(t, Corpus(t, "robots-files", c.File))
		Equal(t, c.ID+" sitemaps", strings.Join(ParseRobots(text, "x").Sitemaps, " "), strings.Join(c.Expected.Sitemaps, " "))
		for agent, seconds := range c.Expected.CrawlDelay {
			Equal(t, c.ID+" Crawl-delay for "+agent, ParseRobots(text, agent).CrawlDelay.Seconds(), seconds)
		}
		for _, check := range c.Expected.Checks {
			name := fmt.Sprint(c.ID, " ", check[0], " ", check[1])
			agrees := ParseRobots(text, check[0].(string)).Allows(check[1].(string)) == check[2]
			checks++
			if !agrees {
				disagreements++
			}
			// Where the RFC departs from Protego on these files, it disallows.
			explained := byTheRFC[fmt.Sprint(c.ID, " ", check[0])] != "" && check[2] == true
			Equal(t, name+" agrees, or the RFC explains it", agrees || explained, true)
		}
	}
	Equal(t, "answers that differ", fmt.Sprint(disagreements, " of ", checks), "62 of 2291")
}

const (
	sameGroup  = "2.2.4: a Crawl-delay line does not end a group, so the agent shares the rules of the agents named next"
	emptyQuery = `2.2.2: the "?" of an empty query is part of what is matched`
	reserved   = `2.2.2: "=" and "&" in a path match the same octets in a rule`
)

// byTheRFC explains, by file and agent, the answers that differ from Protego's.
var byTheRFC = map[string]string{
	"www.cdjapan.co.jp msnbot": sameGroup, "artofmanliness.com Slurp": sameGroup, "artofmanliness.com bingbot": sameGroup,
	"gallica.bnf.fr examplebot": emptyQuery, "www.mathworks.com examplebot": emptyQuery,
	"www.lulus.com examplebot": reserved, "www.thestudentroom.co.uk examplebot": reserved, "www.capgemini.com examplebot": reserved,
}

func TestOddFiles(t *testing.T) {
	Equal(t, "after a BOM", ParseRobots([]byte("\ufeffUser-agent: *\nDisallow: /"), "scrape").Allows("/a"), false)
	Equal(t, "with a query", ParseRobots([]byte("User-agent: *\nDisallow: /p?z="), "scrape").Allows("/p?z=1&a=2"), false)
	for value, want := range map[string]time.Duration{"10s": 10 * time.Second, "0,5": time.Second / 2, "soon": 0, "-1": 0, "99999999999999": longestCrawlDelay} {
		Equal(t, value, ParseRobots([]byte("prose\nUser-agent: *\nCrawl-delay: "+value), "scrape").CrawlDelay, want)
	}
	Equal(t, "the longest of two", ParseRobots([]byte("User-agent: *\nCrawl-delay: 9\nUser-agent: *\nCrawl-delay: 1"), "scrape").CrawlDelay, 9*time.Second)
	Equal(t, "a prefix's delay", ParseRobots([]byte("Crawl-delay: 5\nUser-agent: scr\nCrawl-delay: 9"), "scrape").CrawlDelay, 0)
	Equal(t, "another agent's delay", ParseRobots([]byte("User-agent: *\nCrawl-delay: 1\nUser-agent: b\nCrawl-delay: 99"), "scrape").CrawlDelay, time.Second)
	Equal(t, "token", AgentToken("Mozilla/5.0 (compatible; My-Bot/2.1; +https://example.com)"), "My-Bot")
}

func FuzzRobots(f *testing.F) {
	f.Add([]byte("User-agent: *\nDisallow: /a*b$\nAllow: /%7e\nCrawl-delay: 1.5"), "/a-b")
	f.Fuzz(func(t *testing.T, text []byte, target string) {
		Equal(t, "a negative delay", ParseRobots(text, "scrape").CrawlDelay < 0, false)
		// One more Allow can make nothing stricter.
		if ParseRobots(text, "scrape").Allows(target) {
			Equal(t, "after one more Allow", ParseRobots(append(text, "\nAllow: /"...), "scrape").Allows(target), true)
		}
	})
}
