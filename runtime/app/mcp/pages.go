package mcp

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/html"

	"scrape/runtime/extract/markdown"
	"scrape/runtime/fetch"
	"scrape/runtime/web/document"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// pageChoice is the arguments that choose a page.
type pageChoice struct {
	URL     string `json:"url"`
	Script  string `json:"script,omitempty" jsonschema:"use this script's settings, login and cache"`
	Render  bool   `json:"render,omitempty" jsonschema:"run the page's JavaScript in a browser"`
	Refresh bool   `json:"refresh,omitempty" jsonschema:"ask the site even if the page is cached"`
}

type fetchArguments struct {
	pageChoice
	Format string `json:"format,omitempty" jsonschema:"markdown (the default), or html for the body as it is sent"`
	Offset uint   `json:"offset,omitempty" jsonschema:"where to go on in a long page"`
}

type selectArguments struct {
	pageChoice
	CSS   string `json:"css" jsonschema:"a CSS selector"`
	Limit uint   `json:"limit,omitempty" jsonschema:"how many matches to show; 10 by default"`
}

type suggestArguments struct {
	pageChoice
	Text string `json:"text" jsonschema:"a value as the page shows it"`
}

func (s *server) addPageTools() {
	addTool(s, &sdk.Tool{Name: "fetch", Annotations: readOnly(), Description: "Get a page, from the cache if it is there. A long one comes in parts."}, s.fetch)
	addTool(s, &sdk.Tool{Name: "select", Annotations: readOnly(), Description: "Try a CSS selector on a page: the count of matches, and the text, link and HTML of the first."}, s.selectIn)
	addTool(s, &sdk.Tool{Name: "suggest", Annotations: readOnly(), Description: "Find CSS selectors for the elements of a page that show a text."}, s.suggest)
}

// page returns with an error what the site has said, if anything.
func (s *server) page(c *call, choice pageChoice) (page *fetch.Response, root dom.Node, said string, err error) {
	url, err := weburl.ParseTyped(choice.URL)
	if err == nil && choice.Script != "" {
		choice.Script, err = scriptPath(choice.Script)
	}
	if err != nil {
		return nil, root, "", err
	}
	c.Options.Refresh = choice.Refresh
	if choice.Render {
		c.Overrides = append(c.Overrides, "render=true")
	}
	s.fetching.Lock()
	defer s.fetching.Unlock()
	page, err = c.FetchPage(c.ctx, choice.Script, url)
	if failed, isFailure := errors.AsType[*fetch.Error](err); isFailure && failed.Response != nil {
		return nil, root, failed.Response.Excerpt() + "\n" + failed.Response.Obstacle(), err
	} else if isFailure {
		return nil, root, failed.Rule, err
	} else if err != nil {
		return nil, root, "", err
	}
	document, err := page.Document()
	if err != nil {
		return nil, root, page.Excerpt(), err
	}
	return page, document.Root(), "", nil
}

func (s *server) fetch(c *call, a fetchArguments) (string, error) {
	if a.Format != "" && a.Format != "markdown" && a.Format != "html" {
		return "", fmt.Errorf("format: got %q, want markdown or html", a.Format)
	}
	page, root, said, err := s.page(c, a.pageChoice)
	if err != nil {
		return said, err
	}
	text, err := contentOf(c, page, root, a.Format == "html")
	if err != nil {
		return "", err
	}
	text = secret.MaskValues(text) // before it is cut, which might halve one
	from := len(startOf(text, int(min(a.Offset, uint(len(text))))))
	part := startOf(text[from:], longestPart)
	head := fmt.Sprintf("HTTP %d, %s, %s, from the %s\n", page.Status, weburl.Redact(page.Final.String()), page.Header.Get("Content-Type"), map[bool]string{true: "cache", false: "site"}[page.FromCache])
	if advice := page.Obstacle(); advice != "" {
		head += advice + "\n"
	}
	if end := from + len(part); end < len(text) {
		head += fmt.Sprintf("This is up to byte %d of %d; for more, give the offset %[1]d.\n", end, len(text))
	}
	return head + "\n" + part, nil
}

// contentOf gives a PDF or a workbook as Markdown in any case, and JSON and other text as it is.
func contentOf(c *call, page *fetch.Response, root dom.Node, asSent bool) (string, error) {
	converted, err := page.Content().Page(c.ctx)
	switch isBinary := document.IsBinary(page.Body); {
	case err != nil && (isBinary || !asSent):
		return "", err
	case converted != nil && (isBinary || !asSent):
		return markdown.Of(converted.Root())
	case page.IsBinary():
		return page.Excerpt(), nil
	case asSent || !strings.Contains(page.Header.Get("Content-Type"), "html"):
		return page.Text(), nil
	}
	return markdown.Of(root)
}

func (s *server) selectIn(c *call, a selectArguments) (string, error) {
	const longestText, longestMarkup = 300, 700
	selector, err := dom.Compile(a.CSS)
	if err != nil {
		return "", err
	}
	page, root, said, err := s.page(c, a.pageChoice)
	if err != nil {
		return said, err
	}
	var shown strings.Builder
	count := uint(0)
	for match := range root.Select(selector) {
		count++
		if count > cmp.Or(a.Limit, 10) || shown.Len() > longestPart {
			continue
		}
		fmt.Fprintf(&shown, "\n\n%d. text: %s", count, cut(secret.MaskValues(match.Text()), longestText))
		if link, isLink := match.Link(); isLink {
			shown.WriteString("\n   link: " + cut(secret.MaskValues(link.String()), longestText))
		}
		var markup strings.Builder
		_ = html.Render(&markup, match.Raw()) // a Builder cannot fail
		shown.WriteString("\n   html: " + cut(dom.Fold(secret.MaskValues(markup.String())), longestMarkup))
	}
	if count == 0 {
		return strings.TrimSpace("Nothing matches. " + page.Obstacle()), nil
	}
	return fmt.Sprint("matches: ", count, shown.String()), nil
}

func (s *server) suggest(c *call, a suggestArguments) (string, error) {
	page, root, said, err := s.page(c, a.pageChoice)
	if err != nil {
		return said, err
	}
	return cmp.Or(strings.Join(root.Suggest(a.Text), "\n"), strings.TrimSpace("No element shows that text. "+page.Obstacle())), nil
}
