package charset

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
)

const spaces = " \t\n\f\r"

// fromContentType finds "charset=" in a lower-case Content-Type.
func fromContentType(contentType string) (Charset, bool) { return labelAfter(contentType, "charset") }

// labelAfter reads the charset named by key=label, where the label may be quoted.
func labelAfter(text, key string) (Charset, bool) {
	for {
		var found bool
		_, text, found = strings.Cut(text, key)
		if !found {
			return "", false
		}
		text, found = strings.CutPrefix(strings.TrimLeft(text, spaces), "=")
		if found {
			break
		}
	}
	label := strings.TrimLeft(text, spaces)
	if label != "" && (label[0] == '"' || label[0] == '\'') {
		var closed bool
		label, _, closed = strings.Cut(label[1:], label[:1])
		if !closed {
			return "", false
		}
	} else if end := strings.IndexAny(label, spaces+";,"); end >= 0 {
		label = label[:end]
	}
	c, err := Lookup(label)
	return c, err == nil
}

// declared returns the charset that a document names in a meta element or an XML declaration.
func declared(body []byte) (Charset, bool) {
	c, found := fromXMLDeclaration(body)
	if !found {
		c, found = fromMeta(body, false)
	}
	if !found {
		c, found = fromMeta(body[:min(len(body), prescanSize)], true)
	}
	switch c {
	case UTF16LE, UTF16BE: // a declaration that could be read as ASCII is not in UTF-16
		c = UTF8
	case "x-user-defined":
		c = Windows1252
	}
	return c, found
}

func fromXMLDeclaration(body []byte) (Charset, bool) {
	body = bytes.TrimLeft(body, spaces)
	if !bytes.HasPrefix(body, []byte("<?xml")) {
		return "", false
	}
	declaration, _, _ := bytes.Cut(body[:min(len(body), 200)], []byte(">"))
	return labelAfter(strings.ToLower(string(declaration)), "encoding")
}

// prescanSize is how far a browser looks for a declaration before it parses, and so even within scripts.
// Here such a one counts only where the page has no other.
const prescanSize = 1024

func fromMeta(body []byte, withinScripts bool) (Charset, bool) {
	if !bytes.Contains(body, []byte("harset")) && !bytes.Contains(body, []byte("HARSET")) &&
		!bytes.Contains(body, []byte("harSet")) {
		return "", false
	}
	tokens := html.NewTokenizer(bytes.NewReader(body))
	for kind := tokens.Next(); kind != html.ErrorToken; kind = tokens.Next() {
		if withinScripts {
			tokens.NextIsNotRawText()
		}
		if kind != html.StartTagToken && kind != html.SelfClosingTagToken {
			continue
		}
		name, more := tokens.TagName()
		if string(name) != "meta" {
			continue
		}
		attributes := map[string]string{}
		for more {
			var key, value []byte
			key, value, more = tokens.TagAttr()
			if _, repeated := attributes[string(key)]; !repeated {
				attributes[string(key)] = strings.ToLower(string(value))
			}
		}
		if label, found := attributes["charset"]; found {
			if c, err := Lookup(label); err == nil {
				return c, true
			}
		} else if c, found := fromContentType(attributes["content"]); found && attributes["http-equiv"] == "content-type" {
			return c, true
		}
	}
	return "", false
}
