package teach

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"scrape/runtime/app/learn"
	"scrape/runtime/app/workbench"
	"scrape/runtime/engine/frontier"
	"scrape/runtime/web/dom"
	"scrape/runtime/web/secret"
	"scrape/runtime/web/weburl"
)

// scraperLesson makes a script of clicks.
type scraperLesson struct {
	server *Server
	marks  history[[]mark]
	// learnt is for the marks as they are, and for this version of the pages; it is nil after a change.
	learnt  *learn.Scraper
	version int
}

// mark is what has been pointed at for one field, or for one of the two links.
type mark struct {
	learn.Pointed
	role     role
	isDetail bool
}

type role string

const (
	asField role = "field"
	asLink  role = "link"
	asNext  role = "next"
)

func newScraperLesson(s *Server) *scraperLesson { return &scraperLesson{server: s} }

func (l *scraperLesson) copyOf(p *page) *html.Node {
	return clone(p.root.Raw(), func(original, copied *html.Node) []*html.Node {
		if number, isElement := p.numbers[original]; isElement {
			setAttribute(copied, numberAttribute, strconv.Itoa(number))
		}
		return []*html.Node{copied}
	})[0]
}

// scraper returns what the marks teach.
func (l *scraperLesson) scraper() *learn.Scraper {
	pages := &l.server.pages
	if l.learnt != nil && l.version == pages.version {
		return l.learnt
	}
	taught := learn.Taught{Render: l.server.Render}
	for _, url := range l.server.URLs {
		taught.URLs = append(taught.URLs, url.String())
	}
	for _, m := range l.marks.now {
		switch {
		case m.role == asLink:
			taught.Link = m.Pointed
		case m.role == asNext:
			taught.Next = m.Pointed
		case m.isDetail:
			taught.DetailFields = append(taught.DetailFields, m.Pointed)
		default:
			taught.ListFields = append(taught.ListFields, m.Pointed)
		}
	}
	for _, p := range pages.all {
		if p.isReady() && p.isDetail {
			taught.Details = append(taught.Details, p.root)
		} else if p.isReady() {
			taught.Lists = append(taught.Lists, p.root)
		}
	}
	l.learnt, l.version = learn.FromPicks(taught), pages.version
	return l.learnt
}

// detailsShown is how many of the first page's detail pages are fetched. One more is of the second page's.
const detailsShown = 5

// wanted lists the page after the first, and the first few detail pages.
func (l *scraperLesson) wanted() (wishes []wish) {
	s, first := l.scraper(), l.server.pages.all[0]
	linked := func(p *page, most int) {
		for _, row := range s.Rows(p.root) {
			for _, link := range s.Links(row) {
				if w := (wish{link.Value, true, p.isPublic}); most > 0 && !slices.Contains(wishes, w) && l.isInScope(link.Value) {
					wishes, most = append(wishes, w), most-1
				}
			}
		}
	}
	linked(first, detailsShown)
	if next := s.NextLinks(first.root); len(next) > 0 && l.isInScope(next[0].Value) {
		wishes = append(wishes, wish{url: next[0].Value, isPublic: first.isPublic})
		if second := l.server.pages.find(next[0].Value, false); second != nil && second.isReady() {
			linked(second, 1)
		}
	}
	return wishes
}

// isInScope reports whether the script's follow would take a link.
func (l *scraperLesson) isInScope(link string) bool {
	host := frontier.WithoutWWW(weburl.FromSerialized(link).Host)
	return slices.ContainsFunc(l.server.URLs, func(start *weburl.URL) bool {
		final := l.server.pages.find(start.String(), false).root.Document().URL()
		return host == frontier.WithoutWWW(start.Host) || host == frontier.WithoutWWW(final.Host)
	})
}

// click is the body of the page's requests. Node is an element's number, and Role and Name choose a mark.
type click struct {
	Node        int
	Role        role
	Name, Value string
}

func (l *scraperLesson) change(action string, shown *page, body []byte) (any, error) {
	var c click
	if err := json.Unmarshal(body, &c); err != nil {
		return nil, err
	} else if c.Node < 0 || c.Node >= len(shown.elements) {
		return nil, errors.New("the page has no such element")
	}
	node := shown.root.Document().Wrap(shown.elements[c.Node])
	if action == "inspect" {
		return l.inspect(node, shown), nil
	}
	l.learnt = nil
	if l.marks.step(action) {
		return nil, nil
	}
	c.Name = strings.TrimSpace(c.Name)
	marks := slices.Clone(l.marks.now)
	i := slices.IndexFunc(marks, func(m mark) bool { return m.role == c.Role && m.Name == c.Name })
	if i < 0 && action == "pick" {
		i, marks = len(marks), append(marks, mark{learn.Pointed{Name: c.Name}, c.Role, shown.isDetail})
	} else if i < 0 {
		return nil, fmt.Errorf("there is no %s %s", c.Role, c.Name)
	}
	switch m := &marks[i]; action {
	case "pick":
		if err := l.addPick(m, node, c.Value, shown); err != nil {
			return nil, err
		}
	case "reject":
		m.Rejects = append(slices.Clip(m.Rejects), node)
		m.Picks = slices.DeleteFunc(slices.Clone(m.Picks), func(p learn.Pick) bool { return p.Node == node })
	case "many":
		m.IsMany = !m.IsMany
	case "remove":
		m.Picks = nil
	default:
		return nil, fmt.Errorf("there is no action %s", action)
	}
	l.marks.set(withoutEmpty(marks))
	return nil, nil
}

// withoutEmpty drops the marks that have no pick, and with the link its pages' fields.
func withoutEmpty(marks []mark) []mark {
	hasLink := slices.ContainsFunc(marks, func(m mark) bool { return m.role == asLink && len(m.Picks) > 0 })
	return slices.DeleteFunc(marks, func(m mark) bool { return len(m.Picks) == 0 || (m.isDetail && !hasLink) })
}

func (l *scraperLesson) addPick(m *mark, node dom.Node, value string, shown *page) error {
	anchor, link := linkAround(node)
	value = dom.Fold(value)
	switch {
	case m.isDetail != shown.isDetail:
		return fmt.Errorf("the %s pages have a field %s already; choose another name", map[bool]string{true: "detail", false: "list"}[m.isDetail], m.Name)
	case m.role == asLink || m.role == asNext:
		if link == "" || shown.isDetail || m.Name != "" {
			return errors.New("choose a link on a list page")
		} else if !l.isInScope(link) {
			return errors.New("that link leads to another host, where follow does not go; add the host to the script's hosts by hand")
		}
		node, value = anchor, link
	case m.role != asField || m.Name == "":
		return errors.New("give the field a name")
	case value == "":
		return errors.New("that element has no text; choose another, or a wider one")
	case value == link:
		node = anchor
	case value != pictureOf(node) && !strings.Contains(node.Text(), value):
		return errors.New("the value must be the element's text, or a part of it")
	}
	pick := learn.Pick{Node: node, Value: value}
	if len(m.Picks) == 0 && m.role == asField {
		hasRows := shown.isDetail || slices.ContainsFunc(l.marks.now, func(other mark) bool { return other.role == asLink || (other.IsMany && other.MayMakeRows) })
		isFirst := !slices.ContainsFunc(l.marks.now, func(other mark) bool { return other.role == asField })
		isRow, isOfList := !hasRows && learn.IsInRow(pick), learn.IsOneOfSeveral(pick)
		m.MayMakeRows = !hasRows && (isFirst || (isRow && !isOfList))
		m.IsMany = isRow || isOfList
	}
	m.Picks = append(slices.Clip(m.Picks), pick)
	m.Rejects = slices.DeleteFunc(slices.Clone(m.Rejects), func(reject dom.Node) bool { return reject == node })
	return nil
}

// linkAround returns the link that an element is or lies in, with its URL or "".
func linkAround(node dom.Node) (dom.Node, string) {
	for exists := true; exists; node, exists = node.Parent() {
		if link, isLink := node.Link(); node.Tag() == "a" && isLink && link.IsHTTP() {
			return node, link.String()
		}
	}
	return node, ""
}

func pictureOf(node dom.Node) string {
	if link, isLink := node.Link(); node.Tag() == "img" && isLink {
		return link.String()
	}
	return ""
}

// inspected is what can be made of an element.
type inspected struct {
	Value string `json:"value"`
	Link  string `json:"link"`
	Name  string `json:"name"`
}

func (l *scraperLesson) inspect(node dom.Node, shown *page) inspected {
	_, link := linkAround(node)
	name := learn.SuggestName(node)
	if slices.ContainsFunc(l.marks.now, func(m mark) bool { return m.Name == name && m.isDetail != shown.isDetail }) {
		name = ""
	}
	return inspected{cmp.Or(pictureOf(node), node.Text()), link, name}
}

func (l *scraperLesson) files() (map[string][]byte, error) {
	s := l.scraper()
	fields := slices.Concat(s.Fields, s.Details)
	if i := slices.IndexFunc(fields, func(f learn.Field) bool { return f.Rules == nil }); i >= 0 {
		return nil, fmt.Errorf("no rule gives the field %s; remove it, or undo", fields[i].Name)
	} else if len(fields) == 0 {
		return nil, errors.New("there is no field yet; click a value, and name it")
	} else if !s.HasDetails && slices.ContainsFunc(l.marks.now, func(m mark) bool { return m.role == asLink }) {
		return nil, errors.New("no selector gives just those links to detail pages; remove them, or undo")
	}
	return map[string][]byte{l.server.Script: []byte(s.Script())}, nil
}

// afterSaving records the script's tests.
func (l *scraperLesson) afterSaving() func(context.Context) (string, bool) {
	return func(ctx context.Context) (string, bool) {
		const pagesRecorded = 3
		var said strings.Builder
		bench := &workbench.Bench{Session: l.server.Session, Path: l.server.Script, Out: &said}
		passed, err := bench.RecordAnew(ctx, pagesRecorded)
		if err != nil {
			return "Its tests are not recorded: " + secret.Mask(err.Error()), false
		} else if !passed {
			return strings.TrimSpace(said.String()), false
		}
		return said.String() + "Next: scrape run " + l.server.Script, true
	}
}
