package fetch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"unicode/utf8"

	"scrape/runtime/extract/obstacle"
	"scrape/runtime/web/curl"
	"scrape/runtime/web/document"
	"scrape/runtime/web/secret"
)

// LevelWire is that of the log records which show each request as it is sent.
const LevelWire = slog.LevelDebug - 4

func (f *Fetcher) logRequest(ctx context.Context, h *hop, request *http.Request) {
	if f.Log.Enabled(ctx, LevelWire) {
		f.Log.Log(ctx, LevelWire, curl.Command(h.method, h.url.String(), request.Header, h.body))
	}
}

// logRefusal takes the error of an attempt, or nil.
func (f *Fetcher) logRefusal(ctx context.Context, err error) {
	failed, isFailure := errors.AsType[*Error](err)
	if isFailure && failed.Response != nil && len(failed.Response.Body) > 0 && f.Log.Enabled(ctx, slog.LevelDebug) {
		f.Log.Debug("refused", "url", failed.URL, "status", failed.Status, "body", failed.Response.Excerpt())
	}
}

// Obstacle returns the advice for a block page or a JavaScript shell, or "" for any other.
func (r *Response) Obstacle() string {
	page := obstacle.Page{Status: r.Status, Header: r.Header, Body: r.Body}
	if isHTML(r.Header) {
		if document, err := r.Document(); err == nil {
			page.Root = document.Root()
		}
	}
	if advice := page.Block(); advice != "" || len(r.Extra) > 0 { // a rendered page is no shell
		return advice
	}
	return page.Shell()
}

// IsBinary reports whether the body is no text.
func (r *Response) IsBinary() bool {
	return document.IsBinary(r.Body) || !strings.HasPrefix(http.DetectContentType(r.Body), "text/")
}

// Excerpt returns the start of what the body says, on one line and with no secret.
func (r *Response) Excerpt() string {
	const longest = 500
	if r.IsBinary() {
		return fmt.Sprintf("%d bytes of %s", len(r.Body), r.mediaType())
	}
	text := strings.TrimSpace(r.Text())
	if isHTML(r.Header) && strings.HasPrefix(text, "<") {
		if page, err := r.Document(); err == nil && page.Root().Text() != "" {
			text = page.Root().Text()
		}
	}
	text = secret.MaskValues(text) // before it is cut, which might halve one
	text = strings.Join(strings.Fields(secret.MaskFields(text[:min(len(text), 16*longest)])), " ")
	if utf8.RuneCountInString(text) > longest {
		return fmt.Sprintf("%.*s…", longest, text)
	}
	return text
}
