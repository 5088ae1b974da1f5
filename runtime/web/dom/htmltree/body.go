package htmltree

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

func (b *builder) textInBody(text string) {
	if top := b.top(); (top.atom == atom.Pre || top.atom == atom.Listing) && top.node.FirstChild == nil {
		text = withoutFirstNewline(text)
		if text == "" {
			return
		}
	}
	b.reopenFormatting()
	b.addText(text)
}

func (b *builder) startInBody(t *tag) {
	switch {
	case t.traits&block != 0:
		b.closeParagraph()
		b.openElement(t)
	case t.traits&formats != 0:
		b.openFormatting(t)
	case t.traits&ownRule != 0:
		b.startByOwnRule(t)
	case t.traits&heading != 0:
		b.closeParagraph()
		if b.top().traits&heading != 0 {
			b.pop()
		}
		b.openElement(t)
	case t.traits&metadata != 0:
		b.addMetadata(t)
	case t.traits&tablePart == 0:
		b.openInline(t)
	}
}

func (b *builder) openInline(t *tag) {
	b.reopenFormatting()
	b.openElement(t)
}

func (b *builder) startByOwnRule(t *tag) {
	switch t.atom {
	case atom.Li, atom.Dd, atom.Dt:
		b.closeListItem(t)
		b.closeParagraph()
		b.openElement(t)
	case atom.Input:
		b.closeAt(b.find(atom.Select, bounds))
		fallthrough
	case atom.Area, atom.Br, atom.Embed, atom.Img, atom.Keygen, atom.Wbr:
		b.reopenFormatting()
		b.addElement(t)
	case atom.Image:
		t.kind = kindOf("img")
		b.startInBody(t)
	case atom.Param, atom.Source, atom.Track:
		b.addElement(t)
	case atom.Hr:
		b.closeParagraph()
		if b.find(atom.Select, bounds) > 0 {
			b.closeImplicit(0)
		}
		b.addElement(t)
	case atom.Table:
		if !b.quirks {
			b.closeParagraph()
		}
		b.openElement(t)
		b.mode = inTable
	case atom.Form, atom.Button, atom.Select, atom.Option, atom.Optgroup:
		b.startControl(t)
	case atom.Xmp:
		b.closeParagraph()
		b.reopenFormatting()
		fallthrough
	case atom.Textarea, atom.Iframe, atom.Noembed:
		b.addRawElement(t)
	case atom.Noscript:
		b.openInline(t)
	case atom.Applet, atom.Marquee, atom.Object:
		b.openInline(t)
		b.formatting = append(b.formatting, nil)
	case atom.Rb, atom.Rtc, atom.Rp, atom.Rt:
		b.startRubyPart(t)
	case atom.Svg:
		b.reopenFormatting()
		b.openSVGElement(t)
	case atom.Html:
		b.mergeAttributes(1, t)
	case atom.Body:
		b.mergeAttributes(2, t)
	case atom.Frameset, atom.Math, atom.Plaintext:
		decline()
	}
}

// closeListItem closes the li, or the dd or dt, that a new one follows.
func (b *builder) closeListItem(t *tag) {
	for i := len(b.open) - 1; i > 0; i-- {
		switch open := &b.open[i]; {
		case open.atom == t.atom, open.traits&t.traits&definition != 0:
			b.closeAt(i)
			return
		case open.traits&special != 0 && open.atom != atom.Address && open.atom != atom.Div && open.atom != atom.P:
			return
		}
	}
}

func (b *builder) startControl(t *tag) {
	switch t.atom {
	case atom.Form:
		if b.form == nil || b.templates > 0 {
			b.closeParagraph()
			if form := b.openElement(t); b.templates == 0 {
				b.form = form
			}
		}
		return
	case atom.Button:
		b.closeAt(b.find(atom.Button, bounds))
	case atom.Select:
		if b.closeAt(b.find(atom.Select, bounds)) {
			return
		}
	default:
		switch inSelect := b.find(atom.Select, bounds) > 0; {
		case inSelect && t.atom == atom.Option:
			b.closeImplicit(atom.Optgroup)
		case inSelect:
			b.closeImplicit(0)
		case b.top().atom == atom.Option:
			b.pop()
		}
	}
	b.openInline(t)
}

func (b *builder) startRubyPart(t *tag) {
	switch {
	case b.find(atom.Ruby, bounds) == 0:
	case t.atom == atom.Rp || t.atom == atom.Rt:
		b.closeImplicit(atom.Rtc)
	default:
		b.closeImplicit(0)
	}
	b.openElement(t)
}

// mergeAttributes gives the html or body at a position of the stack the new attributes of a repeated tag.
func (b *builder) mergeAttributes(position int, t *tag) {
	if b.templates > 0 || position >= len(b.open) || b.open[position].atom != t.atom {
		return
	}
	element := b.open[position].node
	for _, a := range t.attributes {
		if !hasKey(element.Attr, a.Key) {
			element.Attr = append(element.Attr, html.Attribute{Key: a.Key, Val: a.Val})
		}
	}
	if len(element.Attr) > manyAttributes {
		decline()
	}
}

func (b *builder) endInBody(t *tag) {
	switch {
	case t.atom == atom.P:
		if b.top().traits&withinParagraph == 0 {
			b.startTag(t)
		}
		b.closeParagraph()
	case t.traits&(block|definition) != 0, t.atom == atom.Button, t.atom == atom.Select:
		b.closeAt(b.find(t.atom, bounds))
	case t.atom == atom.Li:
		b.closeAt(b.find(atom.Li, bounds|boundsList))
	case t.traits&heading != 0:
		b.closeAt(b.findAny(heading, bounds))
	case t.traits&formats != 0:
		b.closeFormatting(t.kind)
	case t.atom == atom.Body, t.atom == atom.Html:
		if b.find(atom.Body, bounds) == 0 {
			break
		}
		b.mode = afterBody
		if t.atom == atom.Html {
			b.mode = afterAfterBody
		}
	case t.atom == atom.Form:
		b.closeForm()
	case t.atom == atom.Applet, t.atom == atom.Marquee, t.atom == atom.Object:
		if b.closeAt(b.find(t.atom, bounds)) {
			b.forgetFormattingToMarker()
		}
	case t.atom == atom.Br:
		b.startTag(t)
	case t.atom == atom.Template:
		b.closeTemplate()
	default:
		b.closeInline(t.name)
	}
}

func (b *builder) closeForm() {
	position := b.find(atom.Form, bounds)
	if b.templates > 0 {
		b.closeAt(position)
		return
	}
	form := b.form
	b.form = nil
	if position > 0 && b.open[position].node == form {
		b.closeImplicit(0)
		b.removeOpen(form)
	}
}

// closeInline closes the innermost element of that name, unless a special one is open within it.
func (b *builder) closeInline(name string) {
	for i := len(b.open) - 1; i > 0; i-- {
		if open := &b.open[i]; open.traits&foreign == 0 && open.node.Data == name {
			b.closeAt(i)
			return
		} else if open.traits&special != 0 {
			return
		}
	}
}
