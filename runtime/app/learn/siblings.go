package learn

import (
	"maps"
	"path"
	"slices"
	"strings"

	"scrape/runtime/web/dom"
	"scrape/runtime/web/weburl"
)

// shapeOfURL is the same for URLs that differ only in their parameters' values, in what holds a digit, and in their last
// name. Pages of one template mostly do.
func shapeOfURL(url *weburl.URL) string {
	segments := strings.Split(strings.TrimSuffix(url.Path, "/"), "/")
	for i, segment := range segments {
		if (i == len(segments)-1 && url.Query == "") || strings.ContainsAny(segment, "0123456789") || strings.Count(segment, "-") > 1 {
			segments[i] = "*" + path.Ext(strings.TrimRight(segment, "0123456789."))
		}
	}
	var names []string
	for parameter := range strings.SplitSeq(url.Query, "&") {
		name, _, _ := strings.Cut(parameter, "=")
		names = append(names, name)
	}
	return url.Origin() + strings.Join(segments, "/") + strings.Join(names, "&")
}

func linksOf(page dom.Node) (links []*weburl.URL) {
	for _, anchor := range (Rule{CSS: "a[href]"}).matches(page) {
		if link, isLink := anchor.Link(); isLink && link.IsHTTP() {
			links = append(links, link.WithoutFragment())
		}
	}
	return links
}

// actions are words of links that do something, which learning must not set off.
var actions = strings.Fields("logout logoff signout log-out sign-out log_out sign_out delete remove unsubscribe cart")

// SiblingURLs returns up to most links of some pages that look like the examples' URLs, from all over their list.
func SiblingURLs(examples []Example, pages []dom.Node, most int) (chosen []*weburl.URL) {
	shapes, seen := map[string]bool{}, map[string]bool{}
	for _, e := range examples {
		shapes[shapeOfURL(e.URL)], seen[e.URL.Canonical()] = true, true
	}
	var all []*weburl.URL
	for _, page := range pages {
		for _, link := range linksOf(page) {
			acts := slices.ContainsFunc(actions, func(word string) bool { return strings.Contains(strings.ToLower(link.Target()), word) })
			if shapes[shapeOfURL(link)] && !seen[link.Canonical()] && !acts {
				all, seen[link.Canonical()] = append(all, link), true
			}
		}
	}
	for i := range min(most, len(all)) {
		chosen = append(chosen, all[i*len(all)/min(most, len(all))])
	}
	return chosen
}

// ListURL returns the nearest page above an example's that it links to, which is likely to list its siblings, or nil.
func ListURL(e Example) (nearest *weburl.URL) {
	for _, link := range linksOf(e.Page) {
		folder := strings.TrimSuffix(strings.TrimSuffix(link.Path, "index.html"), "/") + "/"
		if link.Origin() == e.URL.Origin() && link.Query == "" && link.Path != e.URL.Path && strings.HasPrefix(e.URL.Path, folder) && (nearest == nil || len(link.Path) > len(nearest.Path)) {
			nearest = link
		}
	}
	return nearest
}

// AreSiblings reports whether two pages share most of their kinds of element.
func AreSiblings(a, b dom.Node) bool {
	kindsIn := func(page dom.Node) map[string]bool {
		kinds := map[string]bool{}
		for n := range dom.Elements(page.Raw()) {
			if n.Parent != nil {
				class, _, _ := strings.Cut(dom.Attr(n, "class"), " ")
				kinds[n.Parent.Data+" "+n.Data+"."+strings.TrimRight(class, "0123456789")] = true
			}
		}
		return kinds
	}
	first, second := kindsIn(a), kindsIn(b)
	total := len(first) + len(second)
	maps.DeleteFunc(first, func(kind string, _ bool) bool { return !second[kind] })
	return 2*len(first)*100 >= 65*total
}
