package htmltree

import "golang.org/x/net/html/atom"

// advanceTowardsBody acts on the tag that the source has left out, and so enters the next mode.
func (b *builder) advanceTowardsBody() {
	switch b.mode {
	case initial:
		b.quirks, b.mode = true, beforeHTML
	case beforeHTML:
		b.openElement(implied(atom.Html))
		b.mode = beforeHead
	case beforeHead:
		b.head, b.mode = b.openElement(implied(atom.Head)), inHead
	case inHeadNoscript:
		b.pop()
		b.mode = inHead
	case inHead:
		b.pop()
		b.mode = afterHead
	case afterHead:
		b.openElement(implied(atom.Body))
		b.mode = inBody
	}
}

// startBeforeBody, like every mode's function that returns a bool, reports whether it is done with the tag.
func (b *builder) startBeforeBody(t *tag) bool {
	switch {
	case b.mode == beforeHTML && t.atom == atom.Html:
		b.openElement(t)
		b.mode = beforeHead
	case b.mode >= beforeHead && t.atom == atom.Html:
		b.startInBody(t)
	case b.mode == beforeHead && t.atom == atom.Head:
		b.head, b.mode = b.openElement(t), inHead
	case b.mode >= inHead && t.atom == atom.Head, b.mode == inHeadNoscript && t.atom == atom.Noscript:
	case b.mode == inHead && t.atom == atom.Noscript:
		b.openElement(t)
		b.mode = inHeadNoscript
	case b.mode == inHead && t.traits&metadata != 0, b.mode == inHeadNoscript && fitsHeadNoscript(t):
		b.addMetadata(t)
	case b.mode == afterHead && t.traits&metadata != 0:
		b.push(b.head, atom.Head, special)
		b.addMetadata(t)
		b.removeOpen(b.head)
	case b.mode == afterHead && t.atom == atom.Body:
		b.openElement(t)
		b.mode = inBody
	default:
		b.advanceTowardsBody()
		return false
	}
	return true
}

func fitsHeadNoscript(t *tag) bool {
	return t.traits&metadata != 0 && t.atom != atom.Base && t.atom != atom.Script && t.atom != atom.Template && t.atom != atom.Title
}

func (b *builder) endBeforeBody(t *tag) bool {
	switch {
	case b.mode == inHead && t.atom == atom.Head, b.mode == inHeadNoscript && t.atom == atom.Noscript:
		b.advanceTowardsBody()
	case b.mode == initial, t.atom == atom.Br,
		b.mode != inHeadNoscript && (t.atom == atom.Body || t.atom == atom.Html),
		b.mode <= beforeHead && t.atom == atom.Head:
		b.advanceTowardsBody()
		return false
	}
	return true
}

func (b *builder) textBeforeBody(text string) {
	rest := trimSpace(text)
	if rest != "" && b.mode == inHeadNoscript {
		b.advanceTowardsBody()
	}
	if b.mode >= inHead {
		b.addText(text[:len(text)-len(rest)])
	}
	if rest != "" {
		for b.mode != inBody {
			b.advanceTowardsBody()
		}
		b.textInBody(rest)
	}
}

func (b *builder) addMetadata(t *tag) {
	switch t.atom {
	case atom.Script, atom.Style, atom.Title, atom.Noframes:
		b.addRawElement(t)
	case atom.Template:
		if b.findAny(foreign, 0) > 0 {
			decline()
		}
		b.openElement(t)
		b.formatting, b.mode = append(b.formatting, nil), inTemplate
		b.templates++
		b.slabs.HasTemplate = true
	default:
		b.addElement(t)
	}
}

func (b *builder) startInTemplate(t *tag) bool {
	switch {
	case t.traits&tablePart != 0, t.atom == atom.Template:
		decline()
	case t.traits&metadata != 0:
		b.addMetadata(t)
		return true
	}
	b.mode = inBody
	return false
}

func (b *builder) closeTemplate() {
	if b.closeAt(b.find(atom.Template, 0)) {
		b.templates--
		b.forgetFormattingToMarker()
		b.resetMode()
	}
}
