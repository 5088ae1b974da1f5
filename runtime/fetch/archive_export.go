package fetch

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"scrape/cache"
	"scrape/runtime/web/warc"
)

// redirectField begins the metadata record that says where a URL has led. The cache keeps no redirect's own response.
const redirectField = "scrape-redirects-to: "

// Exporter writes cached entries to a web archive. It claims no more than the cache knows: there is no request record,
// and a body's codings are gone from its headers as they are from it.
type Exporter struct {
	writer *warc.Writer
	// Pages counts those that are written, and LeftOut the others, by what they are.
	Pages   int
	LeftOut map[string]int
}

// NewExporter begins the archive. software is the program's name and version.
func NewExporter(writer *warc.Writer, software string) (*Exporter, error) {
	return &Exporter{writer: writer, LeftOut: map[string]int{}}, writer.Write(warc.Entry{
		Type: "warcinfo", Date: time.Now(), ContentType: "application/warc-fields",
		Payload: []byte("software: " + software + "\r\nformat: WARC File Format 1.1\r\n" +
			"description: a cache's responses, with their content codings undone, and without cookies or requests\r\n"),
	})
}

// Add writes an entry, unless it is no server's answer to a GET.
func (e *Exporter) Add(entry *cache.Entry) error {
	saved, _ := json.Marshal(fileOf(entry)) // a string and a number cannot fail
	record := warc.Entry{URL: entry.FinalURL(), Date: entry.FetchedAt, Payload: entry.Body}
	switch {
	case entry.Method == RobotsMethod && entry.Status/100 == 2: // its headers are not kept
		record.Type, record.ContentType = "resource", "text/plain"
		return e.writer.Write(record)
	case entry.Method == RobotsMethod, entry.Method == KindMethod:
		return nil
	case len(entry.Extra) > 0:
		e.LeftOut["made by the browser"]++
		return nil
	case entry.Method != http.MethodGet:
		e.LeftOut["answers to POSTs, whose bodies are not kept"]++
		return nil
	case bytes.Equal(saved, entry.Body):
		e.LeftOut["downloads, which are files of their own"]++
		return nil
	case !entry.Halted:
		e.Pages++
		record.Type, record.ContentType, record.Head = "response", "application/http; msgtype=response", storedHead(entry)
		if err := e.writer.Write(record); err != nil {
			return err
		}
	}
	if entry.URL != record.URL {
		return e.writer.Write(warc.Entry{
			Type: "metadata", URL: entry.URL, Date: entry.FetchedAt, ContentType: "application/warc-fields", Payload: []byte(redirectField + record.URL + "\r\n"),
		})
	}
	return nil
}

func storedHead(entry *cache.Entry) []byte {
	header := http.Header{"Content-Length": {strconv.Itoa(len(entry.Body))}}
	for name, values := range entry.Header {
		if !slices.Contains([]string{"Content-Length", "Content-Encoding", "Transfer-Encoding"}, name) {
			header[name] = values
		}
	}
	var fields strings.Builder
	_ = header.Write(&fields) // a Builder cannot fail
	return fmt.Appendf(nil, "HTTP/1.1 %d %s\r\n%s\r\n", entry.Status, http.StatusText(entry.Status), fields.String())
}
