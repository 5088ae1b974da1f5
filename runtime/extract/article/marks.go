package article

import (
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"scrape/runtime/extract/markup"
	"scrape/runtime/web/dom"
)

// mark is what an element's tag and names say of it.
type mark int

const (
	unmarked mark = iota
	// body is named as an article's text.
	body
	// furniture stands around or within an article: menus, captions, bylines, adverts.
	furniture
	// rival holds prose that is not the article's: comments, teasers, notices.
	rival
)

var (
	rivalWords = sync.OnceValue(func() markup.Set {
		return markup.NewSet(`comment comments commentlist respond disqus replies comentarios comentario kommentare commentaires commenti
			related relatedposts recommended recommendations recirc recirculation outbrain taboola trending popular teaser teasers
			cookie cookies consent gdpr modal popup newsletter footer yarpp`)
	})
	furnitureWords = sync.OnceValue(func() markup.Set {
		return markup.NewSet(`nav navbar navigation menu breadcrumb breadcrumbs sidebar aside rail widget share sharing sharedaddy shares social
			ad ads advert advertisement advertising adsbygoogle sponsor sponsored promo promotion banner caption credit credits byline author bio
			meta tags date dateline timestamp subscribe subscription signup login toolbar tools pagination pager masthead skip print
			gallery slideshow carousel copyright disclaimer rating likes follow readmore cta toc pullquote excerpt hidden nocontent`)
	})
	// pointerWords head the lists that lead to other stories.
	pointerWords = sync.OnceValue(func() markup.Set {
		return markup.NewSet(`related more also recommended popular trending latest recent top next stories articles posts news share follow tags
			topics categories archives menu navigation mehr auch aussi también também anche ook также`)
	})
	frameWords = sync.OnceValue(func() markup.Set { return markup.NewSet("caption credit credits gallery slideshow carousel") })
	labels     = sync.OnceValue(func() markup.Set {
		return markup.NewSet(`advertisement advert ad sponsored anzeige werbung publicité publicidad publicidade pubblicità реклама reklama 広告 广告
			read_more related related_articles related_stories share share_this loading story_continues_below article_continues_below
			continue_reading_below`)
	})
	// appeals are to the reader, at an article's ends.
	appeals   = "follow us|follow him|follow her|follow @|subscribe to|sign up for|our newsletter|share this|share it|like this story|all rights reserved"
	bodyNames = "articlebody|articlecontent|articletext|entrycontent|entrybody|entrytext|postcontent|postbody|posttext|storybody|" +
		"storycontent|storytext|contentbody|bodycontent|bodytext|newstext|newsbody|newscontent"
)

// isNeverText reports whether nothing in an element can be part of an article.
func isNeverText(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Button, atom.Select, atom.Textarea, atom.Svg, atom.Video, atom.Audio, atom.Object, atom.Canvas, atom.Noscript, atom.Dialog:
		return true
	case atom.Label: // but a list may be one to tick off
		return n.Parent.DataAtom != atom.Li
	case atom.A:
		if isPermalink(n) {
			return true
		}
	case atom.Td, atom.Span:
		if class := dom.Attr(n, "class"); class == "gutter" || strings.HasPrefix(class, "lineno") {
			return true
		}
	case atom.Html, atom.Body:
		return false
	}
	return dom.IsInvisible(n)
}

// isPermalink knows the sign by which a heading links to itself.
func isPermalink(n *html.Node) bool {
	if n == nil || !strings.HasPrefix(dom.Attr(n, "href"), "#") {
		return false
	}
	text, _ := markup.Glimpse(n, 4)
	return text == "¶" || text == "#" || text == "§" || text == "\uf0c1" || text == "🔗"
}

// isNamedForItsSubject knows a heading, or a part of a manual, whose id is made from its title.
func isNamedForItsSubject(n *html.Node) bool {
	heading := n.FirstChild
	for left := 3; heading != nil && !isHeading(heading) && left > 0; left-- {
		heading = heading.NextSibling
	}
	return isHeading(n) || (heading != nil && isHeading(heading) &&
		(isPermalink(heading.LastChild) || (n.DataAtom == atom.Section && !markup.ContainsAny(dom.Attr(n, "id"), "comment|related"))))
}

// framesPictures reports whether an element is named only as the frame of a picture is.
func framesPictures(n *html.Node) (found bool) {
	for word := range markup.Words(markup.Attrs(n, "class", "id")) {
		if furnitureWords()[word] && !frameWords()[word] {
			return false
		}
		found = found || frameWords()[word]
	}
	return found
}

func markOf(n *html.Node) mark {
	switch n.DataAtom {
	case atom.Html, atom.Body:
		return unmarked
	case atom.Nav, atom.Aside, atom.Figcaption, atom.Header, atom.Address:
		return furniture
	case atom.Footer:
		return rival
	}
	if len(n.Attr) == 0 {
		return unmarked
	} else if strings.Contains(dom.Attr(n, "itemprop"), "articleBody") {
		return body
	}
	found, names := unmarked, markup.Attrs(n, "class", "itemprop", "role")
	if id := markup.Attrs(n, "id"); id != "" && !isNamedForItsSubject(n) {
		names += id
	}
	for name := range strings.FieldsSeq(names) {
		found = max(found, markOfName(name))
	}
	return found
}

func markOfName(name string) mark {
	found, joined := unmarked, ""
	for word := range markup.Words(name) {
		switch {
		case word == "has" || word == "with" || word == "no" || (joined == "" && (word == "tag" || word == "category")):
			return found // what follows is a state or a subject, as in "has-sidebar" and "tag-social-media"
		case rivalWords()[word]:
			return rival
		case furnitureWords()[word]:
			found = furniture
		}
		joined += word
	}
	switch {
	case name == "sr-only" || name == "screen-reader-text" || name == "complementary":
		return furniture
	case found == unmarked && markup.ContainsAny(joined, bodyNames):
		return body
	}
	return found
}
