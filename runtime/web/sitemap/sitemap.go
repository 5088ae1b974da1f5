// Package sitemap reads lists of URLs as a stream: sitemaps and their indexes, plain text, RSS and Atom.
package sitemap

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

	"scrape/runtime/web/charset"
)

// Entry is one URL, as it is written.
type Entry struct {
	URL string
	// Bases are the values of xml:base around it, the outermost first.
	Bases []string
	// Modified is zero where the list does not say. A date without a time stands for the end of that day.
	Modified time.Time
	// IsSitemap is set for the entries of an index.
	IsSitemap bool
}

// ErrTooLarge says that the list unpacks to more than the limit.
var ErrTooLarge = errors.New("the sitemap is too large once unpacked (max_body)")

var (
	errNoList = errors.New("not a sitemap, a feed or a list of URLs")
	// errEmpty is more often a failed export than a site with no pages.
	errEmpty = errors.New("the sitemap is an empty file")
)

// Read visits a list's entries. A list that is cut or malformed is an error after its sound entries.
func Read(body []byte, contentType string, limit int64, visit func(Entry) error) error {
	in, err := unpack(bufio.NewReader(bytes.NewReader(body)), limit)
	if err != nil {
		return err
	}
	const enoughToTell = 64 << 10
	in = bufio.NewReaderSize(in, enoughToTell)
	head, _ := in.Peek(enoughToTell)
	in = bufio.NewReader(charset.Detect(head, contentType).Reader(in))
	for {
		switch first, _, err := in.ReadRune(); {
		case errors.Is(err, io.EOF):
			return errEmpty
		case err != nil:
			return err
		case first > ' ' && first != '\ufeff':
			_ = in.UnreadRune()
			if first == '<' { // it has just been read
				return readXML(in, visit)
			}
			return readLines(in, visit)
		}
	}
}

// unpack undoes gzip, which a file may have had twice.
func unpack(in *bufio.Reader, limit int64) (*bufio.Reader, error) {
	const mostLayers = 3
	for range mostLayers {
		if magic, _ := in.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
			break
		}
		unpacked, err := gzip.NewReader(in)
		if err != nil {
			return nil, err
		}
		in = bufio.NewReader(&bounded{unpacked, limit})
	}
	return in, nil
}

type bounded struct {
	io.Reader
	left int64
}

func (b *bounded) Read(into []byte) (int, error) {
	n, err := b.Reader.Read(into)
	b.left -= int64(n)
	if b.left < 0 {
		return 0, ErrTooLarge
	}
	return n, err
}

func readLines(in io.Reader, visit func(Entry) error) error {
	lines, found := bufio.NewScanner(in), false
	for lines.Scan() {
		if line := strings.TrimSpace(lines.Text()); strings.HasPrefix(strings.ToLower(line[:min(len(line), 4)]), "http") {
			found = true
			if err := visit(Entry{URL: line}); err != nil {
				return err
			}
		}
	}
	if !found && !errors.Is(lines.Err(), ErrTooLarge) {
		return errNoList
	}
	return lines.Err()
}

// entryNames gives, for each kind of root element, the element that holds one entry.
var entryNames = map[string]string{"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "rdf": "item", "feed": "entry"}

func readXML(in io.Reader, visit func(Entry) error) error {
	decoder := xml.NewDecoder(in)
	decoder.Strict, decoder.Entity = false, xml.HTMLEntity
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	entryName := ""
	var bases []string // one for each open element
	for {
		token, err := decoder.Token()
		switch {
		case errors.Is(err, io.EOF) && entryName != "":
			return nil
		case errors.Is(err, io.EOF):
			return errNoList
		case err != nil:
			return malformed(err)
		}
		start, isStart := token.(xml.StartElement)
		if _, isEnd := token.(xml.EndElement); isEnd {
			bases = bases[:max(0, len(bases)-1)]
		} else if isStart {
			bases = append(bases, baseOf(start.Attr))
		}
		switch name := strings.ToLower(start.Name.Local); {
		case !isStart:
		case entryName == "":
			entryName = entryNames[name]
			if entryName == "" {
				return errNoList
			}
		case name == entryName:
			var element entryElement
			if err := decoder.DecodeElement(&element, &start); err != nil {
				return malformed(err)
			}
			entry := element.entry(name == "sitemap", bases)
			bases = bases[:len(bases)-1]
			if entry.URL != "" {
				if err := visit(entry); err != nil {
					return err
				}
			}
		}
	}
}

func baseOf(attributes []xml.Attr) string {
	for _, a := range attributes {
		if a.Name == (xml.Name{Space: "http://www.w3.org/XML/1998/namespace", Local: "base"}) {
			return a.Value
		}
	}
	return ""
}

func malformed(err error) error {
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return fmt.Errorf("the sitemap is cut or malformed at line %d: %s", syntax.Line, syntax.Msg)
	}
	return err
}

// entryElement has the children that any of the formats gives an entry.
type entryElement struct {
	Loc   []string `xml:"loc"`
	Links []struct {
		Text   string     `xml:",chardata"`
		Href   string     `xml:"href,attr"`
		Rel    string     `xml:"rel,attr"`
		Others []xml.Attr `xml:",any,attr"`
	} `xml:"link"`
	GUID      string `xml:"guid"`
	LastMod   string `xml:"lastmod"`
	Updated   string `xml:"updated"`
	PubDate   string `xml:"pubDate"`
	Date      string `xml:"date"`
	Published string `xml:"published"`
}

func (e *entryElement) entry(isSitemap bool, bases []string) Entry {
	urls := e.Loc
	for _, link := range e.Links {
		urls = append(urls, link.Text)
	}
	for _, link := range e.Links {
		if link.Rel == "" || link.Rel == "alternate" {
			urls = append(urls, link.Href)
		}
	}
	if strings.HasPrefix(strings.TrimSpace(e.GUID), "http") {
		urls = append(urls, e.GUID)
	}
	entry := Entry{URL: firstText(urls...), Bases: slices.Clone(bases), IsSitemap: isSitemap}
	for _, link := range e.Links {
		if firstText(link.Text, link.Href) == entry.URL {
			entry.Bases = append(entry.Bases, baseOf(link.Others))
			break
		}
	}
	entry.Bases = slices.DeleteFunc(entry.Bases, func(base string) bool { return base == "" })
	if moment, length := ParseTime(firstText(e.LastMod, e.Updated, e.PubDate, e.Date, e.Published)); !moment.IsZero() {
		entry.Modified = moment.Add(length)
	}
	return entry
}

func firstText(texts ...string) string {
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if text != "" {
			return text
		}
	}
	return ""
}
